"""`sort` and `acum`: the greatest partial sums of a neuron, and those that reach a share of all."""

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Mux, NextState, NextValue, Record, Signal, log2_int

from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.layout import TOTAL_BITS
from yett_gateware.neural.paths.marks import Request, mark_address
from yett_gateware.neural.paths.unit import Unit
from yett_gateware.pipeline import DelayLine, Value, signed
from yett_models.neural.integer import PRODUCT_BITS
from yett_models.neural.paths.memory import BLOCK_SUMS, SORTED_LISTS
from yett_models.neural.paths.tracing import THETA_BITS

_TOTAL = signed(TOTAL_BITS + 1)
# From an entry's address to the cells.
_INSERTED = 5


class Sorter(Unit):
    """Each pass reads the sums, the last first, into a row of cells that keeps the greatest in
    order. The next pass takes those below them.

    A list ends once it adds up to the `totals` of all the sums, since no share needs more.
    """

    def __init__(self, layout: Layout, job: stream.Endpoint, sums: DualPortMemory) -> None:
        super().__init__()
        assert layout.paths
        self._paths, fsm, cells = layout.paths, self.fsm, layout.capacity.sorter
        self.first_block, self.end_block, self.list = map(
            self.operand, (job.first_block, job.end_block, job.c[0])
        )
        self._least = least = Record(layout.paths.sum, name="least", reset_less=True)
        count = self.variable(layout.paths.longest_list.bit_length(), "count")
        self.lists = DualPortMemory(
            len(least), SORTED_LISTS * layout.paths.longest_list, apart=True
        )
        self.counts = Array(self.variable(len(count), "count") for _ in range(SORTED_LISTS))
        self.totals = Array(self.variable(_TOTAL, "total") for _ in range(SORTED_LISTS))
        self.comb += [
            self.lists.write.adr.eq(Cat(self.list, count)),
            self.lists.write.dat_w.eq(least.raw_bits()),
        ]

        self._again, self._clear = again, clear = self.variable(1, "again"), Signal()
        length, left = self.operand(job.b), self.variable(len(job.b), "left")
        start = Cat(*[0] * log2_int(BLOCK_SUMS), self.first_block)
        self.comb += sums.read.adr.eq(self.register(start + left))
        self.reads = DelayLine(self.wire(fsm.ongoing("READ"), 1), reset=True, stage=-1)
        total, entries = self._insert(sums.read.dat_r, cells)

        cell, full = self.variable(cells.bit_length(), "cell"), self.variable(1, "full")
        # One less than what the list still lacks, so that its sign says when that is nothing.
        lacking = self.variable(_TOTAL, "lacking")
        self.on_start("BEGIN", (again, 0), (count, 0))
        fsm.act(
            "BEGIN", clear.eq(1), NextValue(left, length - 1), NextValue(cell, 0), NextState("READ")
        )
        fsm.act("READ", NextValue(left, left - 1), If(left == 0, NextState("DRAIN")))
        fsm.act(
            "DRAIN",
            If(~again, NextValue(lacking, self.wire(total - 1, _TOTAL))),
            If(self.reads[_INSERTED] & ~self.reads[_INSERTED - 1], NextState("PICK")),
        )
        fsm.act(
            "PICK",
            *(NextValue(again, 1), NextValue(cell, cell + 1), NextState("WRITE")),
        )
        self.sync += If(fsm.ongoing("PICK"), Cat(least.raw_bits(), full).eq(entries[cell]))
        fsm.act(
            "WRITE",
            self.lists.write.we.eq(full),
            NextValue(count, count + full),
            NextValue(lacking, self.wire(lacking - least.value, _TOTAL)),
            NextState("JUDGE"),
        )
        ends = self.wire(fsm.ongoing("JUDGE") & (~full | lacking[-1]), 1, "ends")
        fsm.act(
            "JUDGE",
            If(ends, NextState("IDLE"))
            .Elif(cell == cells, NextState("BEGIN"))
            .Else(NextState("PICK")),
        )
        self.sync += If(ends, self.counts[self.list].eq(count), self.totals[self.list].eq(total))

    def _insert(self, data: Value, cells: int) -> tuple[Signal, Array]:
        """Gives the total, and each cell's entry below whether it has one."""
        reads, product = self.reads, signed(PRODUCT_BITS)
        stored = Record(self._paths.stored_sum, name="stored", reset_less=True)
        self.sync += stored.raw_bits().eq(data)
        negative, value = self.kept(stored.negative, ~reads[3]), self.register(stored.value)
        value = self.register(Mux(negative, self.wire(-value, product), value), product, "value")
        source = self.delay(stored.input, 2)
        real = self.delay(self.wire(reads[2] & ~stored.blank, 1), 2)
        total = self.variable(_TOTAL, "total")
        self.sync += If(self.start, total.eq(0)).Elif(real & ~self._again, total.eq(total + value))

        def order(value: Value, source: Value) -> Signal:
            return self.wire(Cat(self.wire(~source, len(source)), value), signed(len(self._least)))

        below = self.exceeds(order(self._least.value, self._least.input), order(value, source))
        wanted = self.register(real & (below | ~self._again), 1, "wanted")
        value, source = self.register(value), self.register(source)
        entry = before = Cat(value, source, C(1))
        entries, displaced = [], C(0)
        for _ in range(cells):
            own = self.variable(len(entry), "cell")
            held = self.wire(own[:PRODUCT_BITS], product, "held")
            # A later entry is an earlier input, and so wins a tie.
            takes = self.wire(wanted & (~own[-1] | ~self.exceeds(held, value)), 1, "takes")
            self.sync += (
                If(takes, own.eq(Mux(displaced, before, entry))),
                If(self._clear, own[-1].eq(0)),
            )
            entries.append(own)
            before, displaced = own, takes
        return total, Array(entries)


class Accumulator(Unit):
    """Marks the inputs at the head of a list, until their sums reach θ of the total."""

    def __init__(self, layout: Layout, job: stream.Endpoint, sorter: Sorter) -> None:
        super().__init__()
        assert layout.paths
        self.request, fsm = Request(layout), self.fsm
        self.list, self.layer, region = map(self.operand, (job.a[0], job.layer, job.first_mark))
        total, count = (self.operand(each[job.a[0]]) for each in (sorter.totals, sorter.counts))
        entry = Record(layout.paths.sum, name="entry", reset_less=True)
        place = self.variable(len(count), "place")
        self.sync += entry.raw_bits().eq(sorter.lists.read.dat_r)
        self.sync += self.request.address.eq(mark_address(region, entry.input))
        self.comb += sorter.lists.read.adr.eq(Cat(self.list, place)), self.request.bits.eq(1)

        # θ's bits go out at the top, and the one that follows them says when they are gone.
        theta, shape = self.variable(THETA_BITS + 2, "theta"), signed(TOTAL_BITS + THETA_BITS + 2)
        lacking = self.variable(shape, "lacking")
        term = self.wire(Mux(theta[-1], self.wire(total, _TOTAL), 0), shape, "term")
        taken = self.wire(Cat(*[0] * THETA_BITS, entry.value), signed(PRODUCT_BITS + THETA_BITS))
        doubled = self.wire(Cat(C(0), lacking), shape, "doubled")
        self.on_start("SCALE", (theta, Cat(C(1), job.c)), (lacking, 0), (place, 0))
        fsm.act(
            "SCALE",
            NextValue(lacking, self.wire(doubled + term, shape)),
            NextValue(theta, Cat(C(0), theta)),
            If(theta[:-2] == 0, NextState("LESS")),
        )
        fsm.act("LESS", NextValue(lacking, self.wire(lacking - 1, shape)), NextState("READ"))
        fsm.act("READ", If(place == count, NextState("IDLE")).Else(NextState("WAIT")))
        fsm.act("WAIT", NextState("TAKE"))
        fsm.act("TAKE", NextValue(lacking, self.wire(lacking - taken, shape)), NextState("MARK"))
        fsm.act(
            "MARK",
            self.request.valid.eq(1),
            If(
                self.request.ready,
                NextValue(place, place + 1),
                If(lacking[-1], NextState("IDLE")).Else(NextState("READ")),
            ),
        )
