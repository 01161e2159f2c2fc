"""What can be read off a neural model: its inputs, its layers and its program."""

from math import prod
from typing import Any

from yett_models.model import Model
from yett_models.neural.instructions import disassemble
from yett_models.neural.layers import Layer, Weighted
from yett_models.neural.parameters import neural_parameters


def describe(model: Model) -> dict[str, Any]:
    """The structure as a JSON object. `multiplications` are those of one run of each layer."""
    parameters = neural_parameters(model)
    net, space = parameters.integer, parameters.floating.space
    layers = list(map(_describe_layer, net.layers))
    return {
        "shape": list(map(int, net.layers[0].window.shape)),
        "classes": net.outputs,
        "weights": sum(layer["weights"] for layer in layers),
        "multiplications": sum(layer["multiplications"] for layer in layers),
        "activations": int(net.activations),
        "unit": float(parameters.unit),
        "layers": layers,
        "inputs": [axis.describe(model.schema.features[axis.column]) for axis in space.axes],
        "program": disassemble(net.program),
    }


def _describe_layer(layer: Layer) -> dict[str, Any]:
    window, weights, relu, kind = layer.window, 0, False, "max-pool"
    if isinstance(layer, Weighted):
        weights, relu = layer.weights.size, bool(layer.relu)
        kind = "dense" if window.shape[:2] == window.kernel == (1, 1) else "convolution"
    return {
        "kind": kind,
        "input": list(map(int, window.shape)),
        "output": list(map(int, layer.shape)),
        "kernel": list(map(int, window.kernel)),
        "stride": list(map(int, window.stride)),
        "padding": [list(map(int, pair)) for pair in window.padding],
        "relu": relu,
        "weights": weights,
        "multiplications": weights * int(prod(window.places)),
    }
