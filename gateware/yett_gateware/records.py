"""Taking records in: counting their beats, and holding one while a pipeline reads its codes."""

from collections.abc import Callable, Sequence

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import Array, Cat, If, Mux, Signal, bits_for, log2_int

from yett_gateware.memory import DualPortMemory
from yett_gateware.pipeline import DelayLine, Pipelined, Value, parts
from yett_models.codes import CODE_BITS


class Turn(LiteXModule):
    """One fold of one record. The front end drives stage 0, and each line has every stage."""

    def __init__(self, folds: int) -> None:
        self.valid = DelayLine(Signal(name="valid"), reset=True)
        self.final = DelayLine(Signal(name="final"))
        self.bank = DelayLine(Signal(name="bank"))
        self.fold = DelayLine(Signal(max=max(folds, 2), name="fold"))


class BeatCounter(Pipelined):
    """`index` is the place in its record of the beat on `sink`. It stops at `beats`.

    A column has `column_bits`: its beat, above `place_bits` for its place in that beat.
    """

    def __init__(self, sink: stream.Endpoint, features: int) -> None:
        per_beat = len(sink.data) // CODE_BITS
        self.beats = -(-features // per_beat)
        self.index = index = Signal(max=self.beats + 1)
        self.place_bits = log2_int(per_beat)
        self.column_bits = self.place_bits + bits_for(self.beats)
        self.sync += If(
            sink.valid & sink.ready,
            If(sink.last, index.eq(0)).Elif(index != self.beats, index.eq(index + 1)),
        )


class RecordBuffer(Pipelined):
    """One record arrives, beat by beat, while the turns of the one before read its codes.

    `last_fold` gives a bank's setting. A record's turns follow without a gap, and the first waits
    while `hold` is high; `starts` is high in the cycle before its stage 0.
    """

    COLUMN_STAGE = 2
    latency = 5

    def __init__(
        self, sink: stream.Endpoint, features: int, turn: Turn, last_fold: Callable[[Value], Value]
    ) -> None:
        self.hold, self.starts = Signal(), Signal()
        self.counter = counter = BeatCounter(sink, features)
        filling, reading = Signal(), Signal()
        full = Array(Signal(name="full") for _ in range(2))
        banks = Array(Signal(name="bank", reset_less=True) for _ in range(2))
        last_folds = Array(map(last_fold, banks))
        fold = Signal.like(turn.fold[0])
        final = self.wire(fold == last_folds[reading], 1, "final")
        turning = self.wire(full[reading] & ~(self.hold & (fold == 0)), 1, "turning")
        self.comb += [sink.ready.eq(~full[filling]), self.starts.eq(turning & (fold == 0))]
        self.sync += [
            turn.valid[0].eq(turning),
            turn.bank[0].eq(banks[reading]),
            turn.final[0].eq(final),
            turn.fold[0].eq(fold),
            If(
                sink.valid & sink.ready & sink.last,
                full[filling].eq(1),
                banks[filling].eq(sink.bank),
                filling.eq(~filling),
            ),
            If(
                turning,
                If(final, fold.eq(0), full[reading].eq(0), reading.eq(~reading)).Else(
                    fold.eq(fold + 1)
                ),
            ),
        ]
        # Writes reach the copies as late as reads do, so a half is free once its last turn starts.
        stored = sink.valid & sink.ready & (counter.index != counter.beats)
        self._access = [
            self.delay(self.wire(each), 2)
            for each in (stored, Cat(filling, counter.index), sink.data, reading)
        ]

    def read(self, columns: Sequence[Signal]) -> list[Signal]:
        """From columns at `COLUMN_STAGE`, their codes at stage `latency`. Each column has its own
        copy of the record, so any wiring is possible."""
        writing, written, beat, half = map(self.copy, self._access)
        place_bits, codes = self.counter.place_bits, []
        for column in columns:
            copy = DualPortMemory(len(beat), 2 * self.counter.beats, apart=True)
            self.submodules += copy
            self.comb += [
                copy.write.we.eq(writing),
                copy.write.adr.eq(written),
                copy.write.dat_w.eq(beat),
                copy.read.adr.eq(Cat(half, column[place_bits:])),
            ]
            codes.append(self._choose(parts(copy.read.dat_r, CODE_BITS), column[:place_bits]))
        return codes

    def _choose(self, codes: list[Value], place: Value) -> Signal:
        """In two stages, of which the first is short, since block RAM's output is slow."""
        place = self.register(place, name="place")
        halved = [
            self.register(Mux(place[0], odd, even), CODE_BITS, "halved")
            for even, odd in zip(codes[::2], codes[1::2], strict=True)
        ]
        rest = self.register(place >> 1, name="place")
        return self.register(Array(halved)[rest], CODE_BITS, "code")
