"""One unit's walks through its trees."""

from functools import reduce
from operator import or_
from typing import NamedTuple

from litex.soc.interconnect import stream
from migen import Array, Cat, If, Mux, Signal, log2_int

from yett_gateware.forest.layout import Layout
from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import DelayLine, OwnReset, Pipelined, Value, parts
from yett_gateware.store import Store
from yett_models.codes import CODE_BITS, MISSING


class Arrival(NamedTuple):
    """A record on its way in. `place` holds a beat's number above its slot, and `whole` is high
    with its last beat."""

    writing: Value
    place: Value
    beat: Value
    whole: Value
    bank: Value
    forest: Value


class Leaf(NamedTuple):
    valid: Value
    slot: Value
    class_index: Value
    score: Value


@OwnReset()
class Walker(Pipelined):
    """Visits a node in every cycle. A step takes `latency` cycles, so that many walks go round
    together, and a new one starts wherever one has ended.

    Each score of a leaf comes out on `leaf`. One that comes while `blocked` is high goes round
    again. `finished` counts the records whose scores have all come out, which it does in order.
    """

    latency = 7
    _NODE, _CODE = 2, 5

    def __init__(
        self, layout: Layout, store: Store, unit: int, arrival: Arrival, blocked: Value
    ) -> None:
        slot_bits = log2_int(layout.capacity.slots)
        slot = DelayLine(Signal(slot_bits, name="slot", reset_less=True))
        bank = DelayLine(Signal(name="bank", reset_less=True))
        place = DelayLine(Signal(layout.nodes.place_bits, name="place", reset_less=True))
        valid = DelayLine(Signal(name="valid"), reset=True)

        self.submodules += slot, bank, place, valid

        at = self._NODE
        node = store.row(layout.nodes, unit, bank[0], place[0])
        self.leaf = Leaf(valid[at] & ~node.split, slot[at], node.column, node.value)
        again = self.wire(blocked & ~node.split, 1, "again")
        more = self.wire(valid[at] & (node.split | blocked | (node.pair != 0)), 1, "more")
        self.goes_on = goes_on = DelayLine(more, reset=True)
        onward = self.register(Mux(again, place[at], Cat(node.side, node.pair)), len(place[0]))
        side, pair = onward[0], onward[1:]

        code = self._code(layout, arrival, slot[at], node.column)
        split, threshold = (self.delay(each, self._CODE - at) for each in (node.split, node.value))
        compared = self.wire(split & (code != MISSING), 1, "compared")
        right = self.register(Mux(compared, code > threshold, self.delay(side, 2)), 1, "right")

        last = self.latency - 1
        continues = goes_on[last - at]
        started = Signal(slot_bits + 1)
        waiting, root, root_bank = self._roots(layout, store, unit, arrival, ~continues, started)
        self.sync += [
            valid[0].eq(continues | waiting),
            If(
                continues,
                place[0].eq(Cat(right, self.delay(pair, last - at - 1))),
                slot[0].eq(slot[last]),
                bank[0].eq(bank[last]),
            ).Else(place[0].eq(root), slot[0].eq(started), bank[0].eq(root_bank)),
        ]

        self.finished = finished = Signal(slot_bits + 1)
        alive = [valid[n] if n <= at else goes_on[n - at] for n in range(self.latency)]
        oldest = (each & (slot[n] == finished[:slot_bits]) for n, each in enumerate(alive))
        over = Signal()
        self.sync += [
            over.eq(~(over | (finished == started) | reduce(or_, oldest))),
            If(over, finished.eq(finished + 1)),
        ]

    def _code(self, layout: Layout, arrival: Arrival, slot: Value, column: Value) -> Signal:
        """Three cycles after its column, from the unit's own copy of the records."""
        per_beat = len(arrival.beat) // CODE_BITS
        beats, within = -(-layout.capacity.features // per_beat), log2_int(per_beat)
        depth = beats * layout.capacity.slots
        self.records = records = DualPortMemory(len(arrival.beat), depth, apart=True)
        column = self.wire(column, len(column) + within, "column")
        self.comb += [
            records.write.we.eq(arrival.writing),
            records.write.adr.eq(arrival.place),
            records.write.dat_w.eq(arrival.beat),
            records.read.adr.eq(Cat(slot, column[within:])),
        ]
        codes = Array(parts(self.register(records.read.dat_r, name="beat"), CODE_BITS))
        return self.register(codes[self.delay(column[:within], 2)], CODE_BITS, "code")

    def _roots(
        self,
        layout: Layout,
        store: Store,
        unit: int,
        arrival: Arrival,
        free: Value,
        started: Signal,
    ) -> tuple[Signal, Signal, Signal]:
        """Whether a walk waits to start, its root and its bank. It starts when a turn is `free`."""
        roots = store.row(layout.roots, unit, arrival.bank, arrival.forest)
        fields = [*layout.roots.fields.items(), ("bank", 1)]
        fields = [(f"{name}_of", bits) for name, bits in fields]
        self.jobs = jobs = stream.SyncFIFO(fields, layout.capacity.slots)
        self.whole = DelayLine(arrival.whole, reset=True)
        waiting = Signal()
        root, last, bank = (Signal(bits, name=name, reset_less=True) for name, bits in fields)
        self.comb += [
            jobs.sink.valid.eq(self.whole[2]),
            jobs.sink.payload.raw_bits().eq(Cat(roots.raw_bits(), self.delay(arrival.bank, 2))),
            jobs.source.ready.eq(~waiting),
        ]
        self.sync += If(
            ~waiting,
            waiting.eq(jobs.source.valid),
            Cat(root, last, bank).eq(jobs.source.payload.raw_bits()),
        ).Elif(free, root.eq(root + 1), If(root == last, waiting.eq(0), started.eq(started + 1)))
        return waiting, root, bank
