"""The shape of a run of trees, which follows from which of their nodes are splits."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError

LEAF = -1

Indices = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Shape:
    """Nodes are in pre-order, one tree after another, so a split's left child is the next node.

    `right` has each split's right child, and for a leaf its number among the leaves.
    """

    splits: NDArray[np.bool_]
    roots: Indices
    right: Indices

    @classmethod
    def of(cls, splits: NDArray[np.bool_]) -> Self:
        # Subtrees still owed before each node. A right child is owed as many as its parent was.
        owed = np.concatenate([[0], np.where(splits, 1, -1).cumsum()])
        least = np.minimum.accumulate(owed)
        if not len(splits) or owed[-1] == least[-2] or owed[-1] != least[-1]:
            raise ModelError("a forest's nodes must make one or more whole trees")
        roots = np.flatnonzero(np.diff(least[:-1], prepend=1))
        order = np.argsort(owed[:-1], kind="stable")
        following = np.zeros(len(splits), np.int32)
        following[order[:-1]] = order[1:]
        right = np.where(splits, following, np.cumsum(~splits) - 1)
        return cls(splits, roots.astype(np.int32), right.astype(np.int32))

    @cached_property
    def ends(self) -> Indices:
        """For each node, the first one past its subtree."""
        last = np.where(self.splits, self.right, np.arange(len(self.splits), dtype=np.int32))
        while not np.array_equal(further := last[last], last):
            last = further
        return last + 1

    @cached_property
    def depths(self) -> Indices:
        """The splits above each node."""
        closed = np.bincount(self.ends[self.splits], minlength=len(self.splits) + 1)[:-1]
        return (np.cumsum(self.splits - closed) - self.splits).astype(np.int32)
