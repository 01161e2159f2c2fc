"""What a TensorFlow Lattice model is made of, with TensorFlow's meaning and without its tensors."""

import math
from dataclasses import dataclass, replace

import numpy as np

from yett_models.codes import Floats
from yett_models.lattice.integer import Interpolation

# TensorFlow Lattice enforces bounds and order by projection, in single precision.
_SLACK = 1e-4


@dataclass(frozen=True)
class Raw:
    """An input of the model."""

    column: int


@dataclass(frozen=True, eq=False)
class Curve:
    """A piecewise-linear calibrator. An input equal to `marker` is missing, and gives `marked`."""

    column: int
    keypoints: Floats
    outputs: Floats
    marker: float | None = None
    marked: float = 0.0

    def __call__(self, inputs: Floats) -> Floats:
        outputs = np.interp(inputs, self.keypoints, self.outputs)
        return np.where(inputs == self.marker, self.marked, outputs)

    @property
    def within_lattice(self) -> bool:
        return _within_lattice(np.append(self.outputs, self.marked))

    @property
    def rising(self) -> bool:
        return bool((np.diff(self.outputs) >= -_SLACK * np.ptp(self.outputs)).all())

    def clipped(self) -> "Curve":
        """The same curve held between 0 and 1, with a keypoint wherever it crosses either."""
        keypoints = [self.keypoints]
        for level in () if self.within_lattice else (0, 1):
            height = self.outputs - level
            at = np.flatnonzero(height[:-1] * height[1:] < 0)
            share = height[at] / (height[at] - height[at + 1])
            keypoints.append(self.keypoints[at] + share * np.diff(self.keypoints)[at])
        merged = np.unique(np.concatenate(keypoints))
        outputs = np.interp(merged, self.keypoints, self.outputs).clip(0, 1)
        return replace(self, keypoints=merged, outputs=outputs, marked=min(max(self.marked, 0), 1))

    def invert(self, output: float) -> float:
        """The least input at which a rising curve reaches `output`."""
        reached = np.flatnonzero(self.outputs >= output)
        if not reached.size:
            return math.inf
        if reached[0] == 0:
            return -math.inf
        segment = slice(reached[0] - 1, reached[0] + 1)
        return float(np.interp(output, self.outputs[segment], self.keypoints[segment]))


@dataclass(frozen=True, eq=False)
class Buckets:
    """A categorical calibrator. `marker` takes the last bucket, and a stray index gives 0."""

    column: int
    outputs: Floats
    marker: int | None

    def __call__(self, inputs: Floats) -> Floats:
        count = len(self.outputs)
        index = np.where(inputs == self.marker, count - 1, inputs).astype(np.intp)
        return np.append(self.outputs, 0.0)[np.where((index >= 0) & (index < count), index, count)]

    @property
    def within_lattice(self) -> bool:
        return _within_lattice(self.outputs)

    def clipped(self) -> "Buckets":
        return replace(self, outputs=self.outputs.clip(0, 1))


class Sigmoid:
    def __call__(self, inputs: Floats) -> Floats:
        return (1 + np.tanh(inputs / 2)) / 2

    def invert(self, output: float) -> float:
        if not 0 < output < 1:
            return math.copysign(math.inf, output - 0.5)
        return math.log(output / (1 - output))


@dataclass(frozen=True, eq=False)
class Term:
    """One lattice, times its weight in the sum."""

    layer: str
    interpolation: Interpolation
    axes: tuple[Curve | Buckets, ...]
    vertices: Floats


@dataclass(frozen=True, eq=False)
class Score:
    """A sum of lattices and a bias, passed through the rising functions in `after`."""

    terms: tuple[Term, ...]
    bias: float = 0.0
    after: tuple[Curve | Sigmoid, ...] = ()

    def output(self, sums: Floats) -> Floats:
        """The model's output for these sums of lattices."""
        outputs = sums + self.bias
        for step in self.after:
            outputs = step(outputs)
        return outputs

    def sum_for(self, output: float) -> float:
        """The least sum of lattices that gives `output` or more; infinite if none or all do."""
        for step in reversed(self.after):
            output = step.invert(output)
        return output - self.bias


def _within_lattice(outputs: Floats) -> bool:
    return bool(outputs.min() >= -_SLACK and outputs.max() <= 1 + _SLACK)
