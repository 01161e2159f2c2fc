"""The integer reference of the neural engine. The gateware equals it bit for bit.

The greatest output wins, and the first among equals. A verdict's score is its lead over the next,
or the output itself if there is no other.
"""

from functools import partial

import numpy as np

from yett_models.codes import Codes
from yett_models.deciding import decide
from yett_models.neural.applying import Activations, Flags, apply
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    LEAST_ACTIVATION,
    IntegerNet,
    detail_words,
)
from yett_models.neural.program import Trace, follow
from yett_models.scaling.reference import coordinates
from yett_models.threads import map_rows
from yett_models.verdicts import Verdicts

_ACTIVATIONS_PER_THREAD = 1 << 18
_CACHED_ACTIVATIONS = 1 << 19


def judge(net: IntegerNet, attacks: Flags, records: Codes) -> Verdicts:
    """Classify records, one per row."""
    details = np.zeros((len(records), detail_words(net.outputs)), "<u4")
    if (trace := follow(net)).fault:
        return Verdicts.faulty(trace.fault, details)
    per_thread = max(_ACTIVATIONS_PER_THREAD // net.activations, 1)
    found = map_rows(partial(_run, net, trace), records, per_thread)
    details[:, 0], details[:, 1:].view("<i2")[:, : net.outputs] = found[:, 0], found[:, 1:]
    winner, lead = decide(found[:, 1:].astype(np.int32), np.arange(net.outputs))
    return Verdicts.of(lead, attacks[winner], winner, details)


def inputs(net: IntegerNet, records: Codes) -> Activations:
    return coordinates(net.scaling, ACTIVATION_BITS, records).view(np.int16) ^ LEAST_ACTIVATION


def _run(net: IntegerNet, trace: Trace, records: Codes) -> Activations:
    """For each record, whether an activation was clamped, and then the outputs."""
    found = np.zeros((len(records), 1 + net.outputs), np.int16)
    length = max(_CACHED_ACTIVATIONS // net.activations, 1)
    for start in range(0, max(len(records), 1), length):
        part = found[start : start + length]
        memory = np.zeros((len(part), net.activations), np.int16)
        memory[:, : net.inputs] = inputs(net, records[start : start + length])
        for number, source, target in trace.passes:
            layer = net.layers[number]
            outputs, clamped = apply(layer, memory[:, source:][:, : layer.window.inputs])
            memory[:, target:][:, : layer.outputs] = outputs
            part[:, 0] |= clamped
        part[:, 1:] = memory[:, trace.outputs :][:, : net.outputs]
    return found
