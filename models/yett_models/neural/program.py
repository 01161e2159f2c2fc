"""Writing the program that runs a net, and following any program as the sequencer does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError
from yett_models.neural.instructions import (
    OPCODE,
    OPERANDS,
    REGISTER_BITS,
    REGISTERS,
    Opcode,
    assemble,
)
from yett_models.neural.integer import IntegerNet
from yett_models.neural.layers import Layer
from yett_models.verdicts import Fault

# Instructions that one run may carry out.
MAX_EXECUTED = 16384


class Pass(NamedTuple):
    """One `inf`."""

    layer: int
    source: int
    target: int


class Trace(NamedTuple):
    """What a program did. It ended at the instruction `stop`, with a `fault` or with the verdict
    of the activations at `outputs`."""

    passes: list[Pass]
    executed: int
    stop: int
    fault: Fault | None = None
    outputs: int = 0


def compile_layers(inputs: int, layers: Sequence[Layer]) -> NDArray[np.uint32]:
    """Each layer in turn, with its outputs after those of the one before."""
    lines, source, target, address = [], "r0", "r1", inputs
    for number, layer in enumerate(layers):
        lines += [f"mov r2, {number}"] * (number > 0)
        lines += [f"mov {target}, {address}", f"inf {source}, r2, {target}"]
        source, target, address = target, source, address + layer.outputs
    return assemble("\n".join([*lines, f"argmax {source}"]))


class Stop(Exception):
    """Ends a run, with a fault or with none."""

    def __init__(self, fault: Fault | None = None) -> None:
        self.fault = fault


class Machine:
    """Runs a program, with a method for each instruction. That takes its operands' values.

    Every register starts at zero. No record changes the course of a plain program, so this one has
    no activations, and only notes its passes.
    """

    def __init__(self, net: IntegerNet) -> None:
        self.net, self.most_executed = net, MAX_EXECUTED
        self.registers, self.place, self.outputs = [0] * REGISTERS, 0, 0
        self.passes: list[Pass] = []

    def run(self) -> Trace:
        program, executed, stop = self.net.program.tolist(), 0, 0
        try:
            while executed < self.most_executed:
                executed, stop = executed + 1, self.place
                self.require(stop < len(program), Fault.NO_VERDICT)
                self.place += 1
                self._execute(program[stop])
            raise Stop(Fault.TOO_LONG)
        except Stop as end:
            return Trace(self.passes, executed, stop, end.fault, self.outputs)

    def _execute(self, word: int) -> None:
        self.require(OPCODE.of(word) in OPERANDS, Fault.NO_SUCH_INSTRUCTION)
        opcode = Opcode(OPCODE.of(word))
        operands, name = OPERANDS[opcode], opcode.name.lower()
        self.require(hasattr(self, name), Fault.NO_SUCH_INSTRUCTION)
        if operands.layer:
            number = self.registers[operands.layer.of(word)]
            self.require(number < len(self.net.layers), Fault.NO_SUCH_LAYER)
        values = (self.registers[f.of(word)] if f.prefix else f.of(word) for f in operands.fields)
        result = getattr(self, name)(*values)
        if operands.result:
            self.registers[operands.result.of(word)] = result % (1 << REGISTER_BITS)

    def require(self, condition: bool, fault: Fault = Fault.BAD_ADDRESS) -> None:
        if not condition:
            raise Stop(fault)

    def require_readable(self, address: int, count: int) -> None:
        net = self.net
        self.require(address + count <= (net.inputs if address < net.inputs else net.activations))

    def inf(self, source: int, number: int, target: int) -> None:
        layer = self.net.layers[number]
        self.require_readable(source, layer.window.inputs)
        self.require(self.net.inputs <= target <= self.net.activations - layer.outputs)
        self.passes.append(Pass(number, source, target))

    def mov(self, _: int, number: int) -> int:
        return number

    def dec(self, value: int) -> int:
        return value - 1

    def jne(self, a: int, b: int, place: int) -> None:
        self.place = self.place if a == b else place

    def argmax(self, outputs: int) -> None:
        self.require_readable(outputs, self.net.outputs)
        self.outputs = outputs
        raise Stop


def follow(net: IntegerNet) -> Trace:
    """For a net whose paths are not extracted."""
    return Machine(net).run()


def check_program(net: IntegerNet) -> None:
    """Refuse one that faults, or whose verdict would depend on what a core's memory held."""
    trace = follow(net)
    if trace.fault:
        raise ModelError(f"its program stops at instruction {trace.stop} with {trace.fault}")
    written = np.arange(net.activations) < net.inputs

    def require_written(reader: str, address: int, count: int) -> None:
        if not written[address : address + count].all():
            raise ModelError(f"in its program, {reader} reads what nothing wrote, at {address}")

    for number, source, target in trace.passes:
        layer = net.layers[number]
        require_written(f"layer {number}", source, layer.window.inputs)
        if source < target + layer.outputs and target < source + layer.window.inputs:
            raise ModelError(f"in its program, layer {number} writes over its own inputs")
        written[target : target + layer.outputs] = True
    require_written("argmax", trace.outputs, net.outputs)
