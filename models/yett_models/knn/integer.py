"""The parameters and number formats of the integer kNN classifier."""

from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers, require_whole
from yett_models.codes import CODE_BITS, MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.verdicts import MAX_VERDICT_CLASSES

INDEX_BITS = 16
GAIN_BITS = 16
SCALE_SHIFT_BITS = 7
BIAS_BITS = 32
PRODUCT_LIFT = 5
FRACTION_BITS = 4

MAX_NEIGHBOURS = 31
MAX_DIMENSIONS = 256
MAX_REFERENCES = 1 << INDEX_BITS
MAX_COORDINATE_BITS = 16
MAX_DISTANCE_BITS = 32
MAX_SHIFT = 31

Integers = NDArray[np.int32]
Coordinates = NDArray[np.uint16]


class Scale(IntEnum):
    """What a dimension takes from its code, as a signed number."""

    LINEAR = 0  # the feature's scaled value, times 1,024
    LOGARITHMIC = 1  # the code less `ZERO`
    MATCH = 2  # 1 if the code is the dimension's `category`, and otherwise 0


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
class Scaling:
    """How a record's codes become a point. Each field has an entry per dimension.

    A dimension reads the code in record column `column`, and its `scale` makes a number `x` of it.
    Its coordinate is close to `(x * gain * 2**(PRODUCT_LIFT - shift) + bias) / 2**FRACTION_BITS`,
    clamped to its width; `reference.coordinates` has the rounding. A missing code gives `missing`.
    """

    column: Integers
    scale: Integers
    category: Integers
    gain: Integers
    shift: Integers
    bias: Integers
    missing: Integers

    def __len__(self) -> int:
        return len(self.column)

    def check(self, coordinate_bits: int) -> None:
        if self.column.ndim != 1 or not 1 <= len(self) <= MAX_DIMENSIONS:
            raise ModelError(
                f"a kNN model has 1 to {MAX_DIMENSIONS} dimensions, not {self.column.size:,}"
            )
        for name, (low, high) in {
            "column": (0, MAX_RECORD_CODES - 1),
            "scale": (0, max(Scale).value),
            "category": (0, (1 << CODE_BITS) - 1),
            "gain": (0, (1 << GAIN_BITS) - 1),
            "shift": (0, (1 << SCALE_SHIFT_BITS) - 1),
            "bias": (-(1 << BIAS_BITS - 1), (1 << BIAS_BITS - 1) - 1),
            "missing": (0, (1 << coordinate_bits) - 1),
        }.items():
            require_integers(f"a dimension's {name}", getattr(self, name), (len(self),), low, high)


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
