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
_LARGEST = 2.0**31 - 2.0**21  # the value of the last code before POSITIVE_INFINITY
_SPARE_BITS = 52 - MANTISSA_BITS
_HALF_CODE = 1 << (_SPARE_BITS - 1)
_ONE = 1023 << 52  # the bits of 1.0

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
    """Round scaled values to codes. Finite values saturate short of the infinities.

    This is `compand`, rounded, in fewer passes: every record of a stream comes through here.
    """
    scaled = np.asarray(scaled, np.float64)
    if not scaled.size:
        return np.empty(scaled.shape, np.uint16)
    least, most = scaled.min(), scaled.max()  # NaN if any value is
    magnitude = scaled if least >= 0 else np.abs(scaled)
    if not -_LARGEST <= least <= most <= _LARGEST:
        magnitude = np.fmin(magnitude, _LARGEST)
    # A double's bits are already an exponent above a mantissa, once [0, 1) is moved to [1, 2).
    bits = np.maximum(magnitude + 1, magnitude + magnitude).view(np.int64)
    bits += (bits >> _SPARE_BITS & 1) + (_HALF_CODE - 1 - _ONE)  # ties go to the even code
    bits >>= _SPARE_BITS
    codes = bits.astype(np.uint16)
    codes = ZERO + codes if least >= 0 else np.where(scaled < 0, ZERO - codes, ZERO + codes)
    if not np.isfinite([least, most]).all():
        codes[scaled == np.inf] = POSITIVE_INFINITY
        codes[scaled == -np.inf] = NEGATIVE_INFINITY
        codes[np.isnan(scaled)] = MISSING
    return codes
