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
from yett_models.rows import entropy
from yett_models.scaling.integer import Scale
from yett_models.scaling.rules import ScalingRule
from yett_models.scaling.space import Axis
from yett_models.schema import Feature

# Two categories differ in two dimensions, and so lie as far apart as the ends of a number's range.
_CATEGORY_STEP = math.sqrt(1 / 2)
# Small, since it adds to every distance alike and many such columns can change at once.
_CONSTANT_STEP = 1 / 4
# A count is heavy-tailed if its mean is below this share of its largest value.
_LOW_MEAN = 1 / 3
# So is any column that a logarithmic scale spreads over this many times as many bins.
_BETTER_SPREAD = 2
_BINS = 32
_MOST_CATEGORIES = 256
# A range ends this many times its middle 90% beyond that, so that a wild value cannot squeeze it.
_FENCE = 2
# A narrower range would have a gain that no float holds.
_LEAST_RANGE = 1e-290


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
        commonest = codes[np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]]
        return [_match(column, int(code), _CATEGORY_STEP) for code in np.sort(commonest)]
    gaps = [_match(column, MISSING, _CATEGORY_STEP)] * (len(present) < len(values))
    return [_number(column, feature, present, rule), *gaps]


def linear_axis(column: int, feature: Feature, ordered: Floats, gain: float) -> Axis:
    """A dimension that spans these sorted values. A missing one takes their median."""
    ordered = _codable(feature, ordered)
    return _spanning(
        column, Scale.LINEAR, (ordered[0], ordered[len(ordered) // 2], ordered[-1]), gain
    )


def _codable(feature: Feature, values: Floats) -> Floats:
    """Codes saturate, so a range that went beyond them would be wasted."""
    with np.errstate(over="ignore"):
        return values.clip(*feature.value([NEGATIVE_INFINITY + 1, POSITIVE_INFINITY - 1]))


def _match(column: int, code: int, step: float) -> Axis:
    return Axis(column, Scale.MATCH, code, 1 / 2, step, step, step / (2 if code == MISSING else -2))


def _number(column: int, feature: Feature, present: Floats, rule: ScalingRule) -> Axis:
    finite = _codable(feature, present[np.isfinite(present)])
    if not len(finite) or finite[-1] - finite[0] < _LEAST_RANGE:
        # Only infinities set the rows apart.
        code = int(feature.encode(finite[:1])[0]) if len(finite) else POSITIVE_INFINITY
        return _match(column, code, 1)
    if rule == "none":
        return linear_axis(column, feature, finite, 1)
    if rule == "standard":
        deviation = math.ldexp(feature.scale(finite).std(), feature.exponent)
        return linear_axis(column, feature, finite, 1 / (deviation or 1))
    scale, fenced = Scale.LINEAR, rule == "auto"
    distinct, counts = np.unique(finite, return_counts=True)
    if rule != "linear":
        coded = feature.position(distinct) - ZERO
        if not fenced or _heavy_tailed(distinct, coded, np.sqrt(counts)):
            scale, distinct = Scale.LOGARITHMIC, coded
    low, high = _fences(distinct) if fenced else (distinct[0], distinct[-1])
    median = distinct[np.searchsorted(counts.cumsum(), len(finite) / 2)]
    return _spanning(column, scale, (low, median, high), 1 / (high - low or 1))


def _spanning(column: int, scale: Scale, marks: tuple[float, float, float], gain: float) -> Axis:
    low, median, high = marks
    centre = low / 2 + high / 2
    return Axis(column, scale, 0, centre, gain, (high - low) * gain, (median - centre) * gain)


def _fences(distinct: Floats) -> tuple[float, float]:
    tail = len(distinct) // 20
    lower, upper = distinct[tail], distinct[-1 - tail]
    reach = _FENCE * (upper - lower)
    return max(distinct[0], lower - reach), min(distinct[-1], upper + reach)


def _heavy_tailed(distinct: Floats, coded: Floats, weights: Floats) -> bool:
    low, high = distinct[0], distinct[-1]
    counted = low >= 0 and high - low >= _BINS and np.array_equal(distinct, np.rint(distinct))
    if counted and distinct @ weights / weights.sum() < high * _LOW_MEAN:
        return True
    return _spread(coded, weights) > _BETTER_SPREAD * _spread(distinct, weights)


def _spread(distinct: Floats, weights: Floats) -> float:
    """Over how many equal bins these sorted values lie, in effect."""
    low, high = _fences(distinct)
    bins = ((distinct.clip(low, high) - low) / (high - low or 1) * (_BINS - 1)).round()
    return math.exp(entropy(bins.astype(np.intp), weights))
