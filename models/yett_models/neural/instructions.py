"""The instruction set, in one table. The assembler, the simulator and the gateware derive from it.

It is Ptolemy's: a word has an opcode in its top four bits, and then its operands. A layer's number
stands for the addresses of its weights and its marks.
"""

import re
from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError

INSTRUCTION_BITS = 24
OPCODE_BITS = 4
REGISTER_BITS = 16
REGISTERS = 16
MAX_INSTRUCTIONS = 4096


class Field(NamedTuple):
    low: int
    bits: int
    prefix: str = ""

    def of(self, word: int) -> int:
        return word >> self.low & (1 << self.bits) - 1


OPCODE = Field(INSTRUCTION_BITS - OPCODE_BITS, OPCODE_BITS)
A, B, C, D = (Field(low, 4, "r") for low in (16, 12, 8, 4))
NUMBER = Field(0, REGISTER_BITS)
PLACE = Field(0, 12)


class Opcode(IntEnum):
    INF = 0
    INFSP = 1
    CSPS = 2
    SORT = 3
    ACUM = 4
    GENMASKS = 5
    FINDNEURON = 6
    FINDRF = 7
    CLS = 8
    MOV = 9
    DEC = 10
    JNE = 11
    ARGMAX = 12
    RANK = 13


class Operands(NamedTuple):
    """`layer` is the field that names one, and `result` that of the register which is written.
    Only a net whose paths are extracted has those that are not `plain`."""

    fields: tuple[Field, ...]
    layer: Field | None = None
    result: Field | None = None
    plain: bool = False


OPERANDS = {
    # Run layer B on the activations at A, and write its outputs at C.
    Opcode.INF: Operands((A, B, C), layer=B, plain=True),
    # The same, and store its partial sums at D, or threshold them.
    Opcode.INFSP: Operands((A, B, C, D), layer=B),
    # Recompute those of neuron A of layer B, and store them at C, or threshold them.
    Opcode.CSPS: Operands((A, B, C), layer=B),
    # Sort the B partial sums at A into list C.
    Opcode.SORT: Operands((A, B, C)),
    # Mark the inputs of layer B whose partial sums in list A add up to the share C of them all.
    Opcode.ACUM: Operands((A, B, C), layer=B),
    # Put the marks of layer A's inputs into the path, from word B on.
    Opcode.GENMASKS: Operands((A, B), layer=A),
    # Set C to the next important neuron of layer A after B, or to 0.
    Opcode.FINDNEURON: Operands((A, B, C), layer=A, result=C),
    # Move B from where that layer's partial sums are stored to those of its neuron A.
    Opcode.FINDRF: Operands((A, B), result=B),
    # Compare the class paths at A with the path at B, put that in the verdict at C, and stop.
    Opcode.CLS: Operands((A, B, C)),
    Opcode.MOV: Operands((A, NUMBER), result=A, plain=True),
    Opcode.DEC: Operands((A,), result=A, plain=True),
    # Go on at PLACE if the registers differ.
    Opcode.JNE: Operands((A, B, PLACE), plain=True),
    # Give the verdict of the outputs at A, and stop.
    Opcode.ARGMAX: Operands((A,), plain=True),
    # Find the two greatest of the outputs at A, and mark the first.
    Opcode.RANK: Operands((A,)),
}


def assemble(text: str) -> NDArray[np.uint32]:
    """An instruction to a line. `name:` marks a place to jump to, and `;` starts a comment."""
    labels: dict[str, int] = {}
    lines: list[tuple[int, list[str]]] = []
    for number, line in enumerate(text.lower().splitlines(), 1):
        *marks, rest = line.partition(";")[0].split(":")
        for mark in map(str.strip, marks):
            if labels.setdefault(mark, len(lines)) != len(lines):
                raise ModelError(f"line {number} of the program repeats the label {mark!r}")
        if words := re.findall(r"[^\s,]+", rest):
            lines.append((number, words))
    program = []
    for number, words in lines:
        try:
            program.append(_encode(words[0], words[1:], labels))
        except ModelError as error:
            raise ModelError(f"line {number} of the program: {error}") from error
    return np.array(program, np.uint32)


def disassemble(program: Iterable[int]) -> list[str]:
    lines = []
    for word in map(int, program):
        if OPCODE.of(word) not in OPERANDS:
            lines.append(f"; {word:06x} is no instruction")
            continue
        opcode = Opcode(OPCODE.of(word))
        operands = (f"{field.prefix}{field.of(word)}" for field in OPERANDS[opcode].fields)
        lines.append(f"{opcode.name.lower()} {', '.join(operands)}")
    return lines


def _encode(name: str, operands: list[str], labels: dict[str, int]) -> int:
    if name.upper() not in Opcode.__members__:
        known = ", ".join(Opcode.__members__).lower()
        raise ModelError(f"there is no instruction {name!r}; there are {known}")
    opcode = Opcode[name.upper()]
    fields = OPERANDS[opcode].fields
    if len(operands) != len(fields):
        raise ModelError(f"{name} takes {len(fields)} operands, not {len(operands)}")
    word = opcode << OPCODE.low
    for field, operand in zip(fields, operands, strict=True):
        spelt = str(labels.get(operand, operand)) if field == PLACE else operand
        digits, most = re.fullmatch(field.prefix + "([0-9]{1,9})", spelt), (1 << field.bits) - 1
        if not digits or int(digits[1]) > most:
            wanted = f"{field.prefix}0 to {field.prefix}{most}" + " or a label" * (field == PLACE)
            raise ModelError(f"{operand!r} must be {wanted}")
        word |= int(digits[1]) << field.low
    return word
