"""The ensemble as TensorFlow Lattice layers, and the descent that fits it."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_axes import Axis, CategoricalAxis
from yett_models.lattice.training_calibrators import (
    CALIBRATOR_RATE,
    CategoricalInputs,
    ComputedInputs,
    NumericInputs,
    Weight,
)
from yett_models.lattice.training_rows import BATCH_ROWS, Batch

_VERTEX_RATE = 0.05


class Front(Protocol):
    """Layers between a batch's places and the calibrators', which are fitted with the rest."""

    weights: list[Weight]

    def __call__(self, places: Any, /) -> Any: ...


class Network:
    """`axes` describes each column of a batch's places, or of what `front` makes of them.

    `wiring` indexes those columns. `smoothing` penalises a calibrator's squared differences.
    """

    def __init__(
        self,
        axes: Sequence[Axis],
        wiring: Integers,
        options: LatticeOptions,
        smoothing: float,
        random: np.random.Generator,
        front: Front | None = None,
    ) -> None:
        tf, _, tfl = load_tensorflow()
        self._wiring, self._options, self._front = wiring, options, front
        self._axes = [axes[column] for column in wiring.ravel().tolist()]
        kinds = [(type(axis), axis.direction) for axis in self._axes]
        self._groups: list[tuple[NDArray[np.intp], NumericInputs | CategoricalInputs]] = []
        for kind in dict.fromkeys(kinds):
            members = np.flatnonzero([other == kind for other in kinds])
            alike = [self._axes[member] for member in members]
            if kind[0] is CategoricalAxis:
                self._groups.append((members, CategoricalInputs(alike, smoothing, random)))
            else:
                numeric = ComputedInputs if front else NumericInputs
                self._groups.append((members, numeric(alike, smoothing)))
        self._lattices = tfl.layers.Lattice(
            [2] * options.rank,
            units=options.lattices,
            interpolation=options.interpolation,
            clip_inputs=False,
            kernel_regularizer=("torsion", 0.0, options.torsion / options.lattices),
        )
        # A layer of one lattice takes no axis of units.
        self._shape = [BATCH_ROWS, *(wiring.shape if options.lattices > 1 else [options.rank])]
        self._lattices.build(tf.TensorShape(self._shape))
        self._lattices.kernel.assign(random.normal(0, 0.1, self._lattices.kernel.shape))

    def descent(self, draw: Callable[[], Batch], steps: int) -> Iterator[float]:
        """Minimise the logistic loss with Adam, at a rate that falls along half a cosine.

        It yields the share done after each step.
        """
        tf, keras, _ = load_tensorflow()
        weights = [weight for _, group in self._groups for weight in group.weights]
        weights += self._front.weights if self._front else []
        # Fewer lattices need taller ones to reach the same scores.
        vertex_rate = _VERTEX_RATE * np.sqrt(LatticeOptions.lattices / self._options.lattices)
        weights.append(Weight(self._lattices.kernel, vertex_rate * np.eye(1 << self._options.rank)))
        variables = [weight.variable for weight in weights]
        bases = [tf.constant(weight.basis, tf.float32) for weight in weights]
        moves = [tf.Variable(tf.zeros([w.basis.shape[1], w.variable.shape[1]])) for w in weights]
        schedule = keras.optimizers.schedules.CosineDecay(1.0, steps)
        adam = keras.optimizers.legacy.Adam(schedule, epsilon=1e-7 * CALIBRATOR_RATE)

        @tf.function(jit_compile=True, autograph=False)
        def step(batch: Batch) -> None:
            with tf.GradientTape() as tape:
                loss = self._loss(batch)
            slopes = map(tf.convert_to_tensor, tape.gradient(loss, variables))
            along = [tf.matmul(b, s, transpose_a=True) for b, s in zip(bases, slopes, strict=True)]
            adam.apply_gradients(zip(along, moves, strict=True))
            for variable, basis, move in zip(variables, bases, moves, strict=True):
                variable.assign(variable.constraint(variable + basis @ move))
                move.assign(tf.zeros_like(move))
            self._keep_lattices_monotonic()

        for done in range(steps):
            step(draw())
            yield done / steps

    def _loss(self, batch: Batch) -> Any:
        tf, _, _ = load_tensorflow()
        places = self._front(batch.places) if self._front else batch.places
        calibrated = [
            group(tf.gather(places, self._wiring.flat[members], axis=1))
            for members, group in self._groups
        ]
        order = np.concatenate([members for members, _ in self._groups]).argsort()
        inputs = tf.reshape(tf.gather(tf.concat(calibrated, axis=1), order, axis=1), self._shape)
        scores = tf.reduce_sum(self._lattices(inputs), axis=1)
        losses = tf.nn.sigmoid_cross_entropy_with_logits(batch.attack, scores)
        layers = [self._lattices, *(group.layer for _, group in self._groups)]
        return tf.reduce_sum(batch.weight * losses) + sum(sum(layer.losses) for layer in layers)

    def _keep_lattices_monotonic(self) -> None:
        # A layer constrains all its units alike, so each axis is projected for the units that
        # need it. With two vertices per axis, that keeps the order along the other axes.
        tf, _, tfl = load_tensorflow()
        rising = np.reshape([axis.direction != 0 for axis in self._axes], self._wiring.shape)
        kernel, rank = self._lattices.kernel, self._options.rank
        for axis in np.flatnonzero(rising.any(axis=0)):
            alone = [int(other == axis) for other in range(rank)]
            project = tfl.lattice_layer.LatticeConstraints([2] * rank, alone)
            kernel.assign(tf.where(rising[:, axis], project(kernel), kernel))

    def floating(self) -> FloatLattice:
        """The ensemble as it stands. Its scores are log-odds, so its threshold is zero."""
        calibrators: dict[int, Calibrator] = {}
        for members, group in self._groups:
            learned = group.outputs().astype(np.float64).clip(0, 1)
            for member, outputs in zip(members.tolist(), learned.T, strict=True):
                axis = self._axes[member]
                calibrators[member] = axis.calibrator(outputs[: len(axis)], float(outputs[-1]))
        inputs = np.arange(self._wiring.size).reshape(self._wiring.shape)
        return FloatLattice(
            self._options.interpolation,
            tuple(tuple(calibrators[index] for index in row) for row in inputs),
            self._lattices.kernel.numpy().T.astype(np.float64),
            threshold=0.0,
        )
