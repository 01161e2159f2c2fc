"""The calibrators as TensorFlow Lattice layers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from yett_models.codes import Floats
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_axes import ABSENT, UNSEEN_BUCKET, Axis

CALIBRATOR_RATE = 0.015
_BUMP_KEYPOINTS = 4


class Weight(NamedTuple):
    """A variable, and the directions in which the optimiser moves it: one per column of `basis`."""

    variable: Any
    basis: Floats


class NumericInputs:
    """The numeric inputs of one monotonicity, as the units of one layer."""

    def __init__(self, axes: Sequence[Axis], smoothing: float) -> None:
        _, _, tfl = load_tensorflow()
        keypoints, direction = np.arange(max(map(len, axes))), axes[0].direction
        self.layer = tfl.layers.PWLCalibration(
            keypoints.astype(np.float32),
            units=len(axes),
            output_min=0.0,
            output_max=1.0,
            monotonicity=direction,
            kernel_regularizer=("laplacian", 0.0, smoothing),
            impute_missing=True,
            missing_input_value=ABSENT,
        )
        self.layer.build([None, len(axes)])
        ramps = np.minimum(keypoints[:, np.newaxis] / [len(axis) - 1 for axis in axes], 1)
        self.layer.kernel.assign(_rises(1 - ramps if direction < 0 else ramps))
        # A step in one rise would shift every later keypoint. Moving single keypoints, and soft
        # bumps around them, learns sharp edges and broad trends at the same pace.
        bumps = np.exp(-np.abs(keypoints[:, np.newaxis] - keypoints) / _BUMP_KEYPOINTS)
        moves = np.c_[np.eye(len(keypoints)), bumps / np.sqrt(_BUMP_KEYPOINTS)]
        self.weights = [
            Weight(self.layer.kernel, CALIBRATOR_RATE * _rises(moves)),
            Weight(self.layer.missing_output, CALIBRATOR_RATE * np.eye(1)),
        ]

    def __call__(self, places: Any) -> Any:
        return self.layer(places)

    def outputs(self) -> Floats:
        """A column per input: its output at each place, then that of a missing value."""
        return np.r_[self.layer.keypoints_outputs().numpy(), self.layer.missing_output.numpy()]


class ComputedInputs(NumericInputs):
    """Numeric inputs whose places an earlier layer gives. None is missing, or past the ends."""

    def __init__(self, axes: Sequence[Axis], smoothing: float) -> None:
        super().__init__(axes, smoothing)
        self.weights = self.weights[:1]

    def __call__(self, places: Any) -> Any:
        # The layer passes over all keypoints for each row, and again for the slope of its input.
        tf, _, _ = load_tensorflow()
        keypoints, units = self.layer.kernel.shape
        table = self.layer.keypoints_outputs()
        lines = tf.reshape(tf.stack([table[:-1], self.layer.kernel[1:]], axis=-1), [-1, 2])
        below = tf.stop_gradient(tf.minimum(tf.floor(places), keypoints - 2))
        line = tf.gather(lines, tf.cast(below, tf.int32) * units + tf.range(units))
        return line[..., 0] + (places - below) * line[..., 1]


class CategoricalInputs:
    """The categorical inputs, as the units of one layer."""

    def __init__(self, axes: Sequence[Axis], smoothing: float, random: np.random.Generator) -> None:
        tf, _, tfl = load_tensorflow()
        sizes = [len(axis) for axis in axes]
        buckets = max(sizes) + 1
        used = (np.arange(buckets)[:, np.newaxis] < sizes).astype(np.float32)

        def spread(kernel: Any) -> Any:
            return smoothing * tf.reduce_sum(used * tf.square(kernel - kernel[UNSEEN_BUCKET]))

        self.layer = tfl.layers.CategoricalCalibration(
            buckets,
            units=len(axes),
            output_min=0.0,
            output_max=1.0,
            kernel_regularizer=spread,
            default_input_value=ABSENT,
        )
        self.layer.build([None, len(axes)])
        self.layer.kernel.assign(random.uniform(0.4, 0.6, self.layer.kernel.shape))
        self.weights = [Weight(self.layer.kernel, CALIBRATOR_RATE * np.eye(buckets))]

    def __call__(self, places: Any) -> Any:
        # The layer costs a pass over all buckets per row, so it runs on each bucket once.
        tf, _, _ = load_tensorflow()
        buckets, units = self.layer.kernel.shape
        table = self.layer(tf.range(buckets)[:, tf.newaxis])
        cells = tf.cast(places, tf.int32) % buckets * units + tf.range(units)
        return tf.gather(tf.reshape(table, [-1]), cells)

    def outputs(self) -> Floats:
        return self.layer.kernel.numpy()


def _rises(outputs: Floats) -> Floats:
    return np.diff(outputs, axis=0, prepend=0)
