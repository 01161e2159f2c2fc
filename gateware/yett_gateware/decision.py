"""Choosing a class from a score for each."""

from migen import Cat, If, Mux, Signal, value_bits_sign

from yett_gateware.core import first_word
from yett_gateware.pipeline import DelayLine, Pipelined, Value, signed
from yett_models.verdicts import SCORE_BITS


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
    next record's. `latency` cycles after, it has a verdict's `first` word, and all the `scores`.
    """

    latency = Peak.latency + 1

    def __init__(
        self, classes: int, valid: Value, final: Value, index: Value, total: Value, row: list[Value]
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
        lead = self.register(best.greatest - rival, signed(SCORE_BITS), "lead")

        self.scores = [Signal(shape, name="score") for _ in range(classes)]
        self.arrives = arrives = DelayLine(valid, reset=True)
        index, total = self.delay(index, 2), self.register(best.value)
        for number, each in enumerate(self.scores):
            self.sync += If(ends[self.latency], each.eq(0)).Elif(
                arrives[2] & (index == number), each.eq(total)
            )
        self.valid = ends[self.latency]
        self.first = first_word(lead, winner[:-1], winner[-1])
