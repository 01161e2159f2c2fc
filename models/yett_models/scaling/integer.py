"""The parameters and number formats of the integer scaling."""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers
from yett_models.codes import CODE_BITS, MAX_RECORD_CODES

GAIN_BITS = 16
SCALE_SHIFT_BITS = 7
BIAS_BITS = 32
PRODUCT_LIFT = 5
FRACTION_BITS = 4

Integers = NDArray[np.int32]
Coordinates = NDArray[np.uint16]


class Scale(IntEnum):
    """What a dimension takes from its code, as a signed number."""

    LINEAR = 0  # the feature's scaled value, times 1,024
    LOGARITHMIC = 1  # the code less `ZERO`
    MATCH = 2  # 1 if the code is the dimension's `category`, and otherwise 0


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
        return self.column.size

    def check(self, coordinate_bits: int) -> None:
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
