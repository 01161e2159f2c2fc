"""Coding a column so that thresholds which were chosen on floats still part the same values."""

import math

import numpy as np

from yett_models.codes import NEGATIVE_INFINITY, POSITIVE_INFINITY, Codes, Floats
from yett_models.data.scales import fit_feature
from yett_models.schema import Feature

# With the largest threshold below this octave, the smallest get every code that can be spared.
_TOP_OCTAVE = 28
_HUGE = float(np.finfo(np.float32).max)
# Undoing a scaler moves a threshold by a few roundings, perhaps off a value that it was on.
_SLIP = 1e-12


def code_column(name: str, thresholds: Floats, values: Floats | None) -> tuple[Feature, Codes]:
    """The coding that sends the fewest `values` the wrong way, and the thresholds in it."""
    usual = thresholds[np.abs(thresholds) < _HUGE]
    thresholds = thresholds + np.abs(thresholds.clip(-_HUGE, _HUGE)) * _SLIP
    known = np.empty(0) if values is None else np.sort(values[~np.isnan(values)])
    typical = known if len(known) else np.sort(np.concatenate(beside(usual)))
    lefts = np.searchsorted(typical, thresholds, "right")

    def attempt(feature: Feature) -> tuple[int, Feature, Codes]:
        codes = _codes(feature, thresholds, known)
        wrong = np.abs(np.searchsorted(feature.encode(typical), codes, "right") - lefts).sum()
        return wrong, feature, codes

    features = [fit_feature(name, typical)]
    for offset in (0.0, float(np.median(usual))) if len(usual) else ():
        reach = np.abs(usual - offset).max() or abs(offset)
        features.append(Feature(name, math.frexp(reach)[1] - _TOP_OCTAVE, offset))
    return min(map(attempt, features), key=lambda attempted: attempted[0])[1:]


def beside(thresholds: Floats) -> tuple[Floats, Floats]:
    """Values below and above each threshold, half way to the next, to stand in for data."""
    distinct, place = np.unique(thresholds[np.abs(thresholds) < _HUGE], return_inverse=True)
    gaps = np.diff(distinct)
    outer = gaps[[0, -1]] if len(gaps) else np.abs(distinct).repeat(2) + (distinct == 0).repeat(2)
    halves = np.concatenate([outer[:1], gaps, outer[1:]]) / 2
    return distinct[place] - halves[place], distinct[place] + halves[place + 1]


def _codes(feature: Feature, thresholds: Floats, values: Floats) -> Codes:
    """A threshold lies within one code, whose values must all go one way. Most of the sorted
    `values` in it decide or, failing those, the roundest number in it."""
    own = feature.encode(thresholds)
    coded = feature.encode(values)
    lefts = np.searchsorted(values, thresholds, "right")
    lead = 2 * lefts - np.searchsorted(coded, own) - np.searchsorted(coded, own, "right")
    left = np.where(lead == 0, _roundest(feature, own) <= thresholds, lead > 0)
    ends = np.isin(own, (NEGATIVE_INFINITY, POSITIVE_INFINITY))
    return (own - ~(left | ends)).astype(np.uint16)


def _roundest(feature: Feature, codes: Codes) -> Floats:
    with np.errstate(all="ignore"):
        low, high = feature.value(codes - 0.5), feature.value(codes + 0.5)
        per_unit = 10.0 ** -np.ceil(np.log10(high - low))
        whole = np.ceil(low * per_unit) / per_unit
        return np.where(whole < high, whole, feature.value(codes))
