"""Building blocks of free-running pipelines.

LiteX's Verilog sizes an expression by its context, unlike Migen's simulator. Every intermediate
value therefore goes through `wire` or `register`, which give it a shape of its own.
"""

from collections.abc import Sequence
from functools import cache, reduce
from operator import or_
from typing import Any

from litex.gen import LiteXModule
from migen import Cat, If, ResetInserter, Signal, value_bits_sign
from migen.fhdl.structure import _Value as Value
from migen.fhdl.tools import list_targets

__all__ = [
    "AdderTree",
    "Broadcast",
    "DelayLine",
    "OwnReset",
    "Pipelined",
    "Shape",
    "Value",
    "parts",
    "signed",
    "times",
]

Shape = int | tuple[int, bool]


def signed(bits: int) -> Shape:
    return bits, True


def parts(value: Value, bits: int) -> list[Value]:
    """Slices of `bits` each, the lowest first."""
    return [value[low : low + bits] for low in range(0, len(value), bits)]


def times(value: Value, factor: int) -> Value:
    """By shifts and adds, since Yosys would spend a multiplier on a constant."""
    first, *rest = (Cat(*[0] * n, value) for n in range(factor.bit_length()) if factor >> n & 1)
    return sum(rest, first)


class Pipelined(LiteXModule):
    """A module whose outputs follow its inputs by `latency` cycles, and which never stalls."""

    latency: int

    def wire(self, value: Value, shape: Shape | None = None, name: str = "wire") -> Signal:
        signal = Signal(shape or value_bits_sign(value), name=name)
        self.comb += signal.eq(value)
        return signal

    def register(self, value: Value, shape: Shape | None = None, name: str = "stage") -> Signal:
        signal = Signal(shape or value_bits_sign(value), name=name, reset_less=True)
        self.sync += signal.eq(value)
        return signal

    def kept(self, value: Value, when: Value) -> Signal:
        """A register that changes only `when` it is told to."""
        signal = Signal(value_bits_sign(value), name="kept", reset_less=True)
        self.sync += If(when, signal.eq(value))
        return signal

    def copy(self, value: Value, name: str = "copy") -> Signal:
        """A register that synthesis does not merge with its twins, so it can sit by its loads."""
        signal = self.register(value, name=name)
        signal.attr.add(("keep", "true"))
        return signal

    def exceeds(self, a: Value, b: Value) -> Value:
        """`a > b` for signed values, in half the LUTs that Yosys spends on a comparison."""
        return self.wire(b - a, signed(max(len(a), len(b)) + 1), "difference")[-1]

    def gathered(self, values: Sequence[Value]) -> tuple[Value, int]:
        """The OR of values that lie far apart, and the cycles that it takes."""
        cycles = 0
        while len(values) > 1 or not cycles:
            groups = [values[n : n + 4] for n in range(0, len(values), 4)]
            values, cycles = [self.register(reduce(or_, each)) for each in groups], cycles + 1
        return values[0], cycles

    def delay(self, value: Value, cycles: int) -> Value:
        for _ in range(cycles):
            value = self.register(value, name="delayed")
        return value


class DelayLine(LiteXModule):
    """One value at every stage of a pipeline, from its own `stage` on. It grows as later stages
    are asked for."""

    def __init__(self, value: Value, *, reset: bool = False, stage: int = 0) -> None:
        self._taps = [value]
        self._reset, self.stage = reset, stage

    def __getitem__(self, stage: int) -> Value:
        stage -= self.stage
        assert stage >= 0, "the value is not known that early"
        while len(self._taps) <= stage:
            tap = Signal(value_bits_sign(self._taps[0]), reset_less=not self._reset)
            self.sync += tap.eq(self._taps[-1])
            self._taps.append(tap)
        return self._taps[stage]


class Broadcast(Pipelined):
    """`copies` of a value for units that lie all over the chip, through a relay for each few."""

    latency = 2
    _UNITS_PER_RELAY = 8

    def __init__(self, value: Value, units: int, *, apart: bool = False) -> None:
        relays = [self.copy(value, "relay") for _ in range(0, units, self._UNITS_PER_RELAY)]
        # Where one relay serves them all, the units share a copy, unless they lie far `apart`.
        own = self.copy if apart or len(relays) > 1 else cache(self.register)
        self.copies = [own(relays[unit // self._UNITS_PER_RELAY]) for unit in range(units)]


class OwnReset(ResetInserter):
    """Gives a module a `reset` in place of its clock domain's, which is slow to cross a chip."""

    def transform_fragment_insert(self, module: object, fragment: Any, resets: object) -> None:
        super().transform_fragment_insert(module, fragment, resets)
        for register in list_targets(fragment.sync["sys"]):
            register.reset_less = True


class AdderTree(Pipelined):
    """`total` sums terms, all signed or none. Each level adds a bit, so it cannot overflow."""

    def __init__(self, terms: Sequence[Signal]) -> None:
        self.latency = 0
        while len(terms) > 1:
            shape = max(map(len, terms)) + 1, terms[0].signed
            pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
            terms = [self.register(sum(pair[1:], pair[0]), shape, "partial") for pair in pairs]
            self.latency += 1
        self.total = terms[0]
