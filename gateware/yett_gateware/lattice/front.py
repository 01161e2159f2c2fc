"""Front ends: they take records, start turns, and wire a code to every lattice input.

Each has `codes[lane][unit][axis]`, which holds a turn's codes at stage `latency`.
"""

from functools import cache, partial

from litex.soc.interconnect import stream
from migen import Array, Cat, If, Signal, bits_for

from yett_gateware.core import record_layout
from yett_gateware.lattice.layout import InputField, Setting
from yett_gateware.lattice.store import Store
from yett_gateware.pipeline import Pipelined, parts
from yett_gateware.records import BeatCounter, RecordBuffer, Turn
from yett_models.codes import CODE_BITS
from yett_models.lattice.wiring import PORTS, reachable_ports


class AnyWiring(Pipelined):
    """The folded core's front end: every input reads any column of a buffered record."""

    latency = RecordBuffer.latency

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        last_fold = partial(store.setting, Setting.LAST_FOLD, len(turn.fold[0]))
        self.buffer = buffer = RecordBuffer(sink, store.capacity.features, turn, last_fold)
        source = InputField.SOURCE, buffer.counter.column_bits, buffer.COLUMN_STAGE
        axes = range(store.capacity.rank)
        self.codes = [
            [
                buffer.read([unit.input_field(axis, *source) for axis in axes])
                for unit in store.units
            ]
        ]


class PortSwitch(Pipelined):
    """The unrolled core's front end: all ports in one beat, and a small multiplexer per input."""

    latency = 3
    _FEW_PORTS = 2

    def __init__(self, sink: stream.Endpoint, store: Store, turn: Turn) -> None:
        self.comb += [sink.ready.eq(1), turn.final[0].eq(1)]
        self.sync += [turn.valid[0].eq(sink.valid), turn.bank[0].eq(sink.bank)]
        reach = store.capacity.reach
        ports = [self.delay(self.wire(code), 2) for code in parts(sink.data, CODE_BITS)]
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
            self.sync += If(passing, code.eq(Array(parts(sink.data, CODE_BITS))[place]))
        self.comb += source.data.eq(Cat(codes))
