"""Collecting a record's sums from the units, and choosing its class."""

from collections.abc import Sequence

from litex.soc.interconnect import stream
from migen import Cat, If, Mux, Signal, log2_int

from yett_gateware.core import first_word
from yett_gateware.forest.layout import Layout
from yett_gateware.forest.sums import Drain
from yett_gateware.image import WORD_BITS
from yett_gateware.pipeline import DelayLine, OwnReset, Pipelined, Value, signed
from yett_gateware.store import Store
from yett_models.forest.integer import MAX_SUM, SUM_BITS
from yett_models.verdicts import SCORE_BITS


@OwnReset()
class Collector(Pipelined):
    """Drains a class in each cycle, for each record on `sink` once every unit has finished it.

    `freed` counts the slots that are empty again. After a reset it first clears them all.
    """

    def __init__(self, layout: Layout, store: Store) -> None:
        slots, slot_bits = layout.capacity.slots, log2_int(layout.capacity.slots)
        self.bank, self.forest = Signal(), Signal(max(layout.choice_bits, 1))
        self.requests = stream.SyncFIFO([("bank", 1), ("forest", len(self.forest))], slots)
        self.sink, requests = self.requests.sink, self.requests.source
        self.freed = freed = Signal(slot_bits + 1, reset=slots)
        self.class_index = index = Signal(layout.class_bits)
        self._ready, self._starts = Signal(), Signal()

        active, clearing = Signal(reset=1), Signal(reset=1)
        last = Signal.like(index, reset=layout.capacity.classes - 1)
        self.drain = Drain(active, Cat(freed[:slot_bits], index))
        self.valid = self.wire(active & ~clearing, 1, "valid")
        self.final = self.wire(index == last, 1, "final")
        self.comb += [self._starts.eq(self._ready & ~active), requests.ready.eq(self._starts)]
        self.sync += [
            If(
                self._starts,
                active.eq(1),
                self.bank.eq(requests.bank),
                self.forest.eq(requests.forest),
                last.eq(store.setting("last_class", requests.bank)),
            ),
            If(active, index.eq(index + 1)),
            If(
                active & self.final,
                index.eq(0),
                freed.eq(freed + 1),
                If(~clearing | (freed == 2 * slots - 1), active.eq(0), clearing.eq(0)),
            ),
        ]

    def wait_for(self, finished: Sequence[Value]) -> None:
        """Each unit's count of the records that it has finished."""
        taken, started = Signal.like(finished[0]), Signal()
        ahead = [self.register(self.register(count) != taken, 1, "ahead") for count in finished]
        everyone = Cat(ahead) == (1 << len(ahead)) - 1
        self.sync += [
            If(self._starts, taken.eq(taken + 1)),
            started.eq(self._starts),
            self._ready.eq(everyone & ~self._starts & ~started),
        ]


@OwnReset()
class Decision(Pipelined):
    """Takes a record's sums, a class in each cycle up to the `final` one, and at least a cycle
    passes before the next record's. `verdict` is whole `latency` cycles after that last one."""

    latency = 2

    def __init__(
        self, classes: int, valid: Value, final: Value, index: Value, total: Value, row: list[Value]
    ) -> None:
        known, attack = row
        shape, floor = signed(SUM_BITS), -MAX_SUM - 1
        best, second = (Signal(shape, name=name, reset=floor) for name in ("best", "second"))
        winner = Signal(len(index) + 1, reset_less=True)
        seen, rivalled = Signal(), Signal()
        self.ends = ends = DelayLine(self.wire(valid & final, 1), reset=True)
        self.sync += If(
            ends[1], best.eq(best.reset), second.eq(second.reset), seen.eq(0), rivalled.eq(0)
        ).Elif(
            valid & known,
            seen.eq(1),
            rivalled.eq(seen),
            If(total > best, best.eq(total), second.eq(best), winner.eq(Cat(index, attack))).Elif(
                total > second, second.eq(total)
            ),
        )
        rival = self.wire(Mux(rivalled, second, 0), shape, "rival")
        lead, winner = (
            self.register(best - rival, signed(SCORE_BITS), "lead"),
            self.register(winner),
        )

        sums = [Signal(shape, name="sum") for _ in range(classes)]
        arrives, index, total = DelayLine(valid, reset=True), *map(self.register, (index, total))
        self.submodules += arrives
        for number, each in enumerate(sums):
            self.sync += If(ends[2], each.eq(0)).Elif(
                arrives[1] & (index == number), each.eq(total)
            )
        self.valid = ends[self.latency]
        self.verdict = Cat(
            first_word(lead, winner[:-1], winner[-1]),
            *(self.wire(each, signed(WORD_BITS), "word") for each in sums),
        )
