"""What becomes of the array's partial sums: they are thresholded into marks, or stored."""

from collections.abc import Sequence

from migen import C, Cat, If, Mux, Record, Signal, log2_int

from yett_gateware.decision import Peak
from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.column import Column
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.marks import Request, mark_address
from yett_gateware.neural.walker import Walker
from yett_gateware.pipeline import DelayLine, Pipelined, Value, signed
from yett_models.neural.integer import PRODUCT_BITS
from yett_models.neural.paths.memory import BLOCK_SUMS


class Partials(Pipelined):
    """Every multiplier thresholds its product at the array's full rate. To be stored, products go
    one in a step, and a column's adder tree then hands that one on.

    `marks` never waits. `memory` has the stored sums, with the sign of a neuron's output in its
    last. `retires` pulses when all of a job has arrived.
    """

    def __init__(
        self, layout: Layout, steps: Walker, columns: Sequence[Column], inside: DelayLine
    ) -> None:
        assert layout.paths
        self._layout, self._paths, self._steps, self.inside = layout, layout.paths, steps, inside
        first, phi = columns[0], steps.steady("phi")
        self._above = self._chosen([n.above(phi) for n in columns], first.products_stage + 1, True)
        totals = [column.tree.total[:PRODUCT_BITS] for column in columns]
        self._value = self._chosen(totals, first.summed)
        signs = self._chosen([column.activation[-1] for column in columns], first.done)
        self._mark()
        self.retires = steps.retires[self._store(signs) + 1]

    def _chosen(self, values: Sequence[Value], stage: int, or_all: bool = False) -> DelayLine:
        """The value of the job's column. An `infsp` that marks takes them all."""
        steps = self._steps
        column, job = steps.column[stage - 1], steps.of_job
        every = job("infsp")[stage - 1] & ~job("serial")[stage - 1] if or_all else C(0)
        own = [
            self.register(Mux(self.register(every | (column == n), 1), value, 0), len(value))
            for n, value in enumerate(values)
        ]
        value, cycles = self.gathered(own)
        line = DelayLine(value, stage=stage + 1 + cycles)
        self.submodules += line
        return line

    def _mark(self) -> None:
        """A pool's window comes twice: for its greatest, and for those that equal it."""
        steps, stage = self._steps, self._value.stage
        value = self.wire(self._value[stage], signed(PRODUCT_BITS), "value")
        self.peak = Peak(value, steps.first[stage], C(1))
        stage += Peak.latency
        greatest = self.kept(self.peak.greatest, steps.closes[stage])
        ties = self.register((self.delay(value, Peak.latency) == greatest) & self.inside[stage], 1)
        stage += 1
        self.marks = marks = Request(self._layout)
        bits = self.wire(Mux(steps.of_job("pool")[stage], ties, self._above[stage]), name="bits")
        address = mark_address(steps.steady("first_mark"), steps.tap[stage])
        self.sync += [
            marks.valid.eq(steps.marks[stage] & (bits != 0)),
            marks.bits.eq(bits),
            marks.address.eq(address),
        ]

    def _store(self, signs: DelayLine) -> int:
        steps, stage, absolute = self._steps, signs.stage, self._steps.steady("absolute")
        entry = Record(self._paths.stored_sum, name="entry", reset_less=True)
        depth = self._layout.capacity.partial_sums
        self.memory = memory = DualPortMemory(len(entry), depth, apart=True)
        place, between = Signal.like(memory.write.adr, reset_less=True), Signal(reset=1)
        start = Cat(*[0] * log2_int(BLOCK_SUMS), steps.steady("first_block"))
        last = self.wire(place | Mux(steps.closes[stage], BLOCK_SUMS - 1, 0), len(place), "last")
        self.sync += [
            If(steps.stores[stage], place.eq(last + 1)).Elif(between, place.eq(start)),
            If(steps.stores[stage], between.eq(0)),
            If(steps.finishes[stage], between.eq(1)),
            entry.value.eq(self._value[stage]),
            entry.input.eq(steps.tap[stage]),
            entry.blank.eq(Mux(absolute, self._above[stage] == 0, ~self.inside[stage])),
            entry.negative.eq(signs[stage] & ~absolute),
        ]
        self.comb += [
            memory.write.we.eq(steps.stores[stage + 1]),
            memory.write.adr.eq(self.register(place)),
            memory.write.dat_w.eq(entry.raw_bits()),
        ]
        return stage + 1
