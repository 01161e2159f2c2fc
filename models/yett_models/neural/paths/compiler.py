"""From a net's tracing to the program that infers, extracts the path and compares it."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from yett_models.neural.instructions import assemble
from yett_models.neural.integer import IntegerNet
from yett_models.neural.paths.memory import MARKS, PathMemory
from yett_models.neural.paths.tracing import WHOLE, Tracing
from yett_models.neural.program import compile_layers

# The registers. `r0` stays zero.
_ZERO, _ONE, _NEURON, _LAYER, _LENGTH, _THETA, _WORD, _RUNNING = (f"r{n}" for n in range(8))
_ACTIVATIONS, _SUMS, _KEPT = ("r8", "r9"), ("r10", "r11"), "r12"
_LISTS = _ZERO, _ONE


def traced(net: IntegerNet, tracing: Tracing | None) -> IntegerNet:
    """With the program that goes with it."""
    net = replace(net, tracing=tracing)
    program = compile_paths(net) if tracing else compile_layers(net.inputs, net.layers)
    return replace(net, program=program)


def compile_paths(net: IntegerNet) -> NDArray[np.uint32]:
    return assemble("\n".join(_Compiler(net).lines))


class _Compiler:
    def __init__(self, net: IntegerNet) -> None:
        assert net.tracing
        self._net, self._tracing, self._memory = net, net.tracing, PathMemory(net)
        self._rules = {rule.layer: rule for rule in net.tracing.rules}
        self.lines: list[str] = []
        # What registers are known to hold, which spares a `mov`. Loops set none that is read here.
        self._known: dict[str, int | None] = {}
        count = len(net.layers)
        # Extraction starts once its layer is done, so the next can be under way by then.
        ahead = self._tracing.optimisations.layer_pipelining
        for number in range(count + 1):
            if number < count:
                self._infer(number)
            else:
                self._emit("rank", self._set(_ACTIVATIONS[count % 2], net.addresses[count]))
            if self._tracing.forward and number - ahead in self._rules:
                self._extract(number - ahead)
        if not self._tracing.forward:
            for number in reversed(range(min(self._rules), count)):
                self._extract(number)
        self._emit("cls", _ZERO, _ZERO, self._set(_KEPT, net.outputs))

    def _emit(self, name: str, *operands: object) -> None:
        self.lines.append(f"{name} {', '.join(map(str, operands))}")

    def _set(self, register: str, value: int) -> str:
        if self._known.get(register, 0) != value:
            self._emit("mov", register, value)
        self._known[register] = value
        return register

    def _infer(self, number: int) -> None:
        source, target = (
            self._set(_ACTIVATIONS[n % 2], self._net.addresses[n]) for n in (number, number + 1)
        )
        operands = source, self._set(_RUNNING, number), target
        if number in self._memory.stored:
            self._emit("infsp", *operands, self._set(_KEPT, self._memory.stored[number]))
        elif self._marked_at_once(number):
            self._emit("infsp", *operands, self._set(_KEPT, MARKS))
        else:
            self._emit("inf", *operands)

    def _marked_at_once(self, number: int) -> bool:
        return self._tracing.forward and number in self._rules and self._rules[number].absolute

    def _extract(self, number: int) -> None:
        self._set(_LAYER, number)
        if number in self._memory.sorted:
            self._sort_each(number)
        elif not self._marked_at_once(number):
            self._set(_KEPT, MARKS)
            self._for_each(number, f"csps {_NEURON}, {_LAYER}, {_KEPT}")
        if number in self._rules:
            self._emit("genmasks", _LAYER, self._set(_WORD, self._memory.words[number]))

    def _for_each(self, number: int, *body: str) -> None:
        """A loop over the layer's important neurons."""
        self._set(_ONE, 1)
        self.lines += [
            *self._next(_ZERO, f"loop{number}", f"end{number}"),
            *body,
            f"findneuron {_LAYER}, {_NEURON}, {_NEURON}",
            f"jne {_NEURON}, {_ZERO}, loop{number}",
            f"end{number}:",
        ]

    def _next(self, after: str, found: str, otherwise: str) -> list[str]:
        return [
            f"findneuron {_LAYER}, {after}, {_NEURON}",
            f"jne {_NEURON}, {_ZERO}, {found}",
            _jump(otherwise),
            f"{found}:",
        ]

    def _sort_each(self, number: int) -> None:
        rule, memory = self._rules[number], self._memory
        self._set(_LENGTH, self._net.layers[number].window.fan_in)
        # Only the partial sums above φ are stored, and all of them are wanted.
        self._set(_THETA, WHOLE if rule.absolute else rule.threshold)
        if number not in memory.stored:
            for half, register in enumerate(_SUMS):
                self._set(register, half * memory.longest)

        def sort(half: int) -> list[str]:
            sums = _SUMS[half]
            fetch = [f"csps {_NEURON}, {_LAYER}, {sums}"]
            if number in memory.stored:
                fetch = [f"mov {sums}, {memory.stored[number]}", f"findrf {_NEURON}, {sums}"]
            return [*fetch, f"sort {sums}, {_LENGTH}, {_LISTS[half]}"]

        even, odd = (f"acum {each}, {_LAYER}, {_THETA}" for each in _LISTS)
        if not self._tracing.optimisations.neuron_pipelining:
            self._for_each(number, *sort(0), even)
            return
        self._set(_ONE, 1)
        # Two neurons take turns, so each is fetched and sorted while the one before is finished.
        self.lines += [
            *self._next(_ZERO, f"first{number}", f"end{number}"),
            *sort(0),
            f"loop{number}:",
            *self._next(_NEURON, f"odd{number}", f"last_even{number}"),
            *(*sort(1), even),
            *self._next(_NEURON, f"even{number}", f"last_odd{number}"),
            *(*sort(0), odd, _jump(f"loop{number}")),
            *(f"last_odd{number}:", odd, _jump(f"end{number}")),
            *(f"last_even{number}:", even, f"end{number}:"),
        ]


def _jump(label: str) -> str:
    return f"jne {_ZERO}, {_ONE}, {label}"
