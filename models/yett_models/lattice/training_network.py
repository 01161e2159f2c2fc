"""The ensemble as TensorFlow Lattice layers, and the descent that fits it."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.lattice.floating import FloatLattice
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_axes import ABSENT, Axis, CategoricalAxis, Places

BATCH = 256
_STEPS_PER_CALL = 50
_RATE = 0.02


class Network:
    """Inputs of one kind are the units of one calibration layer, and the lattices of one more."""

    def __init__(self, axes: Sequence[Axis], columns: Integers, options: LatticeOptions) -> None:
        _, _, tfl = load_tensorflow()
        self._axes, self._columns, self._options = axes, columns, options
        self._random = np.random.default_rng(options.seed)
        kinds = [(type(axes[column]), axes[column].direction) for column in columns.flat]
        self._groups = [np.flatnonzero([k == kind for k in kinds]) for kind in dict.fromkeys(kinds)]
        self._calibrators = [self._calibration(group) for group in self._groups]
        self._lattice = tfl.layers.Lattice(
            [2] * options.rank,
            units=options.lattices,
            interpolation=options.interpolation,
            clip_inputs=False,
            kernel_initializer="zeros",
            kernel_regularizer=("torsion", 0.0, options.torsion / options.lattices),
        )
        self._lattice.build(self._shape(None))
        self._lattice.kernel.assign(self._random.normal(0, 0.1, self._lattice.kernel.shape))
        self._monotonic = np.array([[axes[c].direction != 0 for c in row] for row in columns])

    def _shape(self, rows: int | None) -> Any:
        tf, _, _ = load_tensorflow()
        return tf.TensorShape([rows, *self._columns.shape[self._options.lattices == 1 :]])

    def _calibration(self, group: NDArray[np.intp]) -> Any:
        _, _, tfl = load_tensorflow()
        axes = [self._axes[column] for column in self._columns.flat[group]]
        size = max(map(len, axes))
        shared = {"units": len(axes), "output_min": 0.0, "output_max": 1.0}
        if isinstance(axes[0], CategoricalAxis):
            layer = tfl.layers.CategoricalCalibration(
                size + 1, default_input_value=ABSENT, **shared
            )
            layer.build([None, len(axes)])
            layer.kernel.assign(self._random.uniform(0.4, 0.6, layer.kernel.shape))
            return layer
        layer = tfl.layers.PWLCalibration(
            np.arange(size, dtype=np.float32),
            monotonicity=axes[0].direction,
            impute_missing=True,
            missing_input_value=ABSENT,
            **shared,
        )
        layer.build([None, len(axes)])
        ramps = np.minimum(np.arange(size)[:, None] / [len(axis) - 1 for axis in axes], 1)
        ramps = 1 - ramps if axes[0].direction < 0 else ramps
        layer.kernel.assign(np.diff(ramps, axis=0, prepend=0))
        return layer

    def _scores(self, places: Any) -> Any:
        tf, _, _ = load_tensorflow()
        parts = [
            layer(tf.gather(places, self._columns.flat[group], axis=1))
            for layer, group in zip(self._calibrators, self._groups, strict=True)
        ]
        inputs = tf.gather(tf.concat(parts, 1), np.concatenate(self._groups).argsort(), axis=1)
        return tf.reduce_sum(self._lattice(tf.reshape(inputs, self._shape(BATCH))), axis=1)

    def fit(
        self,
        places: Places,
        attack: Floats,
        weight: Floats,
        steps: int,
        progress: Callable[[float], None],
    ) -> None:
        tf, keras, tfl = load_tensorflow()
        weights = [w for layer in [*self._calibrators, self._lattice] for w in layer.weights]
        adam = keras.optimizers.Adam(
            keras.optimizers.schedules.CosineDecay(_RATE, steps), jit_compile=False
        )
        adam.build(weights)

        @tf.function(jit_compile=True, autograph=False)
        def step(places: Any, attack: Any) -> None:
            with tf.GradientTape() as tape:
                losses = tf.nn.sigmoid_cross_entropy_with_logits(attack, self._scores(places))
                loss = tf.reduce_mean(losses) + 0.01 * sum(self._lattice.losses)
            adam.apply_gradients(
                zip(map(tf.convert_to_tensor, tape.gradient(loss, weights)), weights, strict=True)
            )
            kernel = self._lattice.kernel
            for axis in np.flatnonzero(self._monotonic.any(axis=0)):
                rising = [int(other == axis) for other in range(self._options.rank)]
                project = tfl.lattice_layer.LatticeConstraints([2] * len(rising), rising)
                kernel.assign(tf.where(self._monotonic[:, axis], project(kernel), kernel))

        share = weight.cumsum()
        for done in range(steps):
            rows = np.searchsorted(share, self._random.uniform(0, share[-1], BATCH))
            batch = places[rows]
            batch[self._random.random(batch.shape) < 0.02] = ABSENT
            step(batch, attack[rows].astype(np.float32))
            if done % _STEPS_PER_CALL == 0:
                progress(done / steps)

    def floating(self) -> FloatLattice:
        calibrators = {}
        for layer, group in zip(self._calibrators, self._groups, strict=True):
            if isinstance(self._axes[self._columns.flat[group[0]]], CategoricalAxis):
                learned = layer.kernel.numpy()
            else:
                learned = np.r_[layer.keypoints_outputs().numpy(), layer.missing_output.numpy()]
            for index, outputs in zip(group, learned.T.astype(np.float64).clip(0, 1), strict=True):
                column = int(self._columns.flat[index])
                axis = self._axes[column]
                calibrators[index] = axis.calibrator(column, outputs[: len(axis)], outputs[-1])
        indices = np.arange(self._columns.size).reshape(self._columns.shape)
        return FloatLattice(
            self._options.interpolation,
            tuple(tuple(calibrators[index] for index in row) for row in indices),
            self._lattice.kernel.numpy().T.astype(np.float64),
            0.0,
        )
