"""The integer reference of the neural engine. The gateware equals it bit for bit.

The greatest output wins, and the first among equals. A verdict's score is its lead over the next,
or the output itself if there is no other.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes
from yett_models.deciding import decide
from yett_models.neural.applying import Activations, Flags, apply
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    LEAST_ACTIVATION,
    IntegerNet,
    detail_words,
)
from yett_models.neural.paths.extraction import extract
from yett_models.neural.paths.similarity import path_features
from yett_models.neural.program import Trace, follow
from yett_models.scaling.reference import coordinates
from yett_models.threads import map_rows
from yett_models.verdicts import Fault, Verdicts

Rows = NDArray[Any]

_ACTIVATIONS_PER_THREAD = 1 << 18
_CACHED_ACTIVATIONS = 1 << 19


def judge(net: IntegerNet, attacks: Flags, records: Codes) -> Verdicts:
    """Classify records, one per row."""
    if net.tracing:
        job = partial(_run_traced, net)
    elif (trace := follow(net)).fault:
        return faulty(net, trace.fault, len(records))
    else:
        job = partial(_run, net, trace)
    return verdicts_of(net, attacks, in_parts(net, job, records))


def verdicts_of(net: IntegerNet, attacks: Flags, found: Activations) -> Verdicts:
    """From a row for each record: whether an activation was clamped, and then what it reports."""
    details = np.zeros((len(found), detail_words(net.reported)), "<u4")
    details[:, 0], details[:, 1:].view("<i2")[:, : net.reported] = found[:, 0], found[:, 1:]
    outputs = found[:, 1 : 1 + net.outputs].astype(np.int32)
    winner, lead = decide(outputs, np.arange(net.outputs))
    return Verdicts.of(lead, attacks[winner], winner, details)


def faulty(net: IntegerNet, fault: Fault, count: int) -> Verdicts:
    return Verdicts.faulty(fault, np.zeros((count, detail_words(net.reported)), "<u4"))


def in_parts(net: IntegerNet, job: Callable[[Codes], Rows], records: Codes) -> Rows:
    """`job(records)`, in parts whose activations stay in the cache, and on every core."""
    length = max(_CACHED_ACTIVATIONS // net.activations, 1)

    def in_turn(own: Codes) -> Rows:
        return np.concatenate(list(map(job, np.split(own, range(length, len(own), length)))))

    return map_rows(in_turn, records, max(_ACTIVATIONS_PER_THREAD // net.activations, 1))


def inputs(net: IntegerNet, records: Codes) -> Activations:
    return coordinates(net.scaling, ACTIVATION_BITS, records).view(np.int16) ^ LEAST_ACTIVATION


def infer(net: IntegerNet, records: Codes) -> tuple[list[Activations], Flags]:
    """Each layer in turn. Gives the inputs and all outputs, and whether any was clamped."""
    activations, clamped = [inputs(net, records)], np.zeros(len(records), np.bool_)
    for layer in net.layers:
        outputs, own = apply(layer, activations[-1])
        activations.append(outputs)
        clamped |= own
    return activations, clamped


def _run_traced(net: IntegerNet, records: Codes) -> Activations:
    assert net.tracing
    activations, clamped = infer(net, records)
    path = extract(net.layers, net.tracing.rules, net.tracing.forward, activations)
    features = path_features(net.tracing, [each.inputs for each in path], activations[-1])
    return np.column_stack([clamped, activations[-1], features])


def _run(net: IntegerNet, trace: Trace, records: Codes) -> Activations:
    found = np.zeros((len(records), 1 + net.outputs), np.int16)
    memory = np.zeros((len(records), net.activations), np.int16)
    memory[:, : net.inputs] = inputs(net, records)
    for number, source, target in trace.passes:
        layer = net.layers[number]
        outputs, clamped = apply(layer, memory[:, source:][:, : layer.window.inputs])
        memory[:, target:][:, : layer.outputs] = outputs
        found[:, 0] |= clamped
    found[:, 1:] = memory[:, trace.outputs :][:, : net.outputs]
    return found
