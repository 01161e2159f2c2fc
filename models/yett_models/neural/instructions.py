"""The instruction set, in one table. The assembler, the simulator and the gateware derive from it.

It is Ptolemy's: a word has an opcode in its top four bits, and then its operands. Opcodes 1 to 8
are that set's path extraction, which this engine lacks.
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
A, B, C = (Field(low, 4, "r") for low in (16, 12, 8))
NUMBER = Field(0, REGISTER_BITS)
PLACE = Field(0, 12)


class Opcode(IntEnum):
    INF = 0
    MOV = 9
    DEC = 10
    JNE = 11
    ARGMAX = 12


OPERANDS = {
    Opcode.INF: (A, B, C),  # run layer B on the activations at A, and write its outputs at C
    Opcode.MOV: (A, NUMBER),
    Opcode.DEC: (A,),
    Opcode.JNE: (A, B, PLACE),  # go on at PLACE if the registers differ
    Opcode.ARGMAX: (A,),  # give the verdict of the outputs at A, and stop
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
        operands = (f"{field.prefix}{field.of(word)}" for field in OPERANDS[opcode])
        lines.append(f"{opcode.name.lower()} {', '.join(operands)}")
    return lines


def _encode(name: str, operands: list[str], labels: dict[str, int]) -> int:
    if name.upper() not in Opcode.__members__:
        known = ", ".join(Opcode.__members__).lower()
        raise ModelError(f"there is no instruction {name!r}; there are {known}")
    opcode = Opcode[name.upper()]
    if len(operands) != len(OPERANDS[opcode]):
        raise ModelError(f"{name} takes {len(OPERANDS[opcode])} operands, not {len(operands)}")
    word = opcode << OPCODE.low
    for field, operand in zip(OPERANDS[opcode], operands, strict=True):
        spelt = str(labels.get(operand, operand)) if field == PLACE else operand
        digits, most = re.fullmatch(field.prefix + "([0-9]{1,9})", spelt), (1 << field.bits) - 1
        if not digits or int(digits[1]) > most:
            wanted = f"{field.prefix}0 to {field.prefix}{most}" + " or a label" * (field == PLACE)
            raise ModelError(f"{operand!r} must be {wanted}")
        word |= int(digits[1]) << field.low
    return word
