"""The float forest: an integer forest's trees, with nothing rounded."""

from dataclasses import dataclass

import numpy as np

from yett_models.codes import Floats
from yett_models.forest.integer import IntegerForest


@dataclass(frozen=True, eq=False)
class FloatForest:
    """The fields mean what `IntegerForest`'s do, and `threshold` is on the axis of values."""

    threshold: Floats
    scores: Floats
    base: Floats

    def sums(self, trees: IntegerForest, values: Floats) -> Floats:
        """A row for each row of values, with a column for each class."""
        shape = trees.shape
        totals = np.tile(self.base, (len(values), 1))
        for root in shape.roots:
            node = np.full(len(values), root)
            while len(rows := np.flatnonzero(shape.splits[node])):
                at = node[rows]
                value = values[rows, trees.column[at]]
                right = np.where(
                    np.isnan(value), trees.missing_right[at], value > self.threshold[at]
                )
                node[rows] = np.where(right, shape.right[at], at + 1)
            totals += self.scores[shape.right[node]]
        return totals
