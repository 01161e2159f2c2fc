"""The marks: a bit for each activation, which says that it is important."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

from migen import C, Cat, If, Mux, Signal, log2_int

from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.layout import Layout
from yett_gateware.pipeline import DelayLine, Pipelined, Value
from yett_models.neural.paths.tracing import PATH_WORD_BITS

# The stages of a request: its rows are read at the first, and written at the second.
_READ, _WRITTEN = 3, 6


def mark_address(region: Value, offset: Value) -> Value:
    return Cat(*[0] * log2_int(PATH_WORD_BITS), region) + offset


class Request:
    """Sets `bits`, from any `address` on. With none, it reads the `2 * rows` marks around it, which
    are in `Marks.data` when it is `answered`."""

    def __init__(self, layout: Layout) -> None:
        assert layout.paths
        self.valid, self.ready, self.answered = Signal(), Signal(), Signal()
        self.address = Signal(layout.paths.mark_bits, reset_less=True)
        self.bits = Signal(layout.capacity.rows, reset_less=True)


class Marks(Pipelined):
    """Serves one request in each cycle, the first that is valid, and in order.

    Each run starts with no marks. There are two sides, and one is wiped in spare cycles while the
    other is used. After `spent`, they are `stale` until the others are `quiet` and the sides swap.
    """

    def __init__(self, layout: Layout, requests: Sequence[Request]) -> None:
        assert layout.paths
        self.spent, self.quiet, self.stale = Signal(), Signal(), Signal(reset=1)
        lanes, low = layout.capacity.rows, log2_int(layout.capacity.rows)
        row_bits = layout.paths.mark_bits - low - 1
        # A reset leaves anything on both sides.
        side, wiping = Signal(), Signal(reset=1)
        left, touched = (Signal(row_bits, reset=(1 << row_bits) - 1) for _ in range(2))

        free: Value = C(1)
        for request in requests:
            self.comb += request.ready.eq(free)
            granted = DelayLine(self.wire(request.valid & free, 1, "granted"), reset=True)
            self.submodules += granted
            self.comb += request.answered.eq(granted[_WRITTEN])
            free = self.wire(free & ~request.valid, 1, "free")
        address, bits = Cat(*[0] * (low + 1), left), C(0)
        for request in reversed(requests):
            address = Mux(request.valid, request.address, address)
            bits = Mux(request.valid, request.bits, bits)
        address, bits = self.register(address, name="address"), self.register(bits, lanes, "bits")
        self.wipes = wipes = DelayLine(self.wire(wiping & free, 1, "wipes"), reset=True)
        self.sets = sets = DelayLine(self.wire(bits != 0, 1), reset=True, stage=1)

        # Neighbouring words lie in different memories, so a run of marks takes one cycle.
        run = self.register(bits << address[:low], 2 * lanes, "run")
        odd, its_side = self.register(address[low]), side ^ wipes[1]
        halves, touches = [], []
        for parity in (0, 1):
            word = self.wire(address + (0 if parity else lanes), len(address))
            row = DelayLine(self.register(Cat(word[low + 1 :], its_side)), stage=2)
            own = self.register(Mux(odd == parity, run[:lanes], run[lanes:]), lanes, "own")
            marks = DelayLine(own, stage=_READ)
            self.submodules += row, marks
            halves.append(self._update(row, marks))
            touches.append(Mux(self.register(own != 0), row[_READ + 1][:-1], 0))
        self.data = Cat(halves)

        settled = self.register(self.quiet & ~reduce(or_, (sets[n] for n in range(1, _WRITTEN))), 1)
        self.sync += [
            touched.eq(reduce(or_, touches, touched)),
            If(wipes[0], left.eq(left - 1), wiping.eq(left != 0)),
            If(
                self.stale & ~wiping & ~wipes[1] & settled & self.register(self.stale),
                *(side.eq(~side), self.stale.eq(0)),
                *(wiping.eq(1), left.eq(touched), touched.eq(0)),
            ),
            If(self.spent, self.stale.eq(1)),
        ]

    def _update(self, row: DelayLine, marks: DelayLine) -> Signal:
        """A row as it is written. It takes in the marks that were still on their way to it."""
        memory = DualPortMemory(len(marks[_READ]), 1 << len(row[_READ]))
        self.submodules += memory
        recent = [
            Mux(self.register(row[_READ] == row[stage]), marks[stage + 1], 0)
            for stage in range(_READ + 1, _WRITTEN + 1)
        ]
        added = self.register(reduce(or_, recent, marks[_READ + 1]), name="added")
        whole = self.register(memory.read.dat_r) | added
        written = self.register(Mux(self.wipes[_WRITTEN - 1], 0, whole), len(added), "written")
        self.comb += [
            memory.read.adr.eq(row[_READ]),
            memory.write.we.eq(self.sets[_WRITTEN] | self.wipes[_WRITTEN]),
            memory.write.adr.eq(row[_WRITTEN]),
            memory.write.dat_w.eq(written),
        ]
        return written
