"""Converting a fitted scikit-learn `MLPClassifier`."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.data.labels import attack_flags
from yett_models.data.scales import fit_feature
from yett_models.data.sources import Paths
from yett_models.data.unlabelled import read_values
from yett_models.errors import DataError, ModelError
from yett_models.imported import Steps, name_classes, name_inputs, reading_estimator
from yett_models.model import Model
from yett_models.neural.fitting import quantisation_cost, quantised
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.layers import check_chain
from yett_models.neural.mlp_layers import dense_layers
from yett_models.neural.mlp_options import check_dense_sizes
from yett_models.scaling.integer import Scale
from yett_models.scaling.space import Axis, Space
from yett_models.schema import Feature, Schema

log = logging.getLogger(__name__)

_ACTIVATIONS = ("relu", "identity")
_COMPARED_ROWS = 20_000
_GOOD_AGREEMENT = 0.98
_FEW_ROWS = 100


def import_mlp(
    estimator: Any,
    *,
    data: Paths = (),
    features: Sequence[str] = (),
    label: str | None = None,
    benign: Sequence[str] = (),
) -> Model:
    """Convert the classifier, or a pipeline of scalers that ends in one.

    `features` names its columns in order. The rows of `data` calibrate the integers, and measure
    the agreement. `label` and `benign` are kept in the model, for `detect`.
    """
    with reading_estimator():
        steps = Steps.of(estimator)
        layers, labels = _layers(steps.classifier), steps.classifier.classes_.tolist()
        gain, offset = _scalers_line(steps, layers[0].window.inputs)
    if not data:
        raise ModelError(
            "a net does not record the range of its inputs, and its integers depend on that; "
            "give typical rows, such as the training table, with --data"
        )
    names, label = name_inputs(len(gain), list(features) or steps.names, data, label)
    classes, harmless = name_classes(labels, benign)
    values = _rows(data, names)
    schema = Schema(tuple(map(fit_feature, names, values.T)))
    net = _net(layers, gain, offset, values)
    parameters = quantised(net, schema, values, attack_flags(classes, harmless))

    compared = values[np.random.default_rng(1).permutation(len(values))[:_COMPARED_ROWS]]
    with reading_estimator(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "X does not have valid feature names")
        expected = estimator.predict(compared)
    called = parameters.judge(schema.encode(compared)).class_index
    agreement = float(np.mean(steps.classifier.classes_[called] == expected))
    _warn(agreement, len(values))
    provenance = {
        "method": "imported",
        "original": {
            "estimator": type(steps.classifier).__name__,
            "rows": len(compared),
            "compared_on": "data",
            "agreement": agreement,
        },
        "quantisation": quantisation_cost(parameters, schema, compared),
        "predictions": labels,
        "data": {"classes": list(classes)},
    }
    return Model(schema, parameters, classes, label, harmless, provenance)


def _layers(fitted: Any) -> list[FloatLayer]:
    if not hasattr(fitted, "coefs_"):
        raise ModelError("the classifier has not been fitted")
    if fitted.activation not in _ACTIVATIONS and len(fitted.coefs_) > 1:
        raise ModelError(
            f"its activation is {fitted.activation!r}, and the neural engine has only "
            f"{' and '.join(_ACTIVATIONS)}; fit it with activation='relu'"
        )
    if fitted.out_activation_ == "logistic" and fitted.n_outputs_ > 1:
        raise ModelError("it is a multilabel classifier, and a verdict has one class")
    layers = dense_layers(fitted)
    check_chain(layers[0].window.inputs, layers)
    if len(fitted.classes_) != layers[-1].outputs:
        raise ModelError(
            f"it has outputs for {layers[-1].outputs} classes, and names {len(fitted.classes_)}"
        )
    check_dense_sizes([layers[0].window.inputs, *(layer.outputs for layer in layers)])
    return layers


def _scalers_line(steps: Steps, width: int) -> tuple[Floats, Floats]:
    for scaler in steps.scalers:
        if (given := getattr(scaler, "n_features_in_", width)) != width:
            steps._replace(scalers=[scaler]).line(given)  # an unknown step is the better reason
            raise ModelError(
                f"its {type(scaler).__name__} has {given} columns, and the net {width} inputs"
            )
    gain, offset = steps.line(width)
    if not (np.isfinite([gain, offset]).all() and gain.min() > 0):
        raise ModelError("its scalers hold numbers that are not finite, or not positive")
    return gain, offset


def _rows(data: Paths, names: list[str]) -> Floats:
    values = read_values(data, Schema(tuple(map(Feature, names))))
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        raise DataError("every row of the data has a gap or an infinity that the original refuses")
    return values


def _net(layers: list[FloatLayer], gain: Floats, offset: Floats, values: Floats) -> FloatNet:
    """Each input is measured from its median, where the integers are then finest."""
    median, first = np.median(values, axis=0), layers[0]
    width = 2 * gain * np.maximum(values.max(axis=0) - median, median - values.min(axis=0))
    axes = [
        Axis(column, Scale.LINEAR, 0, median[column], gain[column], width[column], 0)
        for column in range(len(gain))
    ]
    first = replace(first, bias=first.bias + (median * gain + offset) @ first.weights)
    return FloatNet(Space.of(axes), (first, *layers[1:]))


def _warn(agreement: float, rows: int) -> None:
    if rows < _FEW_ROWS:
        log.warning("only %d rows calibrate it; values far beyond theirs will be clamped", rows)
    if agreement < _GOOD_AGREEMENT:
        log.warning(
            "only %.1f%% of verdicts equal the original's; fit it behind a StandardScaler, or use "
            "`yett train mlp`",
            100 * agreement,
        )
