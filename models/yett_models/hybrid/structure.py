"""What can be read off a hybrid: its two halves, what each unit reads, and in which direction."""

from typing import Any, cast

import numpy as np

from yett_models.codes import MISSING, Floats
from yett_models.errors import ModelError
from yett_models.hybrid.parameters import HybridParameters
from yett_models.lattice import structure as lattice_structure
from yett_models.model import Model
from yett_models.neural import structure as neural_structure
from yett_models.neural.floating import FloatLayer
from yett_models.scaling.integer import Scale

_INPUTS_NAMED = 3
_SIGNS = {"increasing": [1], "decreasing": [-1], None: [-1, 1]}


def describe(model: Model) -> dict[str, Any]:
    """The structure as a JSON object. `units` gives the heaviest weights of each, and `monotonic`
    the features with a trend that the weights prove, whether or not training asked for it."""
    net, lattice = model.stages
    lattices = lattice_structure.describe(lattice)
    names = input_names(model)
    weights = dense_weights(model)
    heaviest = np.argsort(-np.abs(weights), axis=0, kind="stable")[:_INPUTS_NAMED]
    return {
        "net": neural_structure.describe(net),
        "lattice": lattices,
        "units": {
            name: {names[row]: float(weights[row, unit]) for row in heaviest[:, unit].tolist()}
            for unit, name in enumerate(net.classes)
        },
        "monotonic": _trends(model, [lattices["features"].get(name) for name in net.classes]),
    }


def input_names(model: Model) -> list[str]:
    space = cast(HybridParameters, model.parameters).net.floating.space
    return [axis.name(model.schema.features[axis.column]) for axis in space.axes]


def dense_weights(model: Model) -> Floats:
    """By `[input, unit]`."""
    layer, *more = cast(HybridParameters, model.parameters).net.floating.layers
    if more or not isinstance(layer, FloatLayer):
        raise ModelError("only a hybrid of one dense layer can be described")
    return layer.weights


def _trends(model: Model, uses: list[dict[str, Any] | None]) -> dict[str, str]:
    """`uses` describes each unit that the lattices read."""
    space = cast(HybridParameters, model.parameters).net.floating.space
    moves = [_SIGNS[use["trend"]] if use and use["swing"] else [] for use in uses]
    effects: dict[str, set[int]] = {}
    for axis, signs in zip(space.axes, np.sign(dense_weights(model)).astype(int), strict=True):
        # A match rises and then falls, unless it is with a missing value, which has no order.
        slopes = [1] if axis.scale != Scale.MATCH else [-1, 1] * (axis.category != MISSING)
        effects.setdefault(model.schema.features[axis.column].name, set()).update(
            slope * sign * move
            for slope in slopes
            for sign, ways in zip(signs.tolist(), moves, strict=True)
            for move in ways
            if sign
        )
    return {
        name: trend for name, signs in effects.items() if (trend := lattice_structure.trend(signs))
    }
