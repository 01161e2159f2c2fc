"""The activations' memory, which reads and writes a run of neighbours at any address."""

from collections.abc import Sequence

from migen import C, Cat, Mux, Signal, log2_int

from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import Pipelined, Value, parts
from yett_models.neural.integer import ACTIVATION_BITS


class Rotator(Pipelined):
    """`turned[n]` is `values[n + by]`, round the end. `by` comes a cycle before the values.

    Its wiring is dense, so it turns a few bits at a time, and by one bit of `by` in each
    stage. Those slices share nothing, and the placer can part them.
    """

    _SLICE_BITS = 4

    def __init__(self, values: Sequence[Value], by: Value) -> None:
        self.latency = len(by)
        turns = [self.delay(bit, stage) for stage, bit in enumerate(by)]
        slices = zip(*(parts(each, self._SLICE_BITS) for each in values), strict=True)
        turned = zip(*(self._turn(list(each), turns) for each in slices), strict=True)
        self.turned = [self.wire(Cat(*each), name="turned") for each in turned]

    def _turn(self, values: list[Value], turns: Sequence[Value]) -> list[Value]:
        for stage, turn in enumerate(map(self.copy, turns)):
            pairs = zip(values, values[1 << stage :] + values[: 1 << stage], strict=True)
            values = [self.register(Mux(turn, ahead, own), len(own)) for own, ahead in pairs]
        return values


class Thermometer(Pipelined):
    """`below[n]` is whether `n` is less than a signed `level`, for a power of two of `lanes`."""

    latency = 2

    def __init__(self, level: Value, lanes: int) -> None:
        bits = log2_int(lanes)
        low, empty = self.register(level[:bits]), self.register(level[-1])
        full = self.register(level[bits:] != 0, 1, "full")
        reached = [*(full | (low > n) for n in range(lanes - 1)), full]
        self.below = [self.register(~empty & each, 1, "below") for each in reached]


class Lanes(Pipelined):
    """Activation `n` lies in lane `n % lanes`, so any run of `lanes` has one in each."""

    def __init__(self, lanes: int, activations: int) -> None:
        depth = -(-activations // lanes)
        self.memories = [DualPortMemory(ACTIVATION_BITS, depth, apart=True) for _ in range(lanes)]
        self.submodules += self.memories
        self._bits = log2_int(lanes)

    def write(self, address: Value, values: Sequence[Value], enables: Sequence[Value]) -> int:
        """Gives the cycles until the memories' ports have them."""
        lanes = len(self.memories)
        # Lanes that are not written repeat the values, which synthesis then need not turn.
        tagged = [
            self.register(Cat(values[n % len(values)], enables[n] if n < len(values) else C(0)))
            for n in range(lanes)
        ]
        rotator = Rotator(tagged, self.wire(-address[: self._bits], self._bits, "by"))
        self.submodules += rotator
        rows = map(self.register, self.rows(self.delay(address, rotator.latency - 1)))
        for memory, row, value in zip(self.memories, rows, rotator.turned, strict=True):
            self.comb += (
                Cat(memory.write.dat_w, memory.write.we).eq(value),
                memory.write.adr.eq(row),
            )
        return 1 + rotator.latency

    def rows(self, address: Value) -> list[Signal]:
        """A cycle later, where each lane has its part of the run at `address`."""
        ahead = (self.wire(address + n) for n in reversed(range(len(self.memories))))
        return [self.register(each[self._bits :], name="row") for each in ahead]

    def read(self, rows: Sequence[Value]) -> list[Signal]:
        """Four cycles later, in the order of the lanes. Two are for the way there and back."""
        for memory, row in zip(self.memories, rows, strict=True):
            self.comb += memory.read.adr.eq(self.copy(row[: len(memory.read.adr)]))
        return [self.delay(memory.read.dat_r, 2) for memory in self.memories]


class Activations(Pipelined):
    """The scalers write `inputs` while the array writes `outputs`, so each is a memory apart.

    `run` has the activations from `address` on, of either, `latency` cycles later.
    """

    # From an address to the memories' ports.
    ADDRESS_CYCLES = 2

    def __init__(
        self, lanes: int, inputs: int, outputs: int, address: Value, from_inputs: Value
    ) -> None:
        self.inputs, self.outputs = Lanes(lanes, inputs), Lanes(lanes, outputs)
        rows, first = self.outputs.rows(address), self.delay(from_inputs, 4)
        pairs = zip(self.inputs.read(rows), self.outputs.read(rows), strict=True)
        chosen = [
            self.register(Mux(self.copy(first), *pair), ACTIVATION_BITS, "chosen") for pair in pairs
        ]
        self.rotator = Rotator(chosen, self.delay(address[: log2_int(lanes)], 5))
        self.run, self.latency = self.rotator.turned, 6 + self.rotator.latency
