"""Front ends: they take records, start turns, and wire a code to every lattice input.

Each has `codes[lane][unit][axis]`, which holds a turn's codes at stage `latency`.
"""

from functools import cache

from litex.soc.interconnect import stream
from migen import Array, Cat, If, Mux, Signal, bits_for, log2_int

from yett_gateware.core import record_layout
from yett_gateware.lattice.layout import InputField, Setting
from yett_gateware.lattice.store import Store, Turn, UnitStore
from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import Pipelined, Value
from yett_models.codes import CODE_BITS
from yett_models.lattice.wiring import PORTS, reachable_ports


def _codes(beat: Value) -> list[Value]:
    return [beat[low : low + CODE_BITS] for low in range(0, len(beat), CODE_BITS)]


class BeatCounter(Pipelined):
    """`index` is the place in its record of the beat on `sink`. It stops at `beats`.

    A column has `column_bits`: its beat, above `place_bits` for its place in that beat.
    """

    def __init__(self, sink: stream.Endpoint, features: int) -> None:
        per_beat = len(sink.data) // CODE_BITS
        self.beats = -(-features // per_beat)
        self.index = index = Signal(max=self.beats + 1)
        self.place_bits = log2_int(per_beat)
        self.column_bits = self.place_bits + bits_for(self.beats)
        self.sync += If(
            sink.valid & sink.ready,
            If(sink.last, index.eq(0)).Elif(index != self.beats, index.eq(index + 1)),
        )


class RecordBuffer(Pipelined):
    """The folded core's front end. One record arrives, beat by beat, while the folds of the one
    before read its codes by column. Each input has its own copy, so any wiring is possible."""

    latency = 5

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        capacity = store.capacity
        self.counter = counter = BeatCounter(sink, capacity.features)
        filling, reading = Signal(), Signal()
        full = Array(Signal(name="full") for _ in range(2))
        banks = Array(Signal(name="bank", reset_less=True) for _ in range(2))
        last_folds = Array(
            store.setting(Setting.LAST_FOLD, len(turn.fold[0]), bank) for bank in banks
        )
        fold = Signal.like(turn.fold[0])
        final = self.wire(fold == last_folds[reading], 1, "final")
        self.comb += sink.ready.eq(~full[filling])
        self.sync += [
            turn.valid[0].eq(full[reading]),
            turn.bank[0].eq(banks[reading]),
            turn.final[0].eq(final),
            turn.fold[0].eq(fold),
            If(
                sink.valid & sink.ready & sink.last,
                full[filling].eq(1),
                banks[filling].eq(sink.bank),
                filling.eq(~filling),
            ),
            If(
                full[reading],
                If(final, fold.eq(0), full[reading].eq(0), reading.eq(~reading)).Else(
                    fold.eq(fold + 1)
                ),
            ),
        ]
        # Writes reach the copies as late as reads do, so a half is free once its last turn starts.
        stored = sink.valid & sink.ready & (counter.index != counter.beats)
        stored, place, beat, half = (
            self.delay(self.wire(each), 2)
            for each in (stored, Cat(filling, counter.index), sink.data, reading)
        )

        def codes(unit: UnitStore) -> list[Signal]:
            writing, written, read = map(self.copy, (stored, place, half))
            data = self.copy(beat)
            found = []
            for axis in range(capacity.rank):
                column = unit.input_field(axis, InputField.SOURCE, counter.column_bits, stage=2)
                copy = DualPortMemory(len(beat), 2 * counter.beats, apart=True)
                self.submodules += copy
                self.comb += [
                    copy.write.we.eq(writing),
                    copy.write.adr.eq(written),
                    copy.write.dat_w.eq(data),
                    copy.read.adr.eq(Cat(read, column[counter.place_bits :])),
                ]
                found.append(self._choose(_codes(copy.read.dat_r), column[: counter.place_bits]))
            return found

        self.codes = [[codes(unit) for unit in store.units]]

    def _choose(self, codes: list[Value], place: Value) -> Signal:
        """In two stages, of which the first is short, since block RAM's output is slow."""
        place = self.register(place, name="place")
        halved = [
            self.register(Mux(place[0], odd, even), CODE_BITS, "halved")
            for even, odd in zip(codes[::2], codes[1::2], strict=True)
        ]
        rest = self.register(place >> 1, name="place")
        return self.register(Array(halved)[rest], CODE_BITS, "code")


class PortSwitch(Pipelined):
    """The unrolled core's front end: all ports in one beat, and a small multiplexer per input."""

    latency = 3
    _FEW_PORTS = 2

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        self.comb += [sink.ready.eq(1), turn.final[0].eq(1)]
        self.sync += [turn.valid[0].eq(sink.valid), turn.bank[0].eq(sink.bank)]
        reach = store.capacity.reach
        ports = [self.delay(self.wire(code), 2) for code in _codes(sink.data)]
        # A port's inputs lie all over the chip. Where they are few, each gets a register halfway.
        onward = self.copy if reach <= self._FEW_PORTS else cache(self.register)

        def code(lane: int, unit: int, axis: int) -> Signal:
            field = store.units[unit].input_field
            choice = field(axis, InputField.SOURCE, bits_for(reach - 1), stage=2)
            offered = Array(
                onward(ports[lane * PORTS + port]) for port in reachable_ports(unit, axis, reach)
            )
            return self.register(offered[choice], CODE_BITS, "code")

        self.codes = [
            [
                [code(lane, unit, axis) for axis in range(store.capacity.rank)]
                for unit in range(store.capacity.parallelism)
            ]
            for lane in range(len(ports) // PORTS)
        ]


class PortGather(Pipelined):
    """Feeds a `PortSwitch` from a stream of beats: each port keeps its column as it goes by."""

    latency = 1

    def __init__(self, sink: stream.Endpoint, store: Store) -> None:
        self.source = source = stream.Endpoint(record_layout(PORTS * CODE_BITS))
        self.counter = counter = BeatCounter(sink, store.capacity.features)
        self.comb += sink.ready.eq(1)
        self.sync += [source.valid.eq(sink.valid & sink.last), source.bank.eq(sink.bank)]
        codes = [Signal(CODE_BITS, name="port", reset_less=True) for _ in range(PORTS)]
        for port, code in enumerate(codes):
            column = store.setting(Setting.FIRST_PORT + port, counter.column_bits, sink.bank)
            passing = sink.valid & (counter.index == column[counter.place_bits :])
            place = self.wire(column[: counter.place_bits], name="place")
            self.sync += If(passing, code.eq(Array(_codes(sink.data))[place]))
        self.comb += source.data.eq(Cat(codes))
