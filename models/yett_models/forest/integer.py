"""The parameters and number formats of an integer forest."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers
from yett_models.codes import CODE_BITS, MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.forest.shape import LEAF, Shape
from yett_models.verdicts import MAX_VERDICT_CLASSES, SCORE_BITS

LEAF_BITS = 16
# The difference of two sums is a verdict's score.
SUM_BITS = SCORE_BITS - 1

MAX_LEAF_SCORE = (1 << LEAF_BITS - 1) - 1
MAX_SUM = (1 << SUM_BITS - 1) - 1
MAX_NODES = 1 << 20
MAX_FORESTS = 16


@dataclass(frozen=True, eq=False)
class IntegerForest:
    """Trees in the order of `Shape`. `column`, `threshold` and `missing_right` have an entry for
    each node, `scores` a row for each leaf, and `base` and `known` an entry for each class.

    A split reads the code in its `column`, which is `LEAF` for a leaf. A code above the threshold
    goes right, and a missing one goes where `missing_right` says. A class's sum is its `base`, plus
    its score in the leaf that each tree reaches. The `known` class with the greatest sum wins, and
    the first among equals.
    """

    column: NDArray[np.int16]
    threshold: NDArray[np.uint16]
    missing_right: NDArray[np.bool_]
    scores: NDArray[np.int16]
    base: NDArray[np.int32]
    known: NDArray[np.bool_]

    @cached_property
    def shape(self) -> Shape:
        return Shape.of(self.column != LEAF)

    @cached_property
    def places(self) -> NDArray[np.intp]:
        """What each node takes of a core's memory. A leaf has a place for each score but zeros."""
        places = np.ones(len(self.column), np.intp)
        places[~self.shape.splits] = np.maximum(np.count_nonzero(self.scores, axis=1), 1)
        return places

    @property
    def nodes(self) -> int:
        """As a capacity counts them."""
        return int(self.places.sum())

    def __post_init__(self) -> None:
        count, classes = self.column.size, self.known.size
        if count > MAX_NODES:
            raise ModelError(f"a forest has at most {MAX_NODES:,} nodes, not {count:,}")
        if not 1 <= classes <= MAX_VERDICT_CLASSES:
            raise ModelError(f"a forest has 1 to {MAX_VERDICT_CLASSES} classes, not {classes:,}")
        for flags, size in (self.missing_right, count), (self.known, classes):
            if flags.shape != (size,) or flags.dtype != np.bool_:
                raise ModelError("a forest needs a flag for each node, and one for each class")
        if not self.known.any():
            raise ModelError("a forest must know at least one class")
        require_integers("the nodes' columns", self.column, (count,), LEAF, MAX_RECORD_CODES - 1)
        require_integers("the thresholds", self.threshold, (count,), 0, (1 << CODE_BITS) - 1)
        leaves = np.cumsum(~self.shape.splits)
        most = MAX_LEAF_SCORE
        require_integers("the leaves' scores", self.scores, (leaves[-1], classes), -most, most)
        require_integers("the base scores", self.base, (classes,), -MAX_SUM, MAX_SUM)
        first_leaves = np.concatenate([[0], leaves])[self.shape.roots]
        greatest = np.maximum.reduceat(np.abs(self.scores), first_leaves).sum(axis=0)
        if (greatest + np.abs(self.base)).max() > MAX_SUM:
            raise ModelError(f"a forest's scores could add up to more than {MAX_SUM:,}")
