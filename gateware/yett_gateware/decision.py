"""Choosing a class from a score for each."""

from migen import Cat, If, Mux, Signal

from yett_gateware.core import first_word
from yett_gateware.pipeline import DelayLine, Pipelined, Value, signed
from yett_models.verdicts import SCORE_BITS


class Decision(Pipelined):
    """`yett_models.deciding.decide`, for signed scores that are never the least of their width.

    It takes a class in each cycle up to the `final` one, and at least a cycle passes before the
    next record's. `latency` cycles after, it has a verdict's `first` word, and all the `scores`.
    """

    latency = 2

    def __init__(
        self, classes: int, valid: Value, final: Value, index: Value, total: Value, row: list[Value]
    ) -> None:
        known, attack = row
        shape, floor = signed(len(total)), -(1 << len(total) - 1)
        best, second = (Signal(shape, name=name, reset=floor) for name in ("best", "second"))
        winner = Signal(len(index) + 1, reset_less=True)
        seen, rivalled = Signal(), Signal()
        self.ends = ends = DelayLine(self.wire(valid & final, 1), reset=True)
        self.sync += If(
            ends[1], best.eq(best.reset), second.eq(second.reset), seen.eq(0), rivalled.eq(0)
        ).Elif(
            valid & known,
            seen.eq(1),
            rivalled.eq(seen),
            If(total > best, best.eq(total), second.eq(best), winner.eq(Cat(index, attack))).Elif(
                total > second, second.eq(total)
            ),
        )
        rival = self.wire(Mux(rivalled, second, 0), shape, "rival")
        lead, winner = (
            self.register(best - rival, signed(SCORE_BITS), "lead"),
            self.register(winner),
        )

        self.scores = [Signal(shape, name="score") for _ in range(classes)]
        arrives, index, total = DelayLine(valid, reset=True), *map(self.register, (index, total))
        self.submodules += arrives
        for number, each in enumerate(self.scores):
            self.sync += If(ends[2], each.eq(0)).Elif(
                arrives[1] & (index == number), each.eq(total)
            )
        self.valid = ends[self.latency]
        self.first = first_word(lead, winner[:-1], winner[-1])
