"""One unit's sums: one for each class of each record that is inside."""

from typing import NamedTuple

from migen import Cat, Mux, Signal

from yett_gateware.forest.layout import Layout
from yett_gateware.forest.walker import Leaf
from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import DelayLine, OwnReset, Pipelined, Value, signed
from yett_models.forest.integer import LEAF_BITS, SUM_BITS


class Drain(NamedTuple):
    """Take out a sum, and leave zero. `place` holds its class above its slot."""

    valid: Value
    place: Value


@OwnReset()
class Sums(Pipelined):
    """Adds a `leaf`'s score in every cycle that has no `drain`, whose sum is `total` after
    `latency` cycles."""

    latency = 4

    def __init__(self, layout: Layout, leaf: Leaf, drain: Drain) -> None:
        capacity, shape = layout.capacity, signed(SUM_BITS)
        self.memory = memory = DualPortMemory(
            SUM_BITS, capacity.slots * capacity.classes, apart=True
        )
        scored = Cat(leaf.slot, leaf.class_index[: layout.class_bits])
        self.valid = valid = DelayLine(self.wire(leaf.valid | drain.valid, 1), reset=True)
        self.place = place = DelayLine(
            self.wire(Mux(drain.valid, drain.place, scored), len(scored))
        )
        score = self.wire(Mux(drain.valid, 0, leaf.score), signed(LEAF_BITS), "score")

        # The memory lacks the three additions before this one, so their results go round it.
        self.total = total = Signal(shape, name="total", reset_less=True)
        same = {n: self.wire(valid[1 + n] & (place[1] == place[1 + n]), 1) for n in (1, 2, 3)}
        recent = self.register(Mux(self.register(same[2]), total, self.register(total)), shape)
        stored = self.register(memory.read.dat_r, shape, "stored")
        earlier = Mux(self.delay(self.wire(same[2] | same[3]), 2), recent, stored)
        old = self.wire(Mux(self.delay(same[1], 2), total, earlier), shape, "old")
        self.sync += total.eq(old + self.delay(score, 3))
        self.comb += [
            memory.read.adr.eq(place[1]),
            memory.write.we.eq(valid[self.latency]),
            memory.write.adr.eq(place[self.latency]),
            memory.write.dat_w.eq(Mux(self.delay(drain.valid, self.latency), 0, total)),
        ]
