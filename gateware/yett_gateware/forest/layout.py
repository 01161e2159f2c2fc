"""Where the forests of a bank lie in a core. The image and the gateware both derive from this."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from yett_gateware.blocks import Block, bits_to_count, upright
from yett_gateware.forest.placement import EMPTY, Piece, divide
from yett_gateware.image import Segment
from yett_models.codes import CODE_BITS
from yett_models.forest.integer import SUM_BITS, IntegerForest
from yett_models.forest.shape import Shape

if TYPE_CHECKING:
    from yett_gateware.forest.capacity import ForestCapacity

Columns = dict[str, NDArray[np.integer]]


class Layout:
    """A unit's memory starts with its roots, a forest after another. Children lie in pairs, left
    before right, so one number names both.

    | Field  | In a split                 | In a leaf                                       |
    | column | the code that it reads     | a class                                         |
    | value  | the threshold              | that class's score                              |
    | pair   | its children               | where the leaf's next score lies, or 0 for none |
    | side   | where a missing code goes  | which of that pair                              |

    A row of zeros is therefore an empty leaf. A forest that the model lacks is its first.
    """

    def __init__(self, capacity: "ForestCapacity") -> None:
        self.capacity = capacity
        self.class_bits = bits_to_count(capacity.classes)
        self.choice_bits = (capacity.forests - 1).bit_length()
        choices, place_bits = 1 << self.choice_bits, bits_to_count(capacity.places)
        node = {
            "value": CODE_BITS,
            "column": max(bits_to_count(capacity.features), self.class_bits),
            "side": 1,
            "pair": place_bits - 1,
            "split": 1,
        }
        self.settings = Block(0, 1, 1, {"last_class": self.class_bits})
        self.roots = Block(1, capacity.units, choices, {"first": place_bits, "last": place_bits})
        self.nodes = Block(2, capacity.units, capacity.places, node)
        self.classes = Block(
            3, 1, capacity.classes * choices, {"base": SUM_BITS, "known": 1, "attack": 1}
        )
        self.blocks = (self.settings, self.roots, self.nodes, self.classes)

    def segments(
        self, forests: Sequence[IntegerForest], attacks: NDArray[np.bool_]
    ) -> Iterator[Segment]:
        shares = divide(forests, self.capacity.units, self.capacity.places)
        assert shares
        choices = [n if n < len(forests) else 0 for n in range(self.roots.places)]
        yield from self.settings.segments({"last_class": len(attacks) - 1})
        for unit, share in enumerate(shares):
            trees = [_trees(forest, n, share.pieces) for n, forest in enumerate(forests)]
            counts = np.array([count for count, _ in trees])
            last = counts.cumsum() - 1
            roots = {"first": (last + 1 - counts)[choices], "last": last[choices]}
            nodes = {name: np.concatenate([t[name] for _, t in trees]) for name in trees[0][1]}
            yield from self.roots.segments(_upright(roots), unit)
            yield from self.nodes.segments(_upright(_rows(nodes)), unit)
        classes = {
            "base": np.transpose([forests[n].base for n in choices]),
            "known": np.transpose([forests[n].known for n in choices]),
            "attack": attacks.repeat(len(choices)),
        }
        yield from self.classes.segments(_upright(classes))


def _upright(columns: Columns) -> Columns:
    return {name: upright(column) for name, column in columns.items()}


def _trees(forest: IntegerForest, number: int, pieces: list[Piece]) -> tuple[int, Columns]:
    """How many trees a unit has of one forest, at least one, and their nodes in pre-order."""
    trees = [piece.nodes(forest) for piece in pieces if piece.forest == number]
    nodes = np.concatenate(trees or [np.array([EMPTY])])
    splits = forest.shape.splits[nodes] & (nodes != EMPTY)
    leaves = nodes[~splits]
    scores = forest.scores[forest.shape.right[leaves]] * (leaves != EMPTY)[:, np.newaxis]
    return max(len(trees), 1), {
        "split": splits,
        "column": forest.column[nodes[splits]],
        "value": forest.threshold[nodes[splits]],
        "side": forest.missing_right[nodes[splits]],
        "scores": scores,
    }


def _rows(nodes: Columns) -> Columns:
    """A unit's memory: roots, pairs of children, and then every leaf's scores but its first."""
    shape = Shape.of(nodes["split"].astype(np.bool_))
    splits = np.flatnonzero(shape.splits)
    first_pair = -(-len(shape.roots) // 2)
    pairs = first_pair + np.arange(len(splits))
    place = np.empty(len(shape.splits), np.intp)
    place[shape.roots] = np.arange(len(shape.roots))
    place[splits + 1], place[shape.right[splits]] = 2 * pairs, 2 * pairs + 1

    leaf, scored = np.nonzero(nodes["scores"])
    further = np.diff(leaf, prepend=-1) == 0
    paired = 2 * (first_pair + len(splits))
    at = np.where(further, paired + further.cumsum() - 1, place[~shape.splits][leaf])
    following = np.roll(at * further, -1)

    in_splits = nodes | {"pair": pairs, "split": np.ones_like(pairs)}
    in_leaves = {
        "value": nodes["scores"][leaf, scored],
        "column": scored,
        "side": following & 1,
        "pair": following >> 1,
        "split": np.zeros_like(at),
    }
    rows: Columns = {name: np.zeros(paired + further.sum(), np.int64) for name in in_leaves}
    for name, row in rows.items():
        row[place[splits]], row[at] = in_splits[name], in_leaves[name]
    return rows
