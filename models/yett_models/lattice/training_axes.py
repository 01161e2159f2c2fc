"""Where a calibrator's learned outputs lie: a numeric feature's keypoints, or its categories."""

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
from yett_models.lattice.integer import MAX_SHIFT
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.quantise import RESERVED_CATEGORY_STEPS
from yett_models.schema import Feature

ABSENT = -1.0
UNSEEN_BUCKET = 0
_MAX_BUCKETS = 256

Places = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class NumericAxis:
    """A code's place is its fractional index among the keypoints.

    Counting in keypoints lets every numeric input share one `PWLCalibration` layer.
    """

    keypoints: Floats
    direction: int

    def __len__(self) -> int:
        return len(self.keypoints)

    def places(self, codes: Codes) -> Places:
        places = np.interp(codes, self.keypoints, np.arange(len(self)))
        return np.where(codes == MISSING, ABSENT, places).astype(np.float32)

    def calibrator(self, column: int, outputs: Floats, missing: float) -> Calibrator:
        if self.direction:
            outputs = self.direction * np.maximum.accumulate(self.direction * outputs)
        return Calibrator(column, self.keypoints, outputs, missing)


@dataclass(frozen=True, eq=False)
class CategoricalAxis:
    """A code's place is its bucket. Categories without one share that of the unseen."""

    buckets: NDArray[np.intp]
    direction: int = 0

    def __len__(self) -> int:
        return int(self.buckets.max()) + 1

    def places(self, codes: Codes) -> Places:
        places = self.buckets[np.where(codes < len(self.buckets), codes, UNSEEN)]
        return np.where(codes == MISSING, ABSENT, places).astype(np.float32)

    def calibrator(self, column: int, outputs: Floats, missing: float) -> Calibrator:
        return Calibrator(column, np.empty(0), outputs[self.buckets[UNSEEN:]], missing)


Axis = NumericAxis | CategoricalAxis


def fit_axis(feature: Feature, codes: Codes, options: LatticeOptions) -> Axis:
    """Suit an axis to one column of the distinct training rows."""
    if feature.categories is None:
        keypoints = _keypoints(codes, options.keypoints, options.steps)
        return NumericAxis(keypoints, int(options.monotonic.get(feature.name, 0)))
    held = min(len(feature.categories), options.steps - RESERVED_CATEGORY_STEPS)
    counts = np.bincount(codes, minlength=FIRST_CATEGORY + held)[FIRST_CATEGORY:][:held]
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MAX_BUCKETS - 1)]
    buckets = np.full(FIRST_CATEGORY + len(feature.categories), UNSEEN_BUCKET)
    buckets[FIRST_CATEGORY + common] = 1 + np.arange(len(common))
    return CategoricalAxis(buckets)


def _keypoints(codes: Codes, count: int, steps: int) -> Floats:
    seen, rows = np.unique(
        codes[(codes > NEGATIVE_INFINITY) & (codes < POSITIVE_INFINITY)], return_counts=True
    )
    if len(seen) < 2:
        return np.array([0.0, 1.0]) + (seen[0] if len(seen) else ZERO)
    share = np.sqrt(rows).cumsum()
    chosen = np.unique(seen[np.searchsorted(share, np.linspace(0, share[-1], count))])
    gap = min(2 * (int(chosen[-1]) - int(chosen[0])) / steps, 1 << MAX_SHIFT)
    kept = [float(chosen[0])]
    for code in chosen[1:].tolist():
        if code - kept[-1] >= gap:
            kept.append(code)
    return np.array(kept)
