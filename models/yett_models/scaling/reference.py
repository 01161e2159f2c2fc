"""The integer reference of the scaling. The gateware equals it bit for bit."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import MANTISSA_BITS, MISSING, ZERO, Codes
from yett_models.errors import DataError
from yett_models.scaling.integer import FRACTION_BITS, PRODUCT_LIFT, Coordinates, Scale, Scaling

_LINEAR, _MATCH = Scale.LINEAR.value, Scale.MATCH.value


def coordinates(scaling: Scaling, bits: int, records: Codes) -> Coordinates:
    """The point of each record."""
    if records.ndim != 2 or records.shape[1] <= scaling.column.max():
        raise DataError(f"records need at least {scaling.column.max() + 1} codes each")
    fields = np.column_stack(list(vars(scaling).values())).astype(np.int64)
    return _coordinates(fields, (1 << bits) - 1, np.ascontiguousarray(records, np.uint16))


@njit(cache=True, nogil=True)
def _coordinates(fields: NDArray[np.int64], top: int, records: Codes) -> Coordinates:
    points = np.empty((len(records), len(fields)), np.uint16)
    for row in range(len(records)):
        for dimension in range(len(fields)):
            column, scale, category, gain, shift, bias, missing = fields[dimension]
            code = np.int64(records[row, column]).item()
            magnitude, negative = abs(code - ZERO), code < ZERO
            if scale == _MATCH:
                magnitude, negative = 1 if code == category else 0, False
            elif scale == _LINEAR:
                exponent = max((magnitude >> MANTISSA_BITS) - 1, 0)
                magnitude -= exponent << MANTISSA_BITS
                shift = max(shift - exponent, 0)
            term = magnitude * gain << PRODUCT_LIFT >> min(shift, 63)
            placed = (bias - term if negative else bias + term) >> FRACTION_BITS
            points[row, dimension] = missing if code == MISSING else min(max(placed, 0), top)
    return points
