"""The parameters and number formats of the integer kNN classifier."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers, require_whole
from yett_models.errors import ModelError
from yett_models.scaling.integer import Coordinates, Scaling
from yett_models.verdicts import MAX_VERDICT_CLASSES

INDEX_BITS = 16

MAX_NEIGHBOURS = 31
MAX_DIMENSIONS = 256
MAX_REFERENCES = 1 << INDEX_BITS
MAX_COORDINATE_BITS = 16
MAX_DISTANCE_BITS = 32
MAX_SHIFT = 31


class Widths(NamedTuple):
    """The bits of a coordinate, of one dimension's shifted square, and of their sum."""

    coordinate: int = 8
    square: int = 16
    sum: int = 16

    def check(self) -> None:
        require_whole("the bits of a coordinate", self.coordinate, 1, MAX_COORDINATE_BITS)
        require_whole("the bits of a square", self.square, 1, MAX_DISTANCE_BITS)
        require_whole("the bits of a sum", self.sum, 1, MAX_DISTANCE_BITS)


@dataclass(frozen=True, eq=False)
class IntegerKnn:
    """`references` has a row of coordinates for each point, and `classes` the class of each.
    `attacks` says of each class whether it is one.

    A distance is `min(sum(min(difference**2 >> shift, S)), T)`, where `S` and `T` are the largest
    numbers of `widths.square` and `widths.sum` bits. The `neighbours` nearest references vote.

    Ties have one rule: the earlier wins. Of references at one distance, that is the lower index.
    Of classes with as many votes, it is the one whose member comes first among the neighbours.
    """

    scaling: Scaling
    references: Coordinates
    classes: NDArray[np.uint8]
    attacks: NDArray[np.bool_]
    neighbours: int
    widths: Widths
    shift: int

    @property
    def dimensions(self) -> int:
        return len(self.scaling)

    def __post_init__(self) -> None:
        self.widths.check()
        if not 1 <= self.dimensions <= MAX_DIMENSIONS:
            raise ModelError(
                f"a kNN model has 1 to {MAX_DIMENSIONS} dimensions, not {self.dimensions:,}"
            )
        self.scaling.check(self.widths.coordinate)
        count, classes = len(self.references), self.attacks.size
        if not 1 <= count <= MAX_REFERENCES:
            raise ModelError(f"a kNN model has 1 to {MAX_REFERENCES:,} references, not {count:,}")
        if not 1 <= classes <= MAX_VERDICT_CLASSES:
            raise ModelError(f"a kNN model has 1 to {MAX_VERDICT_CLASSES} classes, not {classes:,}")
        if self.attacks.ndim != 1 or self.attacks.dtype != np.bool_:
            raise ModelError("a kNN model needs one attack flag for each class")
        require_whole("K", self.neighbours, 1, MAX_NEIGHBOURS)
        if self.neighbours > count:
            raise ModelError(f"K is {self.neighbours}, and there are only {count} references")
        require_whole("the shift of a square", self.shift, 0, MAX_SHIFT)
        top = (1 << self.widths.coordinate) - 1
        require_integers("the references", self.references, (count, self.dimensions), 0, top)
        require_integers("the references' classes", self.classes, (count,), 0, classes - 1)
