"""One input of an imported model as a Yett feature: its categories, its scale, its gaps."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yett_models.codes import FIRST_CATEGORY, MISSING, UNSEEN, Floats
from yett_models.errors import ModelError
from yett_models.lattice.floating import Calibrator
from yett_models.lattice.importing_parts import Buckets, Curve
from yett_models.lattice.integer import MAX_SHIFT, MAX_STEPS
from yett_models.schema import Feature

_OCTAVES_TRIED = 28
_ROWS_FOR_SCALE = 2000
_STEPS_CLEAR_OF_MARKER = 4


@dataclass(frozen=True, eq=False)
class NumericInput:
    """`marker` is the number that the original takes for a missing value, if it has one."""

    name: str
    keypoints: Floats
    marker: float | None

    @property
    def _stand_in(self) -> float:
        """TensorFlow has no answer for a gap unless it has a marker. The median is neutral."""
        return float(np.median(self.keypoints)) if self.marker is None else self.marker

    def original(self, values: Floats) -> Floats:
        """What the original model is given for these values."""
        return np.where(np.isnan(values), self._stand_in, values)

    def probes(self, random: np.random.Generator, rows: int) -> Floats:
        """Values on, between and a little beyond the keypoints, with some gaps and markers."""
        last = len(self.keypoints) - 1
        places = random.uniform(0, last, rows)
        places = np.where(random.random(rows) < 0.2, places.round(), places)
        values = np.interp(places, np.arange(last + 1), self.keypoints)
        beyond = self.keypoints[[0, -1]] + np.diff(self.keypoints)[[0, -1]] * [-0.37, 0.37]
        odd = random.choice([*beyond, np.nan, self._stand_in], rows)
        return np.where(random.random(rows) < 0.08, odd, values).astype(np.float32).astype(float)

    def feature(self, values: Floats | None = None) -> Feature:
        """Of all scales, the one whose table steps blur these values least."""
        if values is None:
            return Feature(self.name)
        values = values[np.isfinite(values) & (values != self.marker)]
        values = np.r_[values[:: 1 + len(values) // _ROWS_FOR_SCALE], self.keypoints]
        candidates = [
            Feature(self.name, math.frexp(np.abs(self.keypoints - offset).max())[1] - down, offset)
            for offset in dict.fromkeys([0.0, float(self.keypoints[0])])
            for down in range(_OCTAVES_TRIED)
        ]
        return min(candidates, key=lambda feature: self._blur(feature, values))

    def _blur(self, feature: Feature, values: Floats) -> float:
        span = np.ptp(feature.position([*self.keypoints, self._stand_in]))
        step = 2 ** math.ceil(math.log2(max(span / MAX_STEPS, 1)))
        positions = feature.position(values)
        ranks = np.linspace(0, 1, len(self.keypoints))
        ends = np.interp(
            feature.value(np.add.outer([-step, step], positions)), self.keypoints, ranks
        )
        blur = np.mean((ends[1] - ends[0]) ** 2)
        if self.marker is not None:
            distances = np.abs(positions - feature.position(self.marker))
            blur += np.mean(distances < _STEPS_CLEAR_OF_MARKER * step)
        return float(blur)

    def calibrator(self, curve: Curve, feature: Feature | None = None) -> Calibrator:
        """The curve, exactly; or, given the feature, with a marker wide enough for a table."""
        keypoints, outputs = curve.keypoints, curve.outputs
        if curve.marker is not None:
            low, high = self._plateau(curve.marker, feature) if feature else (curve.marker,) * 2
            edges = np.nextafter([low, high], [-np.inf, np.inf])
            outside = keypoints[(keypoints < low) | (keypoints > high)]
            keypoints = np.unique(np.r_[outside, edges, low, curve.marker, high])
            marked = (keypoints >= low) & (keypoints <= high)
            outputs = np.where(marked, curve.marked, curve(keypoints))
        missing = float(curve(np.array(self._stand_in)))
        return Calibrator(curve.column, keypoints, outputs, missing, companded=False)

    def _plateau(self, marker: float, feature: Feature) -> tuple[float, float]:
        """As wide as the widest step, but at most halfway to where real values lie."""
        at, first, last = feature.position([marker, *self.keypoints[[0, -1]]])
        gaps = np.array(
            [np.inf if at <= first else at - last, np.inf if at >= last else first - at]
        )
        reach = np.clip(gaps / 2, 0.5, 1 << MAX_SHIFT)
        low, high = feature.value(at + reach * [-1, 1])
        return float(low), float(high)


@dataclass(frozen=True, eq=False)
class CategoricalInput:
    """`indices` has what the original is given for each code: missing, unseen, each category."""

    name: str
    categories: tuple[str, ...]
    indices: Floats

    def original(self, values: Floats) -> Floats:
        return self.indices[np.nan_to_num(values, nan=MISSING).astype(np.intp)]

    def probes(self, random: np.random.Generator, rows: int) -> Floats:
        known = random.integers(FIRST_CATEGORY, len(self.indices), rows)
        return np.where(random.random(rows) < 0.04, random.choice([np.nan, UNSEEN], rows), known)

    def feature(self, values: Floats | None = None) -> Feature:
        return Feature(self.name, categories=self.categories)

    def calibrator(self, buckets: Buckets, feature: Feature | None = None) -> Calibrator:
        outputs = buckets(self.indices)
        return Calibrator(buckets.column, np.empty(0), outputs[UNSEEN:], outputs[MISSING], False)


Input = NumericInput | CategoricalInput


def describe_input(
    name: str, readers: Sequence[Curve | Buckets], vocabulary: Sequence[object] | None
) -> Input:
    """Work out an input from the calibrators that read it."""
    curves = [reader for reader in readers if isinstance(reader, Curve)]
    buckets = [reader for reader in readers if isinstance(reader, Buckets)]
    markers = {reader.marker for reader in readers} - {None}
    if (curves and buckets) or len(markers) > 1:
        raise ModelError(f"its calibrators disagree on what kind of feature {name!r} is")
    marker = markers.pop() if markers else None
    if not buckets:
        if vocabulary:
            raise ModelError(f"no categorical calibrator reads {name!r}, so it has no vocabulary")
        return NumericInput(name, curves[0].keypoints if curves else np.arange(2.0), marker)
    count = max(len(reader.outputs) for reader in buckets)
    stray = count + (marker == count)
    missing = stray if marker is None else marker
    if not vocabulary:
        known = list(dict.fromkeys([*range(count), *([] if marker is None else [int(marker)])]))
        return CategoricalInput(name, tuple(map(str, known)), np.array([missing, stray, *known]))
    if len(vocabulary) > count:
        raise ModelError(f"{name!r} has {count} buckets, too few for {len(vocabulary)} categories")
    # A bucket beyond the vocabulary is there for everything else.
    other = count - 1 if len(vocabulary) < count else missing
    indices = np.array([other if marker is None else marker, other, *range(len(vocabulary))])
    return CategoricalInput(name, tuple(map(str, vocabulary)), indices)
