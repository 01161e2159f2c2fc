"""Where a calibrator's learned outputs lie: a numeric feature's keypoints, or its categories."""

import logging
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import (
    FIRST_CATEGORY,
    MISSING,
    NEGATIVE_INFINITY,
    POSITIVE_INFINITY,
    UNSEEN,
    ZERO,
    Codes,
    Floats,
)
from yett_models.lattice.floating import Calibrator
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.quantise import RESERVED_CATEGORY_STEPS, WIDEST_STEP
from yett_models.schema import Feature

log = logging.getLogger(__name__)

ABSENT = -1.0
UNSEEN_BUCKET = 0

_MAX_BUCKETS = 256
_ALWAYS_SUPPORTED_KEYPOINTS = 16
# A code draws keypoints by this power of its rows: crowded codes get more, but not all.
_CROWDING = 0.6
_EVENLY_SPREAD = 0.3
_STEPS_BETWEEN_KEYPOINTS = 2
# A table's steps for a missing value, and for what lies beyond either end.
_RESERVED_NUMERIC_STEPS = 4

Places = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NumericAxis:
    """A code's place is its fractional index among the keypoints.

    Counting in keypoints lets inputs of different features share one `PWLCalibration` layer.
    """

    column: int
    keypoints: Floats
    direction: int

    def __len__(self) -> int:
        return len(self.keypoints)

    def places(self, codes: Codes) -> Places:
        places = np.interp(codes, self.keypoints, np.arange(len(self)))
        return np.where(codes == MISSING, ABSENT, places).astype(np.float32)

    def calibrator(self, outputs: Floats, missing: float) -> Calibrator:
        if self.direction:
            # Sums in float32 can leave a monotonic curve a last bit out of order.
            outputs = self.direction * np.maximum.accumulate(self.direction * outputs)
        return Calibrator(self.column, self.keypoints, outputs, missing)


@dataclass(frozen=True, eq=False)
class CategoricalAxis:
    """A code's place is its bucket. Categories without one share that of the unseen."""

    column: int
    buckets: NDArray[np.intp]
    direction: int = 0

    def __len__(self) -> int:
        return int(self.buckets.max()) + 1

    def places(self, codes: Codes) -> Places:
        places = self.buckets[np.where(codes < len(self.buckets), codes, UNSEEN)]
        return np.where(codes == MISSING, ABSENT, places).astype(np.float32)

    def calibrator(self, outputs: Floats, missing: float) -> Calibrator:
        last = np.flatnonzero(self.buckets).max(initial=UNSEEN)
        return Calibrator(
            self.column, np.empty(0), outputs[self.buckets[UNSEEN : last + 1]], missing
        )


Axis = NumericAxis | CategoricalAxis


def fit_axis(
    column: int, feature: Feature, codes: Codes, direction: int, options: LatticeOptions
) -> Axis:
    """Suit an axis to a column's codes, and to a table of `options.steps` entries."""
    if feature.categories is None:
        supported = max(math.isqrt(len(codes)) // 2, _ALWAYS_SUPPORTED_KEYPOINTS)
        keypoints = _keypoints(codes, min(options.keypoints, supported), options.steps)
        return NumericAxis(column, keypoints, direction)
    held = min(len(feature.categories), options.steps - RESERVED_CATEGORY_STEPS)
    if beyond := np.count_nonzero(codes >= FIRST_CATEGORY + held):
        log.warning(
            "a table holds the first %d categories of %r; in %d distinct rows it counts as unseen",
            *(held, feature.name, beyond),
        )
    counts = np.bincount(codes, minlength=FIRST_CATEGORY + held)[FIRST_CATEGORY:][:held]
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_BUCKETS - 1)]
    buckets = np.full(FIRST_CATEGORY + held, UNSEEN_BUCKET)
    buckets[FIRST_CATEGORY + common] = 1 + np.arange(len(common))
    return CategoricalAxis(column, buckets)


def _keypoints(codes: Codes, count: int, steps: int) -> Floats:
    """Codes that occur, between quantiles and even spacing, and no closer than a table resolves."""
    seen, rows = np.unique(_infinities_drawn_in(codes[codes != MISSING]), return_counts=True)
    draw: Floats = rows.astype(np.float64) ** _CROWDING
    if len(seen) > 1:
        within = _best_covered(seen, draw, (steps - _RESERVED_NUMERIC_STEPS) * WIDEST_STEP)
        seen, draw = seen[within], draw[within]
    if len(seen) < 2:
        return np.array([0.0, WIDEST_STEP]) + (seen[0] if len(seen) else ZERO)
    span = seen[-1] - seen[0]
    share = (1 - _EVENLY_SPREAD) * draw.cumsum() / draw.sum()
    share += _EVENLY_SPREAD * (seen - seen[0]) / span
    # Rare codes cost nothing while there are keypoints to spare.
    chosen = (
        seen if len(seen) <= count else seen[share.searchsorted(np.linspace(0, share[-1], count))]
    )
    kept = [seen[0]]
    for code in chosen:
        if code - kept[-1] >= _STEPS_BETWEEN_KEYPOINTS * span / steps:
            kept.append(code)
    return np.array(kept, np.float64)


def _infinities_drawn_in(codes: Codes) -> NDArray[np.int64]:
    """Put infinities just past the finite codes, where they get a keypoint and waste no steps."""
    finite = codes[(codes != NEGATIVE_INFINITY) & (codes != POSITIVE_INFINITY)]
    low, high = (int(finite.min()), int(finite.max())) if len(finite) else (ZERO, ZERO)
    return codes.astype(np.int64).clip(low - 2 * WIDEST_STEP, high + 2 * WIDEST_STEP)


def _best_covered(seen: NDArray[np.int64], draw: Floats, reach: int) -> slice:
    ends = seen.searchsorted(seen + reach, side="right")
    total = np.r_[0, draw.cumsum()]
    start = int((total[ends] - total[:-1]).argmax())
    return slice(start, ends[start])
