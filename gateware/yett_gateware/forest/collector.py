"""Collecting a record's sums from the units."""

from collections.abc import Sequence

from litex.soc.interconnect import stream
from migen import Cat, If, Signal, log2_int

from yett_gateware.forest.layout import Layout
from yett_gateware.forest.sums import Drain
from yett_gateware.pipeline import OwnReset, Pipelined, Value
from yett_gateware.store import Store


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
