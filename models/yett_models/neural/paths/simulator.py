"""The instruction-level simulator: any program, one instruction after another, on one record.

A core overlaps instructions, and gives the same results. Where a program reads what it never wrote,
this has zeros and a core has anything.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes
from yett_models.neural.applying import Activations, Flags, apply
from yett_models.neural.integer import IntegerNet
from yett_models.neural.layers import Pool
from yett_models.neural.paths.memory import BLOCK_SUMS, MARKS, SORTED_LISTS, PathMemory
from yett_models.neural.paths.similarity import path_features
from yett_models.neural.paths.tracing import THETA_BITS, WHOLE, path_words
from yett_models.neural.program import Machine, Stop, Trace
from yett_models.neural.reference import faulty, inputs, verdicts_of
from yett_models.verdicts import Fault, Verdicts

# More instructions than a compiled program takes for one neuron.
_PER_NEURON = 16
# `blank` is padding, or a product that is not above φ. `negative` is the sign of its output.
_SUM = np.dtype([("value", int), ("input", int), ("blank", bool), ("negative", bool)])


class Run(NamedTuple):
    """`path` has a mask of the inputs of each layer in it."""

    verdict: Verdicts
    path: list[Flags]
    trace: Trace


def simulate(net: IntegerNet, attacks: Flags, record: Codes) -> Run:
    machine = (_Extracting if net.tracing else _Inferring)(net, record)
    trace = machine.run()
    if trace.fault:
        return Run(faulty(net, trace.fault, 1), [], trace)
    found = np.append(machine.clamped, machine.reported)[np.newaxis]
    return Run(verdicts_of(net, attacks, found), list(machine.path.values()), trace)


class _Inferring(Machine):
    def __init__(self, net: IntegerNet, record: Codes) -> None:
        super().__init__(net)
        self.memory, self.reported = (
            np.zeros(n, np.int16) for n in (net.activations, net.reported)
        )
        self.memory[: net.inputs] = inputs(net, record[np.newaxis])
        self.clamped = False
        self.path: dict[int, Flags] = {}

    def given(self, number: int, source: int) -> Activations:
        return self.memory[source:][: self.net.layers[number].window.inputs].copy()

    def inf(self, source: int, number: int, target: int) -> None:
        super().inf(source, number, target)
        outputs, clamped = apply(self.net.layers[number], self.given(number, source)[np.newaxis])
        self.memory[target:][: outputs.size] = outputs
        self.clamped |= bool(clamped[0])

    def report(self, outputs: int) -> None:
        self.require_readable(outputs, self.net.outputs)
        self.reported[: self.net.outputs] = self.memory[outputs:][: self.net.outputs]

    def argmax(self, outputs: int) -> None:
        self.report(outputs)
        super().argmax(outputs)


class _Extracting(_Inferring):
    def __init__(self, net: IntegerNet, record: Codes) -> None:
        super().__init__(net, record)
        assert net.tracing
        self.tracing, self.layout = net.tracing, PathMemory(net)
        self.most_executed += _PER_NEURON * net.activations
        self.phi = {rule.layer: rule.threshold for rule in net.tracing.rules if rule.absolute}
        self.marks = np.zeros(self.layout.marks[-1], np.bool_)
        self.sums = np.zeros(self.layout.all_blocks * BLOCK_SUMS, _SUM)
        self.lists = [self.sums[:0]] * SORTED_LISTS
        self.ranked, self.blocks_found = False, 0

    def infsp(self, source: int, number: int, target: int, block: int) -> None:
        layer, given = self.net.layers[number], self.given(number, source)
        self.require(not isinstance(layer, Pool))
        self.inf(source, number, target)
        self._take(number, np.arange(layer.outputs), given, self.memory[target:], block)

    def csps(self, neuron: int, number: int, block: int) -> None:
        """A layer's activations are where a compiled program has them."""
        layer, (source, target) = self.net.layers[number], self.net.addresses[number : number + 2]
        self.require(1 <= neuron <= layer.outputs)
        given, output = self.given(number, source), neuron - 1
        if isinstance(layer, Pool):
            self.require(block == MARKS)
            taps = layer.window.taps[output // layer.channels, output % layer.channels :]
            inside = np.setdiff1d(taps[:: layer.channels], len(given))
            self._mark(number, inside[given[inside] == given[inside].max()])
        else:
            self._take(number, np.array([output]), given, self.memory[target:], block)

    def _take(
        self,
        number: int,
        chosen: NDArray[np.intp],
        given: Activations,
        outputs: Activations,
        at: int,
    ) -> None:
        layer, blocks = self.net.layers[number], self.layout.blocks[number]
        assert not isinstance(layer, Pool)
        taps = layer.window.taps[chosen // layer.channels]
        products = np.append(given, 0)[taps] * layer.weights.T[chosen % layer.channels]
        above = products > self.phi.get(number, 0)
        if at == MARKS:
            self._mark(number, taps[above])
            return
        self.require(at + len(chosen) * blocks <= self.layout.all_blocks)
        rows = self.sums[at * BLOCK_SUMS :][: len(chosen) * blocks * BLOCK_SUMS]
        sums = rows.reshape(len(chosen), -1)[:, : taps.shape[1]]
        sums["value"], sums["input"] = products, taps
        sums["blank"] = ~above if number in self.phi else taps == len(given)
        sums["negative"] = (outputs[chosen, np.newaxis] < 0) & (number not in self.phi)

    def _mark(self, number: int, places: NDArray[np.integer]) -> None:
        self.marks[(self.layout.marks[number] + places) % len(self.marks)] = True

    def sort(self, block: int, length: int, into: int) -> None:
        end = block * BLOCK_SUMS + length
        self.require(length > 0 and end <= len(self.sums) and into < SORTED_LISTS)
        sums = self.sums[end - length : end].copy()
        sums["value"] *= -1 if sums["negative"][-1] else 1
        sums = sums[~sums["blank"]]
        self.lists[into] = sums[np.argsort(-sums["value"], kind="stable")]

    def acum(self, which: int, number: int, theta: int) -> None:
        self.require(which < SORTED_LISTS and theta <= WHOLE)
        values = self.lists[which]["value"]
        if len(values):
            reached = (values.cumsum() << THETA_BITS >= theta * values.sum()) | (values.sum() <= 0)
            self._mark(number, self.lists[which]["input"][: reached.argmax() + 1])

    def genmasks(self, number: int, word: int) -> None:
        count = self.net.layers[number].window.inputs
        self.require(word + path_words(count) <= self.tracing.words)
        self.path[word] = self.marks[self.layout.marks[number] :][:count].copy()

    def findneuron(self, number: int, after: int, _: int) -> int:
        """Neurons count from 1."""
        self.blocks_found, count = self.layout.blocks[number], self.net.layers[number].outputs
        later = self.marks[self.layout.marks[number + 1] :][after:count]
        if self.tracing.forward:
            return after + 1 if after < count else 0
        return after + 1 + int(later.argmax()) if later.any() else 0

    def findrf(self, neuron: int, block: int) -> int:
        return block + (neuron - 1) * self.blocks_found

    def rank(self, outputs: int) -> None:
        self.report(outputs)
        self.ranked = True
        self._mark(len(self.net.layers), np.ravel(self.reported[: self.net.outputs].argmax()))

    def cls(self, class_paths: int, path: int, place: int) -> None:
        """A bank has one set of class paths and one path, and the features follow the outputs."""
        self.require((class_paths, path, place) == (0, 0, self.net.outputs))
        self.require(self.ranked, Fault.NO_VERDICT)
        blank = {
            w: np.zeros(self.net.layers[n].window.inputs, bool)
            for n, w in self.layout.words.items()
        }
        self.path = {
            word: np.resize(self.path.get(word, mask), mask.shape) for word, mask in blank.items()
        }
        masks = [mask[np.newaxis] for mask in self.path.values()]
        self.reported[place:] = path_features(
            self.tracing, masks, self.reported[np.newaxis, :place]
        )
        raise Stop
