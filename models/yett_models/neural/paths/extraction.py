"""The integer reference of path extraction. The simulator and the gateware equal it bit for bit.

A path has the *important* inputs of some layers. Each important output makes some of its inputs
important, by its layer's rule. Going backward, the predicted class is the first important output.
Going forward, all outputs are. Padding takes no part.

Cumulative: the products, negated if the output is negative, are taken from the greatest down, and
the first among equals, until they add up to θ of their sum. At least one is taken.
Absolute: those above φ are taken. A pool takes the inputs that equal its output.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.neural.applying import Activations, Flags
from yett_models.neural.layers import Layer, Weighted
from yett_models.neural.paths.tracing import THETA_BITS, Rule

Integers = NDArray[np.int32]

_TAP_BITS = 16
_LAST_TAP = (1 << _TAP_BITS) - 1


class Important(NamedTuple):
    """A row of `inputs` for each record. Under the cumulative rule, `cuts` has the least product
    that each important output took."""

    inputs: Flags
    cuts: Integers


def extract(
    layers: Sequence[Layer], rules: Sequence[Rule], forward: bool, activations: list[Activations]
) -> list[Important]:
    """One for each rule. `activations` has the net's inputs, and then each layer's outputs."""
    by_layer, found = {rule.layer: rule for rule in rules}, {}
    marked = np.eye(layers[-1].outputs, dtype=np.bool_)[activations[-1].argmax(axis=1)]
    for number in reversed(by_layer if forward else range(rules[0].layer, len(layers))):
        layer, (given, outputs) = layers[number], activations[number : number + 2]
        if isinstance(layer, Weighted):
            own = None if forward else marked
            found[number] = important(layer, by_layer[number], given, outputs, own)
            marked = found[number].inputs
        else:
            marked = _ties(layer.window.taps, given, outputs, marked)
    return [found[number] for number in by_layer]


def important(
    layer: Weighted, rule: Rule, given: Activations, outputs: Activations, marked: Flags | None
) -> Important:
    """Through one layer, from the outputs that are `marked`, or from all."""
    taps, weights = layer.window.taps, np.ascontiguousarray(layer.weights.T, np.int32)
    padded = np.pad(given.astype(np.int32), [(0, 0), (0, 1)])
    chosen, cuts = np.zeros(padded.shape, np.bool_), np.empty(0, np.int32)
    if marked is None and rule.absolute:
        # Some product of an input exceeds φ just if its greatest or its least weight's does.
        weights = np.array([weights.max(axis=0), weights.min(axis=0)])
        marked = np.ones((len(given), len(taps) * len(weights)), np.bool_)
    elif marked is None:
        marked = np.ones(outputs.shape, np.bool_)
    marked = np.ascontiguousarray(marked)
    if rule.absolute:
        _absolute(taps, weights, rule.threshold, padded, marked, chosen)
    else:
        cuts = _cumulative(taps, weights, rule.threshold, padded, outputs < 0, marked, chosen)
    return Important(chosen[:, :-1], cuts)


@njit(cache=True, nogil=True)
def _absolute(
    taps: Integers, weights: Integers, phi: int, given: Integers, marked: Flags, chosen: Flags
) -> None:
    for row, place, channel in np.ndindex(len(given), len(taps), len(weights)):
        if marked[row, place * len(weights) + channel]:
            for tap in range(taps.shape[1]):
                source = np.uint32(taps[place, tap])
                chosen[row, source] |= given[row, source] * weights[channel, tap] > phi


@njit(cache=True, nogil=True)
def _cumulative(
    taps: Integers,
    weights: Integers,
    theta: int,
    given: Integers,
    negative: Flags,
    marked: Flags,
    chosen: Flags,
) -> Integers:
    cuts, done = np.empty(np.count_nonzero(marked), np.int32), 0
    keys, padding = np.empty(taps.shape[1], np.int64), given.shape[1] - 1
    for row, place, channel in np.ndindex(len(given), len(taps), len(weights)):
        output = place * len(weights) + channel
        if not marked[row, output]:
            continue
        # A key is a product above its tap, so one comparison also settles ties.
        sign, total, count, best = 1 - 2 * negative[row, output], 0, 0, np.iinfo(np.int64).min
        for tap in range(taps.shape[1]):
            source = np.uint32(taps[place, tap])
            if source != padding:
                product = sign * given[row, source] * weights[channel, tap]
                keys[count] = product << _TAP_BITS | _LAST_TAP - tap
                total, best, count = total + product, max(best, keys[count]), count + (product > 0)
        left = theta * total
        if left <= best >> _TAP_BITS << THETA_BITS or total <= 0:
            keys[0], count = best, 1
        keys[:count].sort()
        for key in keys[:count][::-1]:
            chosen[row, taps[place, _LAST_TAP - (key & _LAST_TAP)]] = True
            cuts[done] = key >> _TAP_BITS
            left -= key >> _TAP_BITS << THETA_BITS
            if left <= 0:
                break
        done += 1
    return cuts


@njit(cache=True, nogil=True)
def _ties(taps: Integers, given: Activations, outputs: Activations, marked: Flags) -> Flags:
    chosen, channels = np.zeros(given.shape, np.bool_), outputs.shape[1] // len(taps)
    for row, output in np.ndindex(outputs.shape):
        if marked[row, output]:
            for source in taps[output // channels, output % channels :: channels]:
                if source < given.shape[1] and given[row, source] == outputs[row, output]:
                    chosen[row, source] = True
    return chosen
