"""Pacing the distance units: which step of which tile they work on in each cycle."""

from litex.gen import LiteXModule
from migen import Array, Cat, If, Signal

from yett_gateware.knn.store import Store
from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import DelayLine, Pipelined
from yett_gateware.records import RecordBuffer, Turn


class Scan(LiteXModule):
    """One step of one tile, with a line for every stage. `place` is the step's row in a unit.

    `point` has the query's coordinates for that step, at `POINT_STAGE`.
    """

    POINT_STAGE = 2

    def __init__(self, store: Store) -> None:
        block, settings = store.layout.references, store.layout.settings.fields
        self.valid = DelayLine(Signal(name="valid"), reset=True)
        self.bank = DelayLine(Signal(name="bank"))
        self.first_step = DelayLine(Signal(name="first_step"))
        self.last_step = DelayLine(Signal(name="last_step"))
        self.last_tile = DelayLine(Signal(name="last_tile"))
        self.tile = DelayLine(Signal(settings["last_tile"], name="tile"))
        self.place = Signal(block.place_bits)
        self.point = Signal(block.row_bits)


class DirectScanner(Pipelined):
    """For one tile: each turn is a step, and `coordinates`, at `stage`, go straight on."""

    latency = -Scan.POINT_STAGE

    def __init__(self, coordinates: list[Signal], turn: Turn, stage: int, scan: Scan) -> None:
        stage += self.latency
        self.comb += [
            scan.valid[0].eq(turn.valid[stage]),
            scan.bank[0].eq(turn.bank[stage]),
            scan.first_step[0].eq(turn.fold[stage] == 0),
            scan.last_step[0].eq(turn.final[stage]),
            scan.last_tile[0].eq(1),
            scan.place.eq(turn.fold[stage]),
            scan.point.eq(Cat(coordinates)),
        ]


class TileScanner(Pipelined):
    """Gathers one point, a `coordinate` at each turn's `stage`, while the one before meets every
    tile. A tile's steps follow without a gap. A query's last tile waits while `hold` is high, and
    `ends` is high in its last step.

    `latency` runs from the last coordinate to the first step.
    """

    latency = 3

    def __init__(
        self,
        coordinate: Signal,
        turn: Turn,
        stage: int,
        records: RecordBuffer,
        store: Store,
        scan: Scan,
    ) -> None:
        self.hold, self.ends, self.bank = Signal(), Signal(), Signal()
        capacity = store.layout.capacity
        step_bits = store.layout.settings.fields["last_step"]
        self.points = points = DualPortMemory(len(scan.point), 2 << step_bits, apart=True)
        filling, reading = Signal(), Signal()
        full = Array(Signal(name="full") for _ in range(2))
        banks = Array(Signal(name="bank", reset_less=True) for _ in range(2))

        # A record starts only when a half will be free for its point.
        claimed = Signal(2)
        self.sync += claimed.eq(claimed + records.starts - self.ends)
        self.comb += records.hold.eq(claimed[1])

        lane, row = Signal(max=capacity.span + 1), Signal(step_bits)
        gathered = Signal(len(scan.point), reset_less=True)
        arrives = turn.valid[stage]
        row_whole = self.register(arrives & (lane == capacity.span - 1), 1, "row_whole")
        point_whole = self.wire(turn.valid[stage + 1] & turn.final[stage + 1], 1, "point_whole")
        self.comb += [
            points.write.we.eq(row_whole),
            points.write.adr.eq(Cat(filling, row)),
            points.write.dat_w.eq(gathered),
        ]
        self.sync += [
            If(
                arrives,
                gathered.eq(Cat(gathered, coordinate) >> len(coordinate)),
                If(lane == capacity.span - 1, lane.eq(0)).Else(lane.eq(lane + 1)),
            ),
            If(turn.valid[stage + 1] & row_whole, row.eq(row + 1)),
            If(
                point_whole,
                row.eq(0),
                full[filling].eq(1),
                banks[filling].eq(turn.bank[stage + 1]),
                filling.eq(~filling),
            ),
        ]

        step, tile, place = Signal(step_bits), Signal.like(scan.tile[0]), Signal.like(scan.place)
        last_step = self.wire(step == store.setting("last_step", self.bank), 1, "last_step")
        last_tile = self.wire(tile == store.setting("last_tile", self.bank), 1, "last_tile")
        goes = self.wire(full[reading] & ~(self.hold & last_tile & (step == 0)), 1, "goes")
        self.comb += [
            self.bank.eq(banks[reading]),
            self.ends.eq(goes & last_step & last_tile),
            points.read.adr.eq(self.register(Cat(reading, step))),
        ]
        self.sync += [
            scan.valid[0].eq(goes),
            scan.bank[0].eq(self.bank),
            scan.first_step[0].eq(step == 0),
            scan.last_step[0].eq(last_step),
            scan.last_tile[0].eq(last_tile),
            scan.tile[0].eq(tile),
            scan.place.eq(place),
            scan.point.eq(points.read.dat_r),
            If(
                goes,
                place.eq(place + 1),
                If(last_step, step.eq(0), tile.eq(tile + 1)).Else(step.eq(step + 1)),
            ),
            If(self.ends, tile.eq(0), place.eq(0), full[reading].eq(0), reading.eq(~reading)),
        ]
