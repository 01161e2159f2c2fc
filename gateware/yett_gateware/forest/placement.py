"""Dividing the trees of a bank among a core's units.

Scores add, so a tree that no unit has room for can be cut in two. Each piece repeats the path from
the root, and has an empty leaf wherever the other piece goes on.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.forest.integer import MAX_NODES, IntegerForest

EMPTY = -1


class Piece(NamedTuple):
    """The nodes from `start` up to `stop` of the tree at `root`."""

    forest: int
    root: int
    start: int
    stop: int

    def nodes(self, forest: IntegerForest) -> NDArray[np.intp]:
        """A whole tree in pre-order: places in the forest, and `EMPTY` for each added leaf."""
        shape = forest.shape
        own = np.arange(self.start, self.stop)
        if (self.start, self.stop) == (self.root, shape.ends[self.root]):
            return own
        above = self.root + np.flatnonzero(shape.ends[self.root : self.start] > self.start)
        kept = np.concatenate([above, own])
        splits = kept[shape.splits[kept]]
        added = np.setdiff1d(np.concatenate([splits + 1, shape.right[splits]]), kept)
        every = np.union1d(kept, added)
        return np.where(np.isin(every, added), EMPTY, every)


class Share(NamedTuple):
    """What one unit holds, and at most how many places that takes."""

    pieces: list[Piece]
    places: int


def divide(forests: Sequence[IntegerForest], units: int, places: int) -> list[Share] | None:
    """Give each tree, the largest first, to the unit that has least of its forest's work so far.
    None if they do not fit."""
    # A unit may need an empty tree for each forest, and a place to align its pairs.
    used = np.full(units, len(forests) + 1)
    pieces: list[list[Piece]] = [[] for _ in range(units)]
    work = np.zeros((len(forests), units))
    before = [np.concatenate([[0], forest.places.cumsum()]) for forest in forests]
    trees = [
        (before[number][end] - before[number][root], number, root, end)
        for number, forest in enumerate(forests)
        for root, end in zip(
            forest.shape.roots.tolist(), forest.shape.ends[forest.shape.roots].tolist(), strict=True
        )
    ]
    for size, number, root, end in sorted(trees, key=lambda tree: -tree[0]):
        start = root
        while start < end:
            if start == root and (roomy := np.flatnonzero(used + size <= places)).size:
                unit, stop, taken = roomy[work[number, roomy].argmin()], end, size
            else:
                unit, depths = used.argmin(), forests[number].shape.depths
                # Each split above either end may add an empty leaf.
                costs = before[number][start + 1 : end + 1] - before[number][start]
                costs += 2 * depths[start] + np.append(depths[start + 1 : end] + 1, 0)
                if not (fitting := np.flatnonzero(used[unit] + costs <= places)).size:
                    return None
                stop, taken = start + 1 + int(fitting[-1]), costs[fitting[-1]]
            pieces[unit].append(Piece(number, root, start, stop))
            used[unit] += taken
            work[number, unit] += np.log2(taken + 1)
            start = stop
    return list(map(Share, map(sorted, pieces), used.tolist()))


def places_needed(forests: Sequence[IntegerForest], units: int) -> int:
    """In each unit, for no tree to be cut."""
    shares = divide(forests, units, MAX_NODES << 12)
    assert shares
    return max(share.places for share in shares)
