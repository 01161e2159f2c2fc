"""Learning from the training rows how each column becomes dimensions."""

import math

import numpy as np

from yett_models.codes import (
    FIRST_CATEGORY,
    MISSING,
    NEGATIVE_INFINITY,
    POSITIVE_INFINITY,
    ZERO,
    Floats,
)
from yett_models.knn.floating import Axis
from yett_models.knn.integer import MAX_DIMENSIONS, Scale
from yett_models.knn.options import ScalingRule
from yett_models.schema import Feature

# Two categories differ in two dimensions, and so lie as far apart as the ends of a number's range.
_CATEGORY_STEP = math.sqrt(1 / 2)
# Small, since it adds to every distance alike and many such columns can change at once.
_CONSTANT_STEP = 1 / 4
# A column is heavy-tailed if its range is this many times its middle half's,
_TAIL = 16
# or if its upper decile is this many times its lower one.
_DECILES = 128
# A range ends this many times its middle 90% beyond that, so that a wild value cannot squeeze it.
_FENCE = 2


def column_axes(column: int, feature: Feature, values: Floats, rule: ScalingRule) -> list[Axis]:
    """Every dimension that the column could give."""
    ordered = np.sort(values)
    present = ordered[: np.searchsorted(ordered, np.nan)]
    if not len(present):
        return [_match(column, MISSING, _CONSTANT_STEP)]
    if present[0] == present[-1]:
        code = int(feature.encode(present[:1])[0])
        return [_match(column, code, _CONSTANT_STEP if len(present) == len(values) else 1)]
    if feature.categorical:
        codes, counts = np.unique(present[present >= FIRST_CATEGORY], return_counts=True)
        commonest = codes[np.argsort(-counts, kind="stable")[:MAX_DIMENSIONS]]
        return [_match(column, int(code), _CATEGORY_STEP) for code in np.sort(commonest)]
    gaps = [_match(column, MISSING, _CATEGORY_STEP)] * (len(present) < len(values))
    return [_number(column, feature, present, rule), *gaps]


def linear_axis(column: int, ordered: Floats, gain: float) -> Axis:
    """A dimension that spans these sorted values. A missing one takes their median."""
    return _spanning(column, Scale.LINEAR, ordered, (ordered[0], ordered[-1]), gain)


def _match(column: int, code: int, step: float) -> Axis:
    return Axis(column, Scale.MATCH, code, 1 / 2, step, step, step / (2 if code == MISSING else -2))


def _number(column: int, feature: Feature, present: Floats, rule: ScalingRule) -> Axis:
    finite = present[np.isfinite(present)]
    if not len(finite) or finite[0] == finite[-1]:
        # Only infinities set the rows apart.
        code = int(feature.encode(finite[:1])[0]) if len(finite) else POSITIVE_INFINITY
        return _match(column, code, 1)
    if rule == "none":
        return linear_axis(column, finite, 1)
    if rule == "standard":
        return linear_axis(column, finite, 1 / (finite.std() or 1))
    scale = Scale.LINEAR
    if rule == "logarithmic" or (rule == "auto" and _heavy_tailed(finite - feature.offset)):
        scale = Scale.LOGARITHMIC
        finite = feature.position(finite).clip(NEGATIVE_INFINITY, POSITIVE_INFINITY) - ZERO
    low, high = finite[0], finite[-1]
    if rule == "auto":
        lower, upper = _quantiles(np.unique(finite), 0.05)
        fence = _FENCE * (upper - lower)
        low, high = max(low, lower - fence), min(high, upper + fence)
    return _spanning(column, scale, finite, (low, high), 1 / (high - low or 1))


def _spanning(
    column: int, scale: Scale, ordered: Floats, ends: tuple[float, float], gain: float
) -> Axis:
    low, high = ends
    centre, median = low / 2 + high / 2, ordered[len(ordered) // 2]
    return Axis(column, scale, 0, centre, gain, (high - low) * gain, (median - centre) * gain)


def _heavy_tailed(ordered: Floats) -> bool:
    lower, upper = _quantiles(np.unique(ordered), 0.25)
    small, large = _quantiles(np.sort(np.abs(ordered[ordered != 0])), 0.1)
    return ordered[-1] - ordered[0] > _TAIL * (upper - lower) or large > _DECILES * small


def _quantiles(ordered: Floats, share: float) -> tuple[float, float]:
    """The values that lie `share` of the way in from each end."""
    place = int(len(ordered) * share)
    return ordered[place], ordered[-1 - place]
