"""From a float net to 8-bit weights and 16-bit activations, calibrated on typical rows.

The core only shifts its sums. So each channel has a unit of its own, whatever its weights' step
makes it, and the next layer's weights take that unit in before they are rounded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from yett_models.codes import Floats
from yett_models.errors import DataError, ModelError
from yett_models.neural.calibration import Survey, calibration_rows, surveys
from yett_models.neural.floating import FAR, FloatLayer, FloatNet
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
from yett_models.neural.layers import Layer, Pool
from yett_models.neural.program import compile_layers
from yett_models.neural.reference import judge
from yett_models.neural.rounding import balanced_units, whole_weights
from yett_models.scaling.quantise import quantise_axes
from yett_models.schema import Schema
from yett_models.threads import one_blas_thread

# A value may be this many times the greatest that the calibration rows gave it.
_HEADROOM = 4
# Sixteen bits cannot hold both a heavy tail and the typical rows. So the most that one input may
# add to the first layer's sums is tried at these multiples of a typical sum.
_CAPS = (4096, 1024, 256, 64, 16)
_STEPS = -LEAST_ACTIVATION
# Stands for a reach of zero.
_NOTHING = 1e-30


def quantise(net: FloatNet, schema: Schema, values: Floats) -> tuple[IntegerNet, float]:
    """The integer net, and what one step of its outputs is worth."""
    needed = len(net.space) + sum(layer.outputs for layer in net.layers)
    check_size("activations", needed, MAX_ACTIVATIONS)
    if not len(values):
        raise DataError("there are no rows to calibrate the net's integers on")
    sample, extremes = calibration_rows(net, values)
    inputs = net.inputs(schema, np.concatenate([sample, extremes]))
    try:
        with np.errstate(over="raise"), one_blas_thread():
            tries = [_quantise(net, schema, inputs, *each) for each in _ranges(net, inputs)]
    except FloatingPointError as error:
        raise ModelError("the net's weights are so large that its sums overflow") from error
    if len(tries) == 1:
        return tries[0]
    records, flags = schema.encode(sample), np.zeros(tries[0][0].outputs, np.bool_)
    expected = net.outputs(inputs[: len(sample)]).argmax(axis=1)
    return max(tries, key=lambda t: np.sum(judge(t[0], flags, records).class_index == expected))


def _ranges(net: FloatNet, inputs: Floats) -> Iterator[tuple[Floats, float]]:
    """How far each channel of the inputs may reach, and the layers' headroom. Widest first."""
    first = net.layers[0]
    channels = first.window.shape[2]
    channels = 1 if _mixes(net.layers, channels) else channels
    if net.limit:
        yield np.full(channels, net.limit), _HEADROOM
        return
    magnitudes = np.abs(inputs).reshape(-1, channels)
    reach = _HEADROOM * magnitudes.max(axis=0, where=magnitudes < FAR, initial=_NOTHING)
    yield reach, _HEADROOM
    if isinstance(first, FloatLayer) and first.window.fan_in == channels == len(net.space):
        typical = np.median(np.abs(first.sums(inputs)).mean(axis=1))
        effect = np.abs(first.weights).mean(axis=1) + _NOTHING
        for cap in _CAPS:
            capped = np.minimum(reach, cap * typical / effect)
            if typical and (capped < reach / _HEADROOM).any():
                # The wildest rows are among those measured, and can get no wilder.
                yield capped, 1


def _quantise(
    net: FloatNet, schema: Schema, inputs: Floats, reach: Floats, headroom: float
) -> tuple[IntegerNet, float]:
    ends = np.resize(reach, len(net.space))
    weighted = [(n, layer) for n, layer in enumerate(net.layers) if isinstance(layer, FloatLayer)]
    found = list(surveys(net, inputs.clip(-ends, ends)))
    units = reach / _STEPS
    # A limit is kept by the ends of the inputs' range, which must then stay where they are.
    if not net.limit:
        units = balanced_units(weighted[0][1].weights, found[0], units)
    scaling = quantise_axes(net.space, schema, np.resize(units, len(ends)), _STEPS, ACTIVATION_BITS)

    rounded = {}
    for turn, ((number, layer), survey) in enumerate(zip(weighted, found, strict=True)):
        units = np.resize(units, layer.window.fan_in)
        least = headroom * np.maximum(survey.peak, _NOTHING) / _STEPS
        if _mixes(net.layers[number + 1 :], layer.channels):
            step, shift = _one_unit(*_steps(layer, units, least.max()))
        else:
            step, shift = _steps(layer, units, least)
            wanted = balanced_units(weighted[turn + 1][1].weights, found[turn + 1], step * 2**shift)
            shift = np.floor(np.log2(wanted / step)).clip(shift, MAX_SHIFT)
        rounded[number] = _round(layer, survey, units, step, shift)
        units = step * 2**shift
    layers = tuple(
        layer if isinstance(layer, Pool) else rounded[n] for n, layer in enumerate(net.layers)
    )
    return IntegerNet(scaling, layers, compile_layers(len(scaling), layers)), float(units[0])


def _mixes(later: Sequence[Layer], channels: int) -> bool:
    """Whether one channel is compared with another, or takes its place, before it is weighted."""
    for layer in later:
        if layer.window.shape[2] % channels:
            return True
        if isinstance(layer, FloatLayer):
            return False
    return True


def _steps(layer: FloatLayer, units: Floats, least: Floats) -> tuple[Floats, Floats]:
    """Each channel's finest step of a weight, and the shift that makes its unit `least` or more."""
    step = np.abs(layer.weights * units[:, np.newaxis]).max(axis=0) / MAX_WEIGHT
    step = np.maximum(step, 2 * np.abs(layer.bias) / MAX_BIAS)
    step = np.maximum(step, least / 2**MAX_SHIFT)
    return step, np.ceil(np.log2(least / step)).clip(0, MAX_SHIFT)


def _one_unit(step: Floats, shift: Floats) -> tuple[Floats, Floats]:
    unit = (step * 2**shift)[step.argmax()]
    shift = np.floor(np.log2(unit / step)).clip(0, MAX_SHIFT)
    return unit / 2**shift, shift


def _round(
    layer: FloatLayer, survey: Survey, units: Floats, step: Floats, shift: Floats
) -> IntegerLayer:
    weights = layer.weights * units[:, np.newaxis] / step
    whole = whole_weights(weights, survey, units)
    # The bias makes up for the weights' mean error, and for half of what the shift drops.
    bias = np.rint(layer.bias / step + survey.mean / units @ (weights - whole)) + 2**shift // 2
    integers = whole.astype(np.int8), bias.astype(np.int64)
    return IntegerLayer(layer.window, *integers, layer.relu, shift.astype(np.uint8))
