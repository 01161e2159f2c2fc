"""The 16-bit feature code that every engine reads.

A numeric code is a small float in offset binary, so codes sort as their values do. Its distance
from `ZERO` is five bits of exponent above ten of mantissa: magnitudes below 1 are linear, and
each octave above takes 1,024 codes.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

CODE_BITS = 16
MANTISSA_BITS = 10
MAX_RECORD_CODES = 1024

MISSING = 0

NEGATIVE_INFINITY = 1
ZERO = 1 << (CODE_BITS - 1)
POSITIVE_INFINITY = (1 << CODE_BITS) - 1

UNSEEN = 1
FIRST_CATEGORY = 2

_OCTAVE = 1 << MANTISSA_BITS

Codes = NDArray[np.uint16]
Floats = NDArray[np.float64]


def compand(scaled: ArrayLike) -> Floats:
    """Place scaled values on the axis of codes, neither rounded nor saturated."""
    magnitude = np.abs(np.asarray(scaled, np.float64))
    mantissa, exponent = np.frexp(magnitude)
    octaves = np.where(magnitude < 1, magnitude, exponent + 2 * mantissa - 1)
    return ZERO + np.copysign(octaves * _OCTAVE, scaled)


def expand(position: ArrayLike) -> Floats:
    """Invert `compand` for finite positions."""
    signed = (np.asarray(position, np.float64) - ZERO) / _OCTAVE
    fraction, whole = np.modf(np.abs(signed))
    return np.copysign(np.where(whole < 1, fraction, (1 + fraction) * np.exp2(whole - 1)), signed)


def encode_numbers(scaled: Floats) -> Codes:
    """Round scaled values to codes. Finite values saturate short of the infinities."""
    codes = np.clip(np.rint(compand(scaled)), NEGATIVE_INFINITY + 1, POSITIVE_INFINITY - 1)
    codes[np.isposinf(scaled)] = POSITIVE_INFINITY
    codes[np.isneginf(scaled)] = NEGATIVE_INFINITY
    codes[np.isnan(scaled)] = MISSING
    return codes.astype(np.uint16)
