"""From a float net to 8-bit weights and 16-bit activations, calibrated on training rows.

The core only shifts its sums. So each channel has a unit of its own, whatever its weights' step
makes it, and the next layer's weights take that unit in before they are rounded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from yett_models.codes import Floats
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    LEAST_ACTIVATION,
    MAX_ACTIVATIONS,
    MAX_BIAS,
    MAX_SHIFT,
    MAX_WEIGHT,
    IntegerLayer,
    IntegerNet,
    check_size,
)
from yett_models.neural.layers import Layer, Pool, runs
from yett_models.neural.program import compile_layers
from yett_models.scaling.quantise import quantise_axes
from yett_models.schema import Schema

# An activation may be this many times the greatest that its layer gave for the training rows.
_HEADROOM = 4
_STEPS = -LEAST_ACTIVATION


def quantise(net: FloatNet, schema: Schema, values: Floats) -> tuple[IntegerNet, float]:
    """The integer net, and what one step of its outputs is worth."""
    needed = len(net.space) + sum(layer.outputs for layer in net.layers)
    check_size("activations", needed, MAX_ACTIVATIONS)
    inputs = net.inputs(schema, values)
    reach = net.limit or _HEADROOM * np.abs(inputs).max() or 1.0
    units = np.full(len(net.space), reach / _STEPS)
    scaling = quantise_axes(net.space, schema, units, _STEPS, ACTIVATION_BITS)

    peaks = np.max([list(_peaks(net, part)) for part in runs(inputs, net.layers)], axis=0)
    layers: list[IntegerLayer | Pool] = []
    for number, (layer, peak) in enumerate(zip(net.layers, peaks, strict=True), 1):
        units = units[: layer.window.shape[2]]
        if isinstance(layer, Pool):
            layers.append(layer)
        else:
            least_unit = _HEADROOM * (peak or 1.0) / _STEPS
            mixed = _mixes(net.layers[number:], layer.channels)
            integer, units = _quantise_layer(layer, units, least_unit, one_unit=mixed)
            layers.append(integer)
        units = np.resize(units, layer.outputs)
    program = compile_layers(len(scaling), layers)
    return IntegerNet(scaling, tuple(layers), program), float(units[0])


def _mixes(later: Sequence[Layer], channels: int) -> bool:
    """Whether one channel is compared with another, or takes its place, before it is weighted."""
    for layer in later:
        if layer.window.shape[2] % channels:
            return True
        if isinstance(layer, FloatLayer):
            return False
    return True


def _peaks(net: FloatNet, activations: Floats) -> Iterator[float]:
    for layer in net.layers:
        activations = layer.apply(activations)
        yield np.abs(activations).max()


def _quantise_layer(
    layer: FloatLayer, units: Floats, least_unit: float, *, one_unit: bool
) -> tuple[IntegerLayer, Floats]:
    """From the unit of each input channel."""
    weights = layer.weights * np.resize(units, layer.window.fan_in)[:, np.newaxis]
    step = np.maximum(np.abs(weights).max(axis=0) / MAX_WEIGHT, 2 * np.abs(layer.bias) / MAX_BIAS)
    step = np.maximum(step, least_unit / 2**MAX_SHIFT)
    shift = np.ceil(np.log2(least_unit / step)).clip(0, MAX_SHIFT)
    if one_unit:
        unit = (step * 2**shift)[step.argmax()]
        shift = np.floor(np.log2(unit / step)).clip(0, MAX_SHIFT)
        step = unit / 2**shift
    # The shift rounds down, so the bias carries half of what it drops.
    bias = np.rint(layer.bias / step) + 2**shift // 2
    whole = np.rint(weights / step).astype(np.int8), bias.astype(np.int64)
    return IntegerLayer(layer.window, *whole, layer.relu, shift.astype(np.uint8)), step * 2**shift
