"""Building blocks of free-running pipelines.

LiteX's Verilog sizes an expression by its context, unlike Migen's simulator. Every intermediate
value therefore goes through `wire` or `register`, which give it a shape of its own.
"""

from collections.abc import Sequence

from litex.gen import LiteXModule
from migen import Signal, value_bits_sign
from migen.fhdl.structure import _Value as Value

__all__ = ["AdderTree", "DelayLine", "Pipelined", "Shape", "Value", "signed"]

Shape = int | tuple[int, bool]


def signed(bits: int) -> Shape:
    return bits, True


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

    def copy(self, value: Value, name: str = "copy") -> Signal:
        """A register that synthesis does not merge with its twins, so it can sit by its loads."""
        signal = self.register(value, name=name)
        signal.attr.add(("keep", "true"))
        return signal

    def delay(self, value: Value, cycles: int) -> Value:
        for _ in range(cycles):
            value = self.register(value, name="delayed")
        return value


class DelayLine(LiteXModule):
    """One value at every stage of a pipeline. It grows as later stages are asked for."""

    def __init__(self, value: Value, *, reset: bool = False) -> None:
        self._taps = [value]
        self._reset = reset

    def __getitem__(self, stage: int) -> Value:
        while len(self._taps) <= stage:
            tap = Signal(value_bits_sign(self._taps[0]), reset_less=not self._reset)
            self.sync += tap.eq(self._taps[-1])
            self._taps.append(tap)
        return self._taps[stage]


class AdderTree(Pipelined):
    """`total` is the sum of signed terms. Each level adds a bit, so it cannot overflow."""

    def __init__(self, terms: Sequence[Signal]) -> None:
        self.latency = 0
        while len(terms) > 1:
            shape = signed(max(map(len, terms)) + 1)
            pairs = [terms[i : i + 2] for i in range(0, len(terms), 2)]
            terms = [self.register(sum(pair[1:], pair[0]), shape, "partial") for pair in pairs]
            self.latency += 1
        self.total = terms[0]
