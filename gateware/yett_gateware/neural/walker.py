"""Turns a job into steps: the addresses of activations, weights and outputs."""

from functools import reduce
from operator import and_
from typing import NamedTuple

from litex.soc.interconnect import stream
from migen import C, Cat, If, Mux, Record, Signal, log2_int

from yett_gateware.neural.layout import Layout
from yett_gateware.neural.schedule import LOOPS
from yett_gateware.neural.sequencer import job_layout
from yett_gateware.pipeline import DelayLine, Pipelined, Shape, Value, signed

_STEADY = 9


class Loop(NamedTuple):
    """At stage 1: whether this step is a loop's `last`, and whether after it the loop `moves`, and
    if so `wraps`. A new job moves and wraps them all."""

    last: Value
    moves: Value
    wraps: Value


class Walker(Pipelined):
    """A *pass* is a job's steps for one record. It begins once the pass that wrote its activations
    has `landed`, and the other records of the group fill that wait.

    Each `DelayLine` here has a step's value at every stage from `latency`, when it leaves, on.
    While `hurry` is high, a layer's passes end at once. `restart` ends a run with no job.

    In a core that extracts paths, a `serial` job takes one lane in each step, and a job may go
    through each tile several times: once for each `column` if it `spreads`.
    """

    latency = 4

    def __init__(self, layout: Layout, jobs: stream.Endpoint, hurry: Value) -> None:
        self.landed, self.restart = Signal(), Signal()
        self._job = job = Record(job_layout(layout), name="job", reset_less=True)
        self._lines: dict[str, DelayLine] = {}
        stepping, loops = self._count(layout, jobs, hurry)
        step, line, again, tile, across, down, slot = loops
        offset = signed(layout.offset_bits)

        def walk(
            moves: Loop, start: Value, stride: Value, shape: Shape, wraps: Loop | None = None
        ) -> Signal:
            value = Signal(shape, name="walked", reset_less=True)
            self.sync += If(
                moves.moves, value.eq(Mux((wraps or moves).wraps, start, value + stride))
            )
            return value

        def plus(a: Value, b: Value, shape: Shape = offset) -> Signal:
            return self.register(a + b, shape, "sum")

        columns, address = layout.capacity.columns, len(job.source)
        along, lane_bits = walk(step, 0, job.step_stride, offset), log2_int(layout.capacity.rows)
        serial = job.serial if layout.paths else C(0)
        lane = self.wire(Mux(serial, along[:lane_bits], 0), lane_bits, "lane")
        run = self.wire(along ^ lane, offset, "run")
        x = plus(run, walk(across, job.x_start, job.x_stride, offset))
        x = plus(x, self.register(walk(tile, 0, Mux(job.pool, columns, 0), offset)))
        y = plus(
            walk(line, 0, job.row_length, offset), walk(down, job.y_start, job.y_stride, offset)
        )
        source = self.register(walk(slot, job.source, job.source_stride, address))
        width = self.wire(Mux(tile.last, job.tail, columns), len(job.tail), "width")
        target = walk(slot, job.target, job.target_stride, address)
        size = self.wire(self.register(job.inputs), offset, "size")
        opening = Signal(reset_less=True)
        self.sync += If(step.moves, opening.eq(line.wraps))

        self.source = self._line(plus(x, plus(y, source, address), address), 4)
        self.target = self._line(plus(target, walk(tile, 0, width, address, down), address), 2)
        self.x = self._line(x, 3)
        self.row_inside = self._line(self.register(~y[-1] & (y < size), 1), 3)
        onward = self.wire(~job.pool & (~serial | step.wraps | (lane == (1 << lane_bits) - 1)), 1)
        place, of_tile = (Signal(len(job.first_place), reset_less=True) for _ in range(2))
        following = Mux(line.wraps & ~again.wraps, of_tile, place + onward)
        following = self.wire(Mux(tile.wraps, job.first_place, following), len(place), "place")
        self.sync += If(step.moves, place.eq(following)), If(again.wraps, of_tile.eq(following))
        self.place = self._line(place)
        self.tile = self._line(walk(tile, job.first_tile, ~job.pool & 1, len(job.first_tile)))
        self.slot = self._line(walk(slot, 0, 1, len(job.last_slot)))
        self.width, self.first = self._line(width), self._line(opening)
        closes = self.wire(stepping & step.last & line.last, 1, "closes")
        quiet = job.verdict | (job.quiet if layout.paths else 0)
        self.writes = self._line(closes & ~quiet, reset=True)
        self.finishes = self._line(stepping & down.wraps & ~job.ends, reset=True)
        self.decides = self._line(stepping & ~opening & job.verdict, reset=True)
        self.final = self._line(step.last)
        if layout.paths:
            column = walk(again, job.column, job.spreads, len(job.column))
            beside = self.delay(self.wire(Mux(job.pool, column, lane)), 3)
            self.tap = self._line(plus(plus(x, self.register(y)), beside), 5)
            self.lane, self.column, self.closes = map(self._line, (lane, column, closes))
            self.valid = self._line(stepping, reset=True)
            self.stores = self._line(stepping & job.stores & (column < width), reset=True)
            self.marks = self._line(stepping & job.marks & again.last, reset=True)
            self.retires = self._line(stepping & slot.wraps & ~job.ends, reset=True)

    def steady(self, field: str) -> Signal:
        """A job's field, from stage `_STEADY` on, for less than a delay line. A job that extracts
        waits until the one before has landed, so this lasts until some stages after that."""
        early = self.kept(getattr(self._job, field), self.valid[1])
        return self.kept(early, self.valid[_STEADY - 1])

    def of_job(self, field: str) -> DelayLine:
        if field not in self._lines:
            self._lines[field] = self._line(getattr(self._job, field))
        return self._lines[field]

    def _line(self, value: Value, stage: int = 1, *, reset: bool = False) -> DelayLine:
        line = DelayLine(self.wire(value, 1) if reset else value, reset=reset, stage=stage)
        self.submodules += line
        return line

    def _count(
        self, layout: Layout, jobs: stream.Endpoint, hurry: Value
    ) -> tuple[Value, list[Loop]]:
        """Stage 0. Gives whether stage 1 has a step, and the loops, with the slots last."""
        job = self._job
        running, starting, waiting, stepping = (Signal() for _ in range(4))
        hurried = self.register(hurry & ~job.verdict & running, 1, "hurried")
        lasts: list[Signal] = []
        loops: list[Loop] = []
        for name in (*LOOPS[:2], "column", *LOOPS[2:], "slot"):
            if name == "column" and not layout.paths:
                loops.append(Loop(C(1), loops[-1].wraps, loops[-1].wraps))
                continue
            count = getattr(job, f"last_{name}")
            left, last = Signal(len(count), reset_less=True), Signal(name="last", reset_less=True)
            moves = self.wire(starting | reduce(and_, lasts, stepping), 1, "moves")
            wraps = self.wire(starting | last, 1, "wraps")
            self.sync += If(
                moves,
                left.eq(Mux(wraps, count, left - 1)),
                last.eq(Mux(wraps, count == 0, left == 1)),
            )
            if name != "slot":
                self.sync += If(hurried, last.eq(1))
            lasts.append(last)
            loops.append(Loop(*(self.register(each, 1) for each in (last, moves, moves & wraps))))

        # A bit for each pass of the job before that has landed, and that this one has yet to use.
        # One that is `spent` goes a cycle late.
        credits = Signal(layout.capacity.slots // 2)
        ends = self.wire(reduce(and_, lasts[:-1], stepping), 1, "ends")
        wants = self.wire(waiting | ends & ~lasts[-1], 1, "wants")
        # The job that `opens` a run has no job before it.
        spent, opens, between_runs = Signal(), Signal(), Signal(reset=1)
        allowed = self.wire(Mux(spent, credits[1], credits[0]) | opens, 1, "allowed")
        begins = self.wire(wants & allowed, 1, "begins")
        takes = self.wire(jobs.valid & ~running, 1, "takes")
        self.comb += jobs.ready.eq(~running)
        self.sync += [
            If(~running, job.raw_bits().eq(jobs.payload.raw_bits())),
            running.eq(takes | running & ~(ends & lasts[-1])),
            starting.eq(takes),
            waiting.eq(takes | wants & ~begins),
            stepping.eq(begins | stepping & ~ends),
            spent.eq(begins & ~opens),
            If(self.landed != spent, credits.eq(Mux(spent, credits >> 1, Cat(1, credits)))),
            If(takes, opens.eq(between_runs), between_runs.eq(jobs.ends)),
            If(self.restart, credits.eq(0), between_runs.eq(1)),
        ]
        stepped = Signal()
        self.sync += stepped.eq(stepping)
        return stepped, loops
