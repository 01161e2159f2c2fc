"""What can be read off a model with a detector."""

from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.forest import structure as forest
from yett_models.model import Model
from yett_models.neural import structure as neural
from yett_models.neural.paths.tracing import WHOLE, Tracing, weighted_layers
from yett_models.ptolemy.parameters import ptolemy_parameters


def describe(model: Model) -> dict[str, Any]:
    """As a JSON object. A rule's `layer` counts those with weights, and `of_net` all."""
    guard, (net, classifier) = ptolemy_parameters(model), model.stages
    layers, tracing = guard.net.integer.layers, guard.tracing
    rules = [
        {
            "layer": weighted_layers(layers).index(number),
            "of_net": number,
            "rule": "absolute" if absolute else "cumulative",
            "threshold": threshold if absolute else threshold / WHOLE,
            "bits": layers[number].window.inputs,
        }
        for number, absolute, threshold in tracing.rules
    ]
    return {
        "direction": "forward" if tracing.forward else "backward",
        "rules": rules,
        "optimisations": vars(tracing.optimisations),
        "limit": guard.limit,
        "net": neural.describe(net),
        "classifier": forest.describe(classifier),
    }


def class_similarity(tracing: Tracing) -> Floats:
    """By kind and two classes: what their paths share, out of what either has."""
    paths = tracing.class_paths.swapaxes(0, 1)
    shared = np.array(
        [[np.bitwise_count(own & kind).sum(axis=1) for own in kind] for kind in paths]
    )
    sizes = shared.diagonal(axis1=1, axis2=2)
    return shared / (sizes[:, :, np.newaxis] + sizes[:, np.newaxis] - shared).clip(1)
