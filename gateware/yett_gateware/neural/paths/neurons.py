"""Finding a layer's next important neuron, and where the array computes it."""

from litex.soc.interconnect import stream
from migen import C, Cat, If, Mux, NextState, NextValue, Signal, log2_int

from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.marks import Request, mark_address
from yett_gateware.neural.paths.unit import Unit
from yett_gateware.pipeline import Value, signed
from yett_models.neural.instructions import REGISTER_BITS


class Finder(Unit):
    """`findneuron`, whose job holds still. Its `answer` is there when it is done."""

    def __init__(self, layout: Layout, job: stream.Endpoint, forward: Value) -> None:
        super().__init__()
        self.request, fsm = Request(layout), self.fsm
        self.marks = Signal(2 * layout.capacity.rows)
        low = log2_int(len(self.marks))
        place, found = self.variable(REGISTER_BITS + 1, "place"), self.variable(1, "found")
        beyond = self.register(place >= job.outputs, 1, "beyond")
        self.answer = self.register(Mux(beyond, 0, place + 1), REGISTER_BITS, "answer")
        word = Cat(*[0] * low, place[low:])
        self.sync += self.request.address.eq(mark_address(job.output_mark, word))

        later = self.register(C((1 << len(self.marks)) - 1) << place[:low], len(self.marks))
        marks = self.register(self.marks & later, name="marks")
        lowest = self.register(marks & self.wire(-marks, len(marks)), name="lowest")
        index = Cat(
            Cat(bit for n, bit in enumerate(lowest) if n >> digit & 1) != 0 for digit in range(low)
        )
        self.on_start("CHECK", (place, job.b), (found, forward))
        fsm.act("CHECK", NextState("JUDGE"))
        fsm.act("JUDGE", If(beyond | found, NextState("IDLE")).Else(NextState("ASK")))
        fsm.act("ASK", self.request.valid.eq(1), If(self.request.ready, NextState("WAIT")))
        fsm.act("WAIT", If(self.request.answered, NextState("TEST")))
        fsm.act(
            "TEST",
            If(marks == 0, NextValue(place, word + len(marks)), NextState("CHECK")).Else(
                NextState("TAKE")
            ),
        )
        fsm.act(
            "TAKE",
            NextValue(place, Cat(index, place[low:])),
            NextValue(found, 1),
            NextState("CHECK"),
        )


class Cursor(Unit):
    """Steps through a layer's tiles to the neuron that a `csps` names, with no division. Neurons
    come in order, so it goes on from the last one, unless it has to `forget`.

    When it is done, `fields` make the job that neuron's alone.
    """

    def __init__(self, layout: Layout, job: stream.Endpoint) -> None:
        super().__init__()
        self.forget, fsm = Signal(), self.fsm
        columns, offset = layout.capacity.columns, signed(layout.offset_bits)
        known, layer = Signal(), self.variable(len(job.layer), "layer")
        neuron, ahead = (self.variable(REGISTER_BITS, name) for name in ("neuron", "ahead"))
        tile, across = (self.variable(len(n), "left") for n in (job.last_tile, job.last_x))
        x, y, channel = (self.variable(offset, name) for name in ("x", "y", "channel"))
        place, biases = (self.variable(len(n), "row") for n in (job.first_place, job.first_tile))
        last_tile, last_x = (self.register(each == 0, 1, "last") for each in (tile, across))
        width = self.wire(Mux(last_tile, job.tail, columns), len(job.tail), "width")
        far = self.register(ahead[len(width) :] != 0, 1, "far")

        new_place = [tile.eq(job.last_tile), channel.eq(0)]
        new_place += place.eq(job.first_place), biases.eq(job.first_tile)
        new_row = [across.eq(job.last_x), x.eq(job.x_start)]
        steps = self.wire(fsm.ongoing("STEP") & (far | (ahead[: len(width)] >= width)), 1, "steps")
        continues = self.register(known & (layer == job.layer) & (neuron <= job.a), 1, "continues")
        self.sync += [
            If(
                self.start & ~continues,
                *(*new_place, *new_row, y.eq(job.y_start), neuron.eq(1), ahead.eq(0)),
            ),
            If(
                fsm.ongoing("AIM"),
                ahead.eq(ahead + self.wire(job.a - neuron, REGISTER_BITS)),
                *(neuron.eq(job.a), layer.eq(job.layer), known.eq(1)),
            ),
            If(
                steps,
                ahead.eq(ahead - width),
                tile.eq(tile - 1),
                channel.eq(channel + Mux(job.pool, columns, 0)),
                place.eq(place + job.tile_places),
                biases.eq(biases + Mux(job.pool, 0, 1)),
                If(
                    last_tile,
                    *(*new_place, across.eq(across - 1), x.eq(x + job.x_stride)),
                    If(last_x, *new_row, y.eq(y + job.y_stride)),
                ),
            ),
            If(self.forget, known.eq(0)),
        ]
        self.on_start("AIM")
        fsm.act("AIM", NextState("LOOK"))
        fsm.act("LOOK", NextState("STEP"))
        fsm.act("STEP", If(steps, NextState("LOOK")).Else(NextState("IDLE")))
        self.fields = {
            **dict.fromkeys(("last_tile", "last_x", "last_y"), C(0)),
            "x_start": self.register(x + channel, offset),
            "y_start": y,
            "first_place": place,
            "first_tile": biases,
            "tail": C(columns),
            "column": ahead,
        }
