"""Writing the program that runs a net, and following any program as the sequencer does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError
from yett_models.neural.instructions import (
    NUMBER,
    OPCODE,
    PLACE,
    REGISTER_BITS,
    REGISTERS,
    A,
    B,
    C,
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
    """What a program does, which no record changes. It ends at the instruction `stop`, with a
    `fault` or with the verdict of the activations at `outputs`."""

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


def follow(net: IntegerNet) -> Trace:
    """Every register starts at zero."""
    program, registers, place = net.program.tolist(), [0] * REGISTERS, 0
    passes: list[Pass] = []

    def readable(address: int, count: int) -> bool:
        return address + count <= (net.inputs if address < net.inputs else net.activations)

    for executed in range(1, MAX_EXECUTED + 1):
        trace = Trace(passes, executed, place)
        if place >= len(program):
            return trace._replace(fault=Fault.NO_VERDICT)
        word, place = program[place], place + 1
        a, b, c = (registers[field.of(word)] for field in (A, B, C))
        match OPCODE.of(word):
            case Opcode.INF:
                if b >= len(net.layers):
                    return trace._replace(fault=Fault.NO_SUCH_LAYER)
                layer = net.layers[b]
                writable = net.inputs <= c <= net.activations - layer.outputs
                if not (readable(a, layer.window.inputs) and writable):
                    return trace._replace(fault=Fault.BAD_ADDRESS)
                passes.append(Pass(b, a, c))
            case Opcode.MOV:
                registers[A.of(word)] = NUMBER.of(word)
            case Opcode.DEC:
                registers[A.of(word)] = (a - 1) % (1 << REGISTER_BITS)
            case Opcode.JNE:
                place = place if a == b else PLACE.of(word)
            case Opcode.ARGMAX:
                fault = None if readable(a, net.outputs) else Fault.BAD_ADDRESS
                return trace._replace(fault=fault, outputs=a)
            case _:
                return trace._replace(fault=Fault.NO_SUCH_INSTRUCTION)
    return trace._replace(fault=Fault.TOO_LONG)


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
