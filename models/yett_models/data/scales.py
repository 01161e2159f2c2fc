"""Choosing how a numeric column maps onto codes."""

import math

import numpy as np

from yett_models.codes import Floats
from yett_models.schema import Feature

# Codes end at 2**31, which leaves room for values four times the largest seen.
_TOP_OCTAVE = 29
# The median keeps at least 64 codes between itself and zero, however wild the largest value.
_MEDIAN_OCTAVES_BELOW_ONE = 4
# A spread this small beside the magnitude would take fewer than about 100 codes.
_NARROW = 1 / 16


def fit_feature(name: str, values: Floats) -> Feature:
    """Scale a column so that its codes are compact, and logarithmic over its typical values."""
    finite = np.asarray(values, np.float64)
    finite = finite[np.isfinite(finite)]
    magnitudes = np.abs(finite[finite != 0])
    if not len(magnitudes):
        return Feature(name)

    least, low, high, most = _quantiles(finite, 0, 0.01, 0.99, 1)
    if low == high:
        low, high = least, most
    if 0 < high - low < _NARROW * min(abs(low), abs(high)):
        offset, exponent = low, _octave(high - low)
        largest, median = max(most - low, low - least), high - low
    else:
        smallest, median, largest = _quantiles(magnitudes, 0.01, 0.5, 1)
        counts = np.array_equal(magnitudes, np.rint(magnitudes))
        offset, exponent = 0.0, 0 if counts else _octave(smallest)
    fitting = _octave(largest) + 1 - _TOP_OCTAVE
    raised = min(fitting, _octave(median) + _MEDIAN_OCTAVES_BELOW_ONE)
    return Feature(name, max(exponent, raised), offset)


def _quantiles(values: Floats, *shares: float) -> list[float]:
    return np.quantile(values, shares, method="nearest").tolist()


def _octave(magnitude: float) -> int:
    return math.frexp(magnitude)[1] - 1
