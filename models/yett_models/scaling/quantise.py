"""From a float space to the integer scaling."""

import math

import numpy as np

from yett_models.codes import MANTISSA_BITS, Floats
from yett_models.scaling.integer import (
    BIAS_BITS,
    FRACTION_BITS,
    GAIN_BITS,
    PRODUCT_LIFT,
    SCALE_SHIFT_BITS,
    Scale,
    Scaling,
)
from yett_models.scaling.space import Axis, Space
from yett_models.schema import Feature, Schema

_MOST_BIAS = 1 << BIAS_BITS - 3


def quantise_axes(space: Space, schema: Schema, units: Floats, middle: float, bits: int) -> Scaling:
    """`units` has what one step of each coordinate is worth. A place of zero becomes `middle`."""
    rows = [
        (
            *(axis.column, axis.scale, axis.category),
            *_line(axis, schema.features[axis.column], unit, middle),
            min(max(math.floor(axis.missing / unit + middle + 1 / 2), 0), (1 << bits) - 1),
        )
        for axis, unit in zip(space.axes, units.tolist(), strict=True)
    ]
    return Scaling(*np.array(rows, np.int32).T.copy())


def _line(axis: Axis, feature: Feature, unit: float, middle: float) -> tuple[int, int, int]:
    """The gain, shift and bias that put the axis' centre at the coordinate `middle`."""
    slope, centre = axis.gain / unit * (1 << FRACTION_BITS), axis.centre
    if axis.scale == Scale.LINEAR:
        slope = math.ldexp(slope, feature.exponent - MANTISSA_BITS)
        centre = math.ldexp(centre - feature.offset, MANTISSA_BITS - feature.exponent)
    # Only a range that is narrower than one code needs more.
    slope = min(slope, _MOST_BIAS / max(abs(centre), 1))
    shift = GAIN_BITS + PRODUCT_LIFT - math.frexp(slope)[1]
    shift = min(max(shift, 0), (1 << SCALE_SHIFT_BITS) - 1)
    gain = min(round(math.ldexp(slope, shift - PRODUCT_LIFT)), (1 << GAIN_BITS) - 1)
    at_centre = centre * math.ldexp(gain, PRODUCT_LIFT - shift)
    return gain, shift, round((middle + 1 / 2) * (1 << FRACTION_BITS) - at_centre)
