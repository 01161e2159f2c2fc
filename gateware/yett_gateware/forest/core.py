"""The forest core."""

from migen import C, Cat, If, Signal

from yett_gateware.core import Core
from yett_gateware.decision import Decision
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.forest.collector import Collector
from yett_gateware.forest.layout import Layout
from yett_gateware.forest.sums import Drain, Sums
from yett_gateware.forest.walker import Arrival, Walker
from yett_gateware.image import WORD_BITS
from yett_gateware.pipeline import AdderTree, Broadcast, DelayLine, OwnReset, Value, signed
from yett_gateware.records import BeatCounter
from yett_gateware.store import Store
from yett_models.forest.integer import SUM_BITS

# From a record's last beat to its first class being drained, if each unit has only a leaf.
_SHORTEST_WALK = 16
# One that is being decided, and one that is leaving.
_RECORDS_PAST_THEIR_SLOT = 2
_RESET_CYCLES = 8


class ForestCore(Core):
    """Walks each record through the trees of the forest that it names, and sums their leaves.

    The reference is `yett_models.forest.reference`, and `Core` describes the ports. Words past a
    model's classes are zero.

    Each unit holds some of the trees and a copy of the records. A record takes a cycle for each
    node that the busiest unit visits, for each beat, or for each class and one more, if the slots
    are enough to cover its latency.
    """

    LATENCY_CASE = "in an idle core with one class and no split; each level of a tree adds 7"

    def __init__(self, capacity: ForestCapacity, beat_bits: int) -> None:
        layout = Layout(capacity)
        super().__init__(beat_bits, words=capacity.verdict_words, choice_bits=layout.choice_bits)
        self._units = capacity.units
        self.store = store = Store(layout.blocks, self.load)
        self.comb += self.refused.eq(store.refused)
        self.collector = collector = Collector(layout, store)

        arrivals = self._take_records(layout, collector)
        drains = map(Drain, *map(self._to_all, collector.drain))
        totals, finished = [], []
        resetting = self._long_reset()
        resets = self._to_all(resetting)
        for unit, (arrival, drain) in enumerate(zip(arrivals, drains, strict=True)):
            walker = Walker(layout, store, unit, arrival, drain.valid)
            sums = Sums(layout, walker.leaf, drain)
            self.submodules += walker, sums
            self.comb += walker.reset.eq(resets[unit]), sums.reset.eq(resets[unit])
            totals.append(self.register(sums.total, name="total"))
            finished.append(walker.finished)
        collector.wait_for(finished)

        gathered = Broadcast.latency + Sums.latency + 1
        index, bank = DelayLine(collector.class_index), DelayLine(collector.bank)
        self.valid = valid = OwnReset()(DelayLine(collector.valid, reset=True))
        self.submodules += index, bank
        forest = self.delay(collector.forest, gathered - 2)[: layout.choice_bits]
        entry = Cat(*forest, index[gathered - 2])
        row = store.row(layout.classes, 0, bank[gathered - 2], entry)
        self.tree = tree = AdderTree([*totals, self.wire(row.base, signed(SUM_BITS), "base")])
        summed = gathered + tree.latency
        decision = Decision(
            valid[summed],
            self.delay(collector.final, summed),
            index[summed],
            self.wire(tree.total, signed(SUM_BITS), "sum"),
            [self.delay(flag, tree.latency) for flag in (row.known, row.attack)],
        )
        scores = decision.scores(capacity.classes, decision.valid)
        self.decision = OwnReset()(decision)
        words = [self.wire(each, signed(WORD_BITS), "word") for each in scores]

        self.comb += [part.reset.eq(resetting) for part in (collector, valid, decision)]
        decided = summed + decision.latency
        self.latency = _SHORTEST_WALK + decided + self.QUEUE_LATENCY
        inside = capacity.slots + _RECORDS_PAST_THEIR_SLOT
        gives = decision.valid & ~resetting
        self.queue_verdicts(
            gives, bank[decided], Cat(decision.first, *words), store.latency, inside
        )

    def _long_reset(self) -> Signal:
        """It lasts until the units have had theirs, and what they sent before it has passed."""
        resetting = Signal(_RESET_CYCLES, reset=(1 << _RESET_CYCLES) - 1)
        self.sync += resetting.eq(resetting >> 1)
        return self.wire(resetting[0], 1, "resetting")

    def _take_records(self, layout: Layout, collector: Collector) -> list[Arrival]:
        """Give each record the next slot, in every unit."""
        sink, slots = self.admitted, layout.capacity.slots
        self.counter = counter = BeatCounter(sink, layout.capacity.features)
        filling = Signal.like(collector.freed, reset=0)
        taken = self.wire(sink.valid & sink.ready, 1, "taken")
        whole = self.wire(taken & sink.last, 1, "whole")
        forest = sink.forest if layout.choice_bits else C(0)
        self.sync += If(whole, filling.eq(filling + 1))
        self.comb += [
            sink.ready.eq((filling ^ collector.freed != slots) & ~collector.reset),
            collector.sink.valid.eq(whole),
            collector.sink.bank.eq(sink.bank),
            collector.sink.forest.eq(forest),
        ]
        writing = self.wire(taken & (counter.index != counter.beats), 1, "writing")
        place = Cat(filling[:-1], counter.index)
        arrival = Arrival(writing, place, sink.data, whole, sink.bank, forest)
        return list(map(Arrival, *map(self._to_all, arrival)))

    def _to_all(self, value: Value) -> list[Signal]:
        broadcast = Broadcast(value, self._units)
        self.submodules += broadcast
        return broadcast.copies
