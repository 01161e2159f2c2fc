"""From a float net, however it was made, to a model that knows what its integers cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.assessment import MAX_HELD_ROWS, assess
from yett_models.codes import Floats
from yett_models.data.labels import attack_flags
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.model import Model
from yett_models.neural.floating import FloatNet
from yett_models.neural.parameters import NeuralParameters
from yett_models.neural.quantise import quantise
from yett_models.scaling.choosing import selection
from yett_models.schema import Schema
from yett_models.verdicts import MAX_VERDICT_CLASSES


def check_classes(dataset: Dataset, advice: str = "merge some,") -> None:
    if len(np.unique(dataset.target)) < 2:
        raise DataError("a net needs labelled rows of at least two classes")
    if len(dataset.classes) > MAX_VERDICT_CLASSES:
        raise DataError(
            f"there are {len(dataset.classes):,} classes, and a net holds {MAX_VERDICT_CLASSES}; "
            f"{advice} or name the right column with --label"
        )


def neural_model(
    net: FloatNet, dataset: Dataset, held: NDArray[np.bool_] | None = None, **provenance: Any
) -> Model:
    """The net has an output for each class, and was fitted on the rows that are not `held`.

    Those calibrate it. The held ones, if there are any, assess it.
    """
    if held is None or not held.any():
        fitted, asked = dataset, None
    else:
        fitted, asked = dataset.take(~held), dataset.take(held)
    schema, attacks = dataset.schema, attack_flags(dataset.classes, dataset.benign)
    parameters = quantised(net, schema, fitted.values, attacks)
    provenance = {"rows": len(dataset), "features": selection(schema, net.space)} | provenance
    if asked is None:
        provenance["quantisation"] = quantisation_cost(parameters, schema, fitted.values)
    else:
        report = assess(parameters, asked)
        report["quantisation"] |= quantisation_cost(parameters, schema, asked.values)
        provenance |= report
    return Model(schema, parameters, dataset.classes, dataset.label, dataset.benign, provenance)


def quantised(
    net: FloatNet, schema: Schema, values: Floats, attacks: NDArray[np.bool_]
) -> NeuralParameters:
    """`values` are typical rows, and need no labels."""
    return NeuralParameters(net, *quantise(net, schema, values), attacks)


def quantisation_cost(
    parameters: NeuralParameters, schema: Schema, values: Floats
) -> dict[str, float]:
    """On a sample of these rows. `clamped` is the share in which an activation met its limit."""
    if len(values) > MAX_HELD_ROWS:
        values = values[np.random.default_rng(0).choice(len(values), MAX_HELD_ROWS, replace=False)]
    net, verdicts = parameters.floating, parameters.judge(schema.encode(values))
    logits = net.outputs(net.inputs(schema, values))
    errors = parameters.margin(parameters.outputs(verdicts)) - logits
    return {
        "agreement": float(np.mean(verdicts.class_index == logits.argmax(axis=1))),
        "mean_score_error": float(np.abs(errors).mean()),
        "clamped": float(np.mean(verdicts.details[:, 0] != 0)),
    }
