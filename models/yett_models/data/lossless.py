"""The fewest bits of fixed point that tell every value of a column apart."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats


class Grid(NamedTuple):
    """Evenly spaced points from the least value to the greatest. A lone point has a step of 0."""

    step: Fraction
    points: int


def bits_for(codes: int) -> int:
    return max(codes - 1, 0).bit_length()


def coarsest_grid(distinct: Floats) -> Grid:
    """The grid with the largest step that holds these sorted, finite values, as decimals."""
    if len(distinct) < 2:
        return Grid(Fraction(0), len(distinct))
    grids = [_decimal_grid(distinct)]
    # Parquet stores 0.1 in 32 bits, and that reads as 0.10000000149011612 in 64.
    with np.errstate(over="ignore"):
        single = distinct.astype(np.float32)
    if np.array_equal(single, distinct) and (distinct % 1).any():
        grids.append(_decimal_grid(single))
    return min(grids, key=lambda grid: grid.points)


def _decimal_grid(distinct: NDArray[np.floating]) -> Grid:
    spelt = distinct.astype("S")  # the shortest decimals that read back as these values
    mantissa, _, power = np.strings.partition(spelt, b"e")
    whole, _, fraction = np.strings.partition(mantissa, b".")
    digits = np.strings.add(whole, fraction).astype(np.int64)
    exponents = np.where(power == b"", b"0", power).astype(np.int64) - np.strings.str_len(fraction)

    # Values with one exponent are whole numbers of one unit, so NumPy can take their divisor.
    least, most = Fraction(spelt[0].decode()), Fraction(spelt[-1].decode())
    gaps = []
    for exponent in np.unique(exponents).tolist():
        group, unit = digits[exponents == exponent], Fraction(10) ** exponent
        gaps += [int(np.gcd.reduce(group - group[0])) * unit, int(group[0]) * unit - least]
    step = Fraction(
        math.gcd(*(gap.numerator for gap in gaps)), math.lcm(*(gap.denominator for gap in gaps))
    )
    return Grid(step, int((most - least) / step) + 1)
