"""The dense layer in TensorFlow, in front of the calibrators."""

from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.hybrid.training_start import Signs
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_axes import NumericAxis
from yett_models.lattice.training_calibrators import Weight
from yett_models.neural.floating import FloatLayer

# Keypoints lie evenly, up to this far either side of zero.
_SPAN = 0.6
# Slow, since each step slides the rows along the calibrators.
_RATE = 0.0005


class Dense:
    """Gives each unit's place on its entry in `axes`.

    It works on inputs less their `mean`, or a step for a rare category would move every row.
    """

    def __init__(self, start: FloatLayer, mean: Floats, signs: Signs, keypoints: int) -> None:
        tf, _, _ = load_tensorflow()
        self._window, self._mean = start.window, mean
        spaced = np.linspace(-_SPAN, _SPAN, keypoints)
        self.axes = [NumericAxis(unit, spaced, int(up)) for unit, up in enumerate(signs.rising)]
        free = np.ones_like(signs.rising)
        self._bounds = [
            tf.Variable(np.where(np.vstack([allowed, free]), end, 0), dtype=tf.float32)
            for allowed, end in ((signs.negative, -np.inf), (signs.positive, np.inf))
        ]
        self._kernel = tf.Variable(
            self._as_kernel(start), constraint=lambda k: tf.clip_by_value(k, *self._bounds)
        )
        self.weights = [Weight(self._kernel, _RATE * np.eye(len(mean) + 1))]

    def __call__(self, inputs: Any) -> Any:
        tf, _, _ = load_tensorflow()
        units = (inputs - self._mean.astype(np.float32)) @ self._kernel[:-1] + self._kernel[-1]
        return tf.clip_by_value((units / _SPAN + 1) / 2, 0, 1) * (len(self.axes[0]) - 1)

    def floating(self) -> FloatLayer:
        kernel = self._kernel.numpy().astype(np.float64)
        weights = kernel[:-1]
        return FloatLayer(self._window, weights, kernel[-1] - self._mean @ weights, relu=False)

    def hold(self, layer: FloatLayer) -> None:
        """Become this layer, and stay so."""
        for variable in (self._kernel, *self._bounds):
            variable.assign(self._as_kernel(layer))

    def _as_kernel(self, layer: FloatLayer) -> Any:
        """The weights above the biases."""
        return np.vstack([layer.weights, layer.bias + self._mean @ layer.weights], dtype=np.float32)
