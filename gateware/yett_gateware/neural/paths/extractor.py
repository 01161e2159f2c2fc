"""Hands each instruction to the array or to a unit, once nothing under way is in its way."""

from litex.soc.interconnect import stream
from migen import FSM, Cat, If, Mux, NextState, Record, ResetInserter, Signal

from yett_gateware.decision import Decision
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.layout import ORDERS
from yett_gateware.neural.paths.marks import Marks, Request, mark_address
from yett_gateware.neural.paths.neurons import Cursor, Finder
from yett_gateware.neural.paths.partials import Partials
from yett_gateware.neural.paths.similarity import Comparer, Gatherer
from yett_gateware.neural.paths.sorter import Accumulator, Sorter
from yett_gateware.neural.sequencer import Sequencer
from yett_gateware.neural.walker import Walker
from yett_gateware.pipeline import DelayLine, Pipelined, Value, signed
from yett_gateware.store import Store
from yett_models.neural.instructions import REGISTER_BITS
from yett_models.neural.integer import ACTIVATION_BITS

# From a job's fields to whether it has to wait.
_SETTLING = 2
# One is waiting in the walker, one is leaving it, and one is landing.
_MOST_JOBS = 3


class Extractor(Pipelined):
    """Takes the sequencer's jobs in order. The array, `sort`, `acum` and `genmasks` go on behind
    the next ones, so results are those of one instruction after another, in fewer cycles.

    `feature` brings the path's features to the verdict, which `gives` then completes. A run that
    passes its deadline resets the units.
    """

    latency = _SETTLING + 1

    def __init__(
        self,
        layout: Layout,
        store: Store,
        sequencer: Sequencer,
        steps: Walker,
        walks: stream.Endpoint,
        partials: Partials,
    ) -> None:
        self._layout, self._store = layout, store
        self._job = job = sequencer.jobs
        self._forward = self.register(store.setting("forward", job.bank), 1, "forward")
        resettable = ResetInserter()
        self.fsm = fsm = resettable(FSM())
        self.sorter = sorter = resettable(Sorter(layout, job, partials.memory))
        self.accumulator = accumulator = resettable(Accumulator(layout, job, sorter))
        self.finder = finder = resettable(Finder(layout, job, self._forward))
        self.cursor = cursor = resettable(Cursor(layout, job))
        self.gatherer = gatherer = resettable(Gatherer(layout, job))
        self.comparer = comparer = resettable(Comparer(layout, store, job.bank, gatherer.path))
        units = {"sort": sorter, "acum": accumulator, "genmasks": gatherer}
        units |= {"findneuron": finder, "csps": cursor, "cls": comparer}
        hurry = sequencer.hurry
        self.comb += [each.reset.eq(hurry) for each in (fsm, *units.values())]

        self._winner, self._ranking = Request(layout), Signal()
        requests = [each.request for each in (accumulator, finder, gatherer)]
        self.marks = marks = Marks(layout, [partials.marks, self._winner, *requests])
        self.comb += finder.marks.eq(marks.data), gatherer.marks.eq(marks.data)

        issued = self.wire(walks.valid & walks.ready & ~walks.ends, 1, "issued")
        self._flying = flying = Signal(max=_MOST_JOBS + 1)
        self.sync += flying.eq(flying + issued - partials.retires)
        self.sync += If(issued & job.rank, self._ranking.eq(1))
        orders = Cat(getattr(job, each.name.lower()) for each in ORDERS)
        extracts = self.register(orders != 0, 1, "extracts")
        waits = self.register(self._in_the_way(issued) | extracts & marks.stale, 1, "waits")
        self.held = held = DelayLine(job.valid, reset=True)
        begins = self.wire(fsm.ongoing("WAIT") & job.valid & held[_SETTLING] & ~waits, 1, "begins")
        self.comb += [unit.start.eq(begins & getattr(job, name)) for name, unit in units.items()]

        # Once a job has become a fault's verdict, only the walker may take it.
        done = Signal()
        busy = finder.busy | cursor.busy | comparer.busy | job.cls & (flying != 0)
        walked = self.register(~(orders != 0) | job.infsp | job.rank, 1, "walked")
        fsm.act("WAIT", If(begins, If(walked, NextState("WALK")).Else(NextState("WORK"))))
        fsm.act("WORK", If(~busy, If(job.csps, NextState("WALK")).Else(NextState("DONE"))))
        fsm.act("WALK", If(walks.ready, NextState("WAIT")))
        fsm.act("DONE", done.eq(~job.verdict), NextState("WAIT"))
        self.comb += [
            walks.valid.eq(job.valid & (fsm.ongoing("WALK") | hurry)),
            job.ready.eq(walks.valid & walks.ready | done),
        ]
        self._connect(walks)

        self.gives = self.register(done & job.cls, 1, "gives")
        ends, used = self.wire(job.valid & job.ready & job.ends, 1, "ends"), Signal()
        self.sync += If(begins & extracts, used.eq(1)), If(ends, used.eq(0))
        self.comb += [
            steps.restart.eq(self.gives),
            cursor.forget.eq(self.register(ends)),
            marks.spent.eq(ends & used),
            marks.quiet.eq((flying == 0) & ~accumulator.busy & ~gatherer.busy & ~sorter.busy),
            sequencer.answer.eq(Mux(job.findrf, self._stored_at(), finder.answer)),
        ]

    def take_ranks(self, ranks: Value, decision: Decision, index: Value, first_word: Value) -> None:
        """`index` and `first_word` come with each class, and `ranks` when a `rank` has decided."""
        job, comparer, winner = self._job, self.comparer, self._winner
        region = self.register(self._store.setting("class_mark", job.bank))
        ranked = decision.ranked(Cat(first_word, index))
        self.comb += [own.eq(tag) for own, tag in zip(comparer.first_words, ranked, strict=True)]
        self.comb += winner.bits.eq(1)
        place = Signal(self._layout.class_bits + 1, reset_less=True)
        lead = self.kept(decision.lead[1:][:ACTIVATION_BITS], ranks)
        opens = self.register(comparer.start, 1, "opens")
        self.sync += [
            If(winner.ready, winner.valid.eq(0)),
            If(
                ranks,
                *(winner.valid.eq(1), self._ranking.eq(0)),
                winner.address.eq(mark_address(region, ranked[0][len(first_word) :])),
            ),
            If(comparer.start, place.eq(job.c)).Elif(opens | comparer.valid, place.eq(place + 1)),
        ]
        value = self.wire(Mux(opens, lead, comparer.value), signed(ACTIVATION_BITS), "feature")
        self.feature = opens | comparer.valid, place, value

    def _in_the_way(self, issued: Value) -> Value:
        """A cycle after the job's fields. Of the array's jobs, only the latest is remembered."""
        job, sorter, accumulator, gatherer = self._job, self.sorter, self.accumulator, self.gatherer
        fields = [(n, len(getattr(job, n))) for n in ("layer", "first_block", "end_block")]
        latest = Record([*fields, ("marks", 1), ("stores", 1)], name="latest", reset_less=True)
        self.sync += If(
            issued,
            *(getattr(latest, name).eq(getattr(job, name)) for name, _ in fields),
            *(latest.marks.eq(job.marks | job.rank), latest.stores.eq(job.stores)),
        )

        def flag(condition: Value) -> Signal:
            return self.register(condition, 1, "flag")

        def shares_sums(other: Record | Sorter) -> Signal:
            return flag((other.first_block < job.end_block) & (job.first_block < other.end_block))

        flying, several = flag(self._flying != 0), flag(self._flying > 1)
        read = self.wire(job.layer + job.findneuron, len(job.layer), "read")
        marking = several | flying & latest.marks & flag(latest.layer == read)
        marking |= flag(accumulator.busy & (accumulator.layer == read))
        storing = several | flying & latest.stores & shares_sums(latest)
        gathering = flag(gatherer.busy & (gatherer.layer == job.layer))
        return (
            job.findneuron & ~self._forward & marking
            | job.genmasks & (marking | gatherer.busy)
            | job.sort & (storing | sorter.busy | accumulator.busy & (accumulator.list == job.c[0]))
            | job.acum & (gathering | accumulator.busy | sorter.busy & (sorter.list == job.a[0]))
            | job.stores & sorter.busy & shares_sums(sorter)
            | job.marks & gathering
            | job.rank & self._ranking
            | job.cls & (self._ranking | gatherer.busy)
        )

    def _connect(self, walks: stream.Endpoint) -> None:
        """Stored sums go one by one. A pool's window goes twice."""
        job, columns = self._job, self._layout.capacity.columns
        spreads = self.wire(job.infsp & job.stores, 1, "spreads")
        changed = {
            name: Mux(job.csps, value, getattr(job, name))
            for name, value in self.cursor.fields.items()
        }
        changed |= {
            "serial": job.stores,
            "spreads": spreads,
            "quiet": job.csps,
            "last_column": Mux(spreads, columns - 1, job.csps & job.pool),
            "last_step": Mux(job.stores, job.last_tap, job.last_step),
            "step_stride": Mux(job.stores, 1, job.step_stride),
        }
        self.comb += job.connect(walks, omit={"valid", "ready", *changed})
        self.comb += [getattr(walks, name).eq(value) for name, value in changed.items()]

    def _stored_at(self) -> Signal:
        """The answer of `findrf`, four cycles after the job's fields."""
        job = self._job
        blocks = self.kept(job.blocks, self.finder.start)
        before = self.register(self.register(job.a - 1, REGISTER_BITS) * blocks, REGISTER_BITS)
        return self.register(self.register(before) + job.b, REGISTER_BITS, "stored_at")
