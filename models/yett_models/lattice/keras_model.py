"""A float lattice ensemble, rebuilt from TensorFlow Lattice's own layers."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MISSING, UNSEEN, Floats
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.schema import Feature, Schema

_ABSENT = float(np.finfo(np.float32).min)

# The calibrators that can be units of one layer, and their indices among the lattices' inputs.
_Group = dict[int, Calibrator]


def keras_model(floating: FloatLattice, schema: Schema) -> Any:
    """A Keras model that turns `keras_inputs` into `floating.scores`, as one column."""
    tf, keras, tfl = load_tensorflow()
    lattices, rank = len(floating.calibrators), len(floating.calibrators[0])
    groups = _groups(floating)
    inputs = keras.Input([len(groups)])
    columns = tf.split(inputs, len(groups), axis=1)
    calibrated = [
        _calibration(list(group.values()), schema)(column)
        for group, column in zip(groups, columns, strict=True)
    ]
    order = np.argsort([index for group in groups for index in group])
    axes = tf.gather(tf.concat(calibrated, axis=1), order, axis=1)
    lattice = tfl.layers.Lattice([2] * rank, lattices, interpolation=floating.interpolation)
    outputs = lattice(axes if lattices == 1 else tf.reshape(axes, [-1, lattices, rank]))
    lattice.set_weights([floating.vertices.T])
    return keras.Model(inputs, tf.reduce_sum(outputs, axis=1, keepdims=True))


def keras_inputs(floating: FloatLattice, schema: Schema, values: Floats) -> NDArray[np.float32]:
    """The input of `keras_model` for a matrix of values: a column per calibration layer."""
    shared = [next(iter(group.values())) for group in _groups(floating)]
    columns = [_column(c, schema.features[c.column], values[:, c.column]) for c in shared]
    return np.stack(columns, axis=1, dtype=np.float32)


def _groups(floating: FloatLattice) -> list[_Group]:
    groups: dict[object, _Group] = defaultdict(dict)
    for index, c in enumerate(calibrator for row in floating.calibrators for calibrator in row):
        groups[c.column, c.companded, len(c.outputs), c.keypoints.tobytes()][index] = c
    return list(groups.values())


def _calibration(calibrators: list[Calibrator], schema: Schema) -> Any:
    _, _, tfl = load_tensorflow()
    first, units = calibrators[0], len(calibrators)
    outputs = np.transpose([calibrator.outputs for calibrator in calibrators])
    missing = np.array([[calibrator.missing for calibrator in calibrators]])
    if schema.features[first.column].categorical:
        layer = tfl.layers.CategoricalCalibration(1 + len(outputs), units)
        weights = [np.r_[missing, outputs]]
    else:
        layer = tfl.layers.PWLCalibration(
            first.keypoints - first.keypoints[0],
            units,
            impute_missing=True,
            missing_input_value=_ABSENT,
        )
        weights = [np.diff(outputs, axis=0, prepend=0), missing]
    layer.build([None, 1])
    layer.set_weights(weights)
    return layer


def _column(calibrator: Calibrator, feature: Feature, values: Floats) -> Floats:
    if feature.categorical:
        known = np.where(values > len(calibrator.outputs), UNSEEN, values)
        return np.nan_to_num(known, nan=MISSING)
    inputs = feature.position(values) if calibrator.companded else values
    # Counting from the first keypoint spares float32 the offset of the axis of codes.
    low, high = calibrator.keypoints[[0, -1]]
    return np.where(np.isnan(values), _ABSENT, inputs.clip(low, high) - low)
