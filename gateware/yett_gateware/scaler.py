"""From a record's codes to a point's coordinates."""

from collections.abc import Callable
from functools import partial

from litex.soc.interconnect import stream
from migen import C, Cat, Mux, Record, Signal

from yett_gateware.blocks import Block
from yett_gateware.pipeline import Pipelined, Value, signed
from yett_gateware.records import RecordBuffer, Turn
from yett_gateware.store import Store
from yett_models.codes import CODE_BITS, MANTISSA_BITS, MISSING, ZERO
from yett_models.scaling.integer import (
    BIAS_BITS,
    FRACTION_BITS,
    GAIN_BITS,
    PRODUCT_LIFT,
    SCALE_SHIFT_BITS,
    Scale,
)

_MAGNITUDE_BITS = CODE_BITS - 1
_TERM_BITS = _MAGNITUDE_BITS + GAIN_BITS + PRODUCT_LIFT
_FINE_SHIFT_BITS = 3


class Scaler(Pipelined):
    """`coordinate` is that of `code`, as `yett_models.scaling.reference` gives it. `row` is the
    code's dimension, and `most`, the largest coordinate, is wanted `MOST_STAGE` cycles later.

    A code is a small float, so its mantissa is multiplied first and its exponent only shifts.
    """

    MOST_STAGE = 8
    latency = 11

    def __init__(self, code: Signal, row: Record, most: Value) -> None:
        below = self.wire(~code[-1], 1, "below")
        size = self.register(Mux(below, ZERO - code, code), _MAGNITUDE_BITS, "size")
        matches = self.register(code == row.category, 1, "matches")
        negative = self.register(below & (row.scale != Scale.MATCH.value), 1, "negative")
        scale = self.register(row.scale, name="scale")

        octave = size[MANTISSA_BITS:]
        normal = self.wire((scale == Scale.LINEAR.value) & (octave != 0), 1, "normal")
        number = self.wire(Mux(normal, Cat(size[:MANTISSA_BITS], 1), size), _MAGNITUDE_BITS)
        magnitude = self.register(Mux(scale == Scale.MATCH.value, matches, number), len(number))
        exponent = self.register(Mux(normal, octave - 1, 0), len(octave), "exponent")

        factors = self.register(magnitude), self.delay(row.gain, 3)
        product = self.register(factors[0] * factors[1], _TERM_BITS - PRODUCT_LIFT, "product")
        left = self.register(self.delay(row.shift, 2) - exponent, signed(SCALE_SHIFT_BITS + 1))
        # A multiplier may lie far from the shifter.
        product, left = self.register(product), self.register(left)
        shift = self.register(Mux(left[-1], 0, left), SCALE_SHIFT_BITS, "shift")

        lifted = self.wire(Cat(C(0, PRODUCT_LIFT), product))
        fine = self.register(lifted >> shift[:_FINE_SHIFT_BITS], _TERM_BITS, "fine")
        coarse = self.register(Cat(C(0, _FINE_SHIFT_BITS), shift[_FINE_SHIFT_BITS:]))
        term = self.register(fine >> coarse, _TERM_BITS, "term")

        shape = signed(_TERM_BITS + 2)
        signed_term = self.register(Mux(self.delay(negative, 6), -term, term), shape, "term")
        bias = self.delay(self.wire(row.bias, signed(BIAS_BITS)), 8)
        placed = self.register(bias + signed_term, shape, "placed")

        most = self.register(most, name="most")
        low, high = placed[FRACTION_BITS:][: len(most)], placed[FRACTION_BITS + len(most) : -1]
        over = self.register((high != 0) | (low & ~most != 0), 1, "over")
        under, low, most = map(self.register, (placed[-1], low, most))
        missing = self.delay(self.wire(code == MISSING, 1), 10)
        clamped = Mux(under, 0, Mux(over, most, low))
        self.coordinate = self.register(
            Mux(missing, self.delay(row.missing, 10), clamped), len(most), "coordinate"
        )


class Scalers(Pipelined):
    """Takes records from `sink`. At stage `latency` of each of a record's turns, `coordinates` has
    one from each unit of `block`. `most` gives a bank's largest coordinate."""

    latency = RecordBuffer.latency + Scaler.latency

    def __init__(
        self,
        sink: stream.Endpoint,
        features: int,
        store: Store,
        block: Block,
        most: Callable[[Value], Value],
    ) -> None:
        self.turn = turn = Turn(block.places)
        last_fold = partial(store.setting, "last_fold")
        self.records = records = RecordBuffer(sink, features, turn, last_fold)

        def address(stage: int) -> tuple[Value, Value]:
            return turn.bank[stage], turn.fold[stage]

        early, bits = address(records.COLUMN_STAGE - 1), records.counter.column_bits
        columns = [
            self.wire(store.field(block, unit, "column", *early), bits)
            for unit in range(block.units)
        ]
        limit = most(turn.bank[records.latency + Scaler.MOST_STAGE])
        scalers = [
            Scaler(code, store.row(block, unit, *address(records.latency - 2)), limit)
            for unit, code in enumerate(records.read(columns))
        ]
        self.submodules += scalers
        self.coordinates = [each.coordinate for each in scalers]
