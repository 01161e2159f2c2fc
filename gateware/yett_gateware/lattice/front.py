"""Front ends: they take records, start turns, and wire a code to every lattice input.

Each has `codes[unit][axis]`, which holds a turn's codes at stage `latency`.
"""

from litex.soc.interconnect import stream
from migen import Array, Cat, If, Mux, Signal, bits_for

from yett_gateware.core import record_layout
from yett_gateware.image import WORD_BITS
from yett_gateware.lattice.layout import InputField, Setting
from yett_gateware.lattice.store import Store, Turn
from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import Pipelined, Value
from yett_models.codes import CODE_BITS
from yett_models.lattice.wiring import PORTS, REACH, reachable_ports


def _half(word: Value, upper: Value) -> Value:
    return Mux(upper, word[CODE_BITS:], word[:CODE_BITS])


class WordCounter(Pipelined):
    """`index` is the place in its record of the word on `sink`. It stops at `words`."""

    def __init__(self, sink: stream.Endpoint, features: int) -> None:
        self.words = (features + 1) // 2
        self.index = index = Signal(max=self.words + 1)
        self.sync += If(
            sink.valid & sink.ready,
            If(sink.last, index.eq(0)).Elif(index != self.words, index.eq(index + 1)),
        )


class RecordBuffer(Pipelined):
    """The folded core's front end. One record arrives, word by word, while the folds of the one
    before read its codes by column. Each input has its own copy, so any wiring is possible."""

    latency = 3

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        capacity = store.capacity
        self.counter = counter = WordCounter(sink, capacity.features)
        filling, reading = Signal(), Signal()
        full = Array(Signal(name="full") for _ in range(2))
        banks = Array(Signal(name="bank", reset_less=True) for _ in range(2))
        fold = turn.fold[0]
        last_fold = store.setting(Setting.LAST_FOLD, len(fold), turn.bank[0])
        self.comb += [
            sink.ready.eq(~full[filling]),
            turn.valid[0].eq(full[reading]),
            turn.bank[0].eq(banks[reading]),
            turn.final[0].eq(fold == last_fold),
        ]
        was_reading = self.register(reading)
        self.sync += [
            If(
                sink.valid & sink.ready & sink.last,
                full[filling].eq(1),
                banks[filling].eq(sink.bank),
                filling.eq(~filling),
            ),
            If(
                turn.valid[0],
                If(turn.final[0], fold.eq(0), reading.eq(~reading)).Else(fold.eq(fold + 1)),
            ),
            # A half is free once its final fold has read it, a stage later.
            If(turn.valid[1] & turn.final[1], full[was_reading].eq(0)),
        ]
        stored = self.wire(sink.valid & sink.ready & (counter.index != counter.words))

        def code(unit: int, axis: int) -> Signal:
            bits = bits_for(2 * counter.words)
            column = store.input_field(unit, axis, InputField.SOURCE, bits, stage=1)
            copy = DualPortMemory(WORD_BITS, 2 * counter.words)
            self.submodules += copy
            self.comb += [
                copy.write.we.eq(stored),
                copy.write.adr.eq(Cat(filling, counter.index)),
                copy.write.dat_w.eq(sink.data),
                copy.read.adr.eq(Cat(was_reading, column[1:])),
            ]
            return self.register(_half(copy.read.dat_r, self.register(column[0])), name="code")

        self.codes = [
            [code(unit, axis) for axis in range(capacity.rank)]
            for unit in range(capacity.parallelism)
        ]


class PortSwitch(Pipelined):
    """The unrolled core's front end: all ports in one beat, and a small multiplexer per input."""

    latency = 2

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        self.comb += [sink.ready.eq(1), turn.final[0].eq(1)]
        self.sync += [turn.valid[0].eq(sink.valid), turn.bank[0].eq(sink.bank)]
        ports = [
            self.delay(sink.data[port * CODE_BITS : (port + 1) * CODE_BITS], 2)
            for port in range(PORTS)
        ]

        def code(unit: int, axis: int) -> Signal:
            choice = store.input_field(unit, axis, InputField.SOURCE, bits_for(REACH - 1), stage=1)
            offered = Array(ports[port] for port in reachable_ports(unit, axis))
            return self.register(offered[choice], CODE_BITS, "code")

        self.codes = [
            [code(unit, axis) for axis in range(store.capacity.rank)]
            for unit in range(store.capacity.parallelism)
        ]


class PortGather(Pipelined):
    """Feeds a `PortSwitch` from a stream of words: each port keeps its column as it goes by."""

    latency = 1

    def __init__(self, sink: stream.Endpoint, store: Store) -> None:
        self.source = source = stream.Endpoint(record_layout(PORTS * CODE_BITS))
        self.counter = counter = WordCounter(sink, store.capacity.features)
        self.comb += sink.ready.eq(1)
        self.sync += [source.valid.eq(sink.valid & sink.last), source.bank.eq(sink.bank)]
        codes = [Signal(CODE_BITS, name="port", reset_less=True) for _ in range(PORTS)]
        for port, code in enumerate(codes):
            column = store.setting(Setting.FIRST_PORT + port, len(counter.index) + 1, sink.bank)
            passing = sink.valid & (counter.index == column[1:])
            self.sync += If(passing, code.eq(_half(sink.data, column[0])))
        self.comb += source.data.eq(Cat(codes))
