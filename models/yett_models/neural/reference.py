"""The integer reference of the neural engine. The gateware equals it bit for bit.

The greatest output wins, and the first among equals. A verdict's score is its lead over the next,
or the output itself if there is no other. A double holds every sum exactly, so BLAS does the work.
"""

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.deciding import decide
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    LEAST_ACTIVATION,
    MOST_ACTIVATION,
    IntegerLayer,
    IntegerNet,
    detail_words,
)
from yett_models.neural.layers import Pool, runs
from yett_models.neural.program import Trace, follow
from yett_models.scaling.reference import coordinates
from yett_models.verdicts import Verdicts

Flags = NDArray[np.bool_]


def judge(net: IntegerNet, attacks: Flags, records: Codes) -> Verdicts:
    """Classify records, one per row."""
    details = np.zeros((len(records), detail_words(net.outputs)), "<u4")
    if (trace := follow(net)).fault:
        return Verdicts.faulty(trace.fault, details)
    parts = [_run(net, trace, inputs(net, part)) for part in runs(records, net.layers)]
    outputs, details[:, 0] = map(np.concatenate, zip(*parts, strict=True))
    details[:, 1:].view("<i2")[:, : net.outputs] = outputs
    winner, lead = decide(outputs, np.arange(net.outputs))
    return Verdicts.of(lead, attacks[winner], winner, details)


def inputs(net: IntegerNet, records: Codes) -> Floats:
    return coordinates(net.scaling, ACTIVATION_BITS, records).astype(np.float64) + LEAST_ACTIVATION


def apply(layer: IntegerLayer | Pool, activations: Floats) -> tuple[Floats, Flags]:
    """A layer's outputs, and for each row whether any was clamped, other than by ReLU."""
    clamped = np.zeros(len(activations), np.bool_)
    if isinstance(layer, Pool):
        return layer.apply(activations), clamped
    sums = layer.sums(activations)
    sums *= 0.5**layer.shift
    outputs = np.floor(sums, out=sums).reshape(-1, layer.outputs)
    if layer.relu:
        np.maximum(outputs, 0, out=outputs)
    if outputs.max(initial=0) > MOST_ACTIVATION or outputs.min(initial=0) < LEAST_ACTIVATION:
        within = outputs.clip(LEAST_ACTIVATION, MOST_ACTIVATION)
        return within, (within != outputs).any(axis=1)
    return outputs, clamped


def _run(net: IntegerNet, trace: Trace, given: Floats) -> tuple[NDArray[np.int32], Flags]:
    memory, clamped = np.zeros((len(given), net.activations)), np.zeros(len(given), np.bool_)
    memory[:, : net.inputs] = given
    for number, source, target in trace.passes:
        layer = net.layers[number]
        outputs, any_clamped = apply(layer, memory[:, source:][:, : layer.window.inputs])
        memory[:, target:][:, : layer.outputs] = outputs
        clamped |= any_clamped
    return memory[:, trace.outputs :][:, : net.outputs].astype(np.int32), clamped
