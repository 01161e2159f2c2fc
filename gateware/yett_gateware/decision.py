"""Choosing a class from a score for each."""

from migen import Cat, If, Mux, Signal, value_bits_sign

from yett_gateware.core import first_word
from yett_gateware.pipeline import DelayLine, Pipelined, Value, signed
from yett_models.verdicts import SCORE_BITS

# Whether there is a score, its class, and its value.
Arrival = tuple[Value, Value, Value]


class Peak(Pipelined):
    """`greatest` of the values that `count`, from the one that `opens` on, and the first among
    equals. A cycle after each, `beats` says whether it will take that place.

    A value is compared with both that could hold the place by then, so no comparison is in a loop.
    """

    latency = 2

    def __init__(self, value: Value, opens: Value, counts: Value) -> None:
        self.value, opens, counts = map(self.register, (value, opens, counts))
        self.greatest = Signal(value_bits_sign(value), name="greatest", reset_less=True)
        self.beats = Signal(name="beats")
        self.beat = self.register(self.beats, 1, "beat")
        self.over_last = self.register(value > self.value, 1, "over_last")
        self.over_greatest = self.register(value > self.greatest, 1, "over_greatest")
        higher = Mux(self.beat, self.over_last, self.over_greatest)
        self.comb += self.beats.eq(counts & (opens | higher))
        self.sync += If(self.beats, self.greatest.eq(self.value))


class Decision(Pipelined):
    """`yett_models.deciding.decide`, for signed scores.

    It takes a class in each cycle up to the `final` one, and at least a cycle passes before the
    next record's. `latency` cycles after, it has the `lead`, and a verdict's `first` word.
    """

    latency = Peak.latency + 1

    def __init__(
        self, valid: Value, final: Value, index: Value, total: Value, row: list[Value]
    ) -> None:
        known, attack = row
        shape, counts = signed(len(total)), self.wire(valid & known, 1, "counts")
        self.ends = ends = DelayLine(self.wire(valid & final, 1), reset=True)
        seen, rivalled = Signal(), Signal()
        self.sync += If(ends[1], seen.eq(0), rivalled.eq(0)).Elif(
            counts, seen.eq(1), rivalled.eq(seen)
        )
        self.best = best = Peak(total, ~seen, counts)
        winner = self.register(self.kept(self.register(Cat(index, attack)), best.beats))

        second, seconds = Signal(shape, name="second", reset_less=True), Signal(name="seconds")
        over_second = self.register(total > second, 1, "over_second")
        higher = Mux(
            best.beat, best.over_greatest, Mux(self.register(seconds), best.over_last, over_second)
        )
        self.comb += seconds.eq(self.register(counts) & (self.register(~rivalled, 1) | higher))
        self.sync += If(seconds | best.beats, second.eq(Mux(best.beats, best.greatest, best.value)))
        rival = self.wire(Mux(self.register(rivalled), second, 0), shape, "rival")
        self.lead = self.register(best.greatest - rival, signed(SCORE_BITS), "lead")

        self.arrives = DelayLine(valid, reset=True)
        self._seconds = seconds
        self._arrival = self.arrives[2], self.delay(index, 2), self.register(best.value)
        self.valid = ends[self.latency]
        self.first = first_word(self.lead, winner[:-1], winner[-1])

    def scores(self, count: int, clear: Value, other: Arrival | None = None) -> list[Signal]:
        """Each class's, from `valid` until `clear`. An `other` may fill the places after them."""
        valid, index, total = self._arrival
        shape = signed(len(total))
        if other:
            index = self.wire(Mux(valid, index, other[1]), name="index")
            valid, total = valid | other[0], self.wire(Mux(valid, total, other[2]), shape)
        scores = [Signal(shape, name="score") for _ in range(count)]
        for number, each in enumerate(scores):
            self.sync += If(clear, each.eq(0)).Elif(valid & (index == number), each.eq(total))
        return scores

    def ranked(self, tag: Value) -> tuple[Signal, Signal]:
        """Of a value that comes with each class: the winner's and the next one's, from `valid`
        until the next record."""
        tag, beats = self.register(tag), self.best.beats
        first = self.kept(tag, beats)
        return first, self.kept(Mux(beats, first, tag), self._seconds | beats)
