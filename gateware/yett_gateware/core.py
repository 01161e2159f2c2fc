"""What every engine's core shares: its ports, back-pressure, and the rules of the two banks."""

from typing import ClassVar

from litex.soc.interconnect import stream
from migen import C, Cat, If, Mux, Signal

from yett_gateware.image import ADDRESS_BITS, VALUE_BITS, WORD_BITS
from yett_gateware.pipeline import Pipelined, Value
from yett_models.verdicts import CLASS_BITS, FAULT_BITS

LOAD_LAYOUT = [("address", ADDRESS_BITS), ("data", VALUE_BITS), ("bank", 1)]


def record_layout(bits: int = WORD_BITS) -> list[tuple[str, int]]:
    return [("data", bits), ("bank", 1)]


def first_word(score: Value, class_index: Value, attack: Value) -> Value:
    """Of a verdict, from a score of `SCORE_BITS`."""
    return Cat(score, class_index, *[0] * (CLASS_BITS - len(class_index)), attack)


class Core(Pipelined):
    """The shell around an engine's free-running pipeline.

    sink:    records, the first code in the lowest bits. `last` marks a record's final beat, and
             `bank` names the model that judges it. A record waits while a write to its bank is
             on its way. With `choice_bits`, `forest` chooses within the bank.
    source:  one verdict per record, in order, as `words` of 32 bits, the first in the lowest.
    load:    writes to a bank. They wait until the last record of that bank has left.
    refused: pulses when a write names an address that the core does not have.
    fault:   a `Fault`, for one cycle, before a verdict that carries it. Only programs have them.

    With several `lanes`, a beat has that many records or verdicts, the first in the lowest bits.

    A record enters only when the output queue has a place for its verdict, so a stalled source
    never has to stop the pipeline.
    """

    # What `latency` assumes, to end a sentence in an export's page.
    LATENCY_CASE: ClassVar[str]
    # The word of a verdict from which on it is 16-bit outputs that another core can take, or 0.
    FIRST_OUTPUT_WORD: ClassVar[int] = 0
    # Cycles that the output queue adds to a pipeline's own.
    QUEUE_LATENCY = 2
    # Cycles by which a count's flags trail the ports, which keeps the handshakes short.
    _LAG = 2

    def __init__(
        self, beat_bits: int, *, lanes: int = 1, words: int = 1, choice_bits: int = 0
    ) -> None:
        self.lanes, self.words, self.choice_bits = lanes, words, choice_bits
        records = record_layout(beat_bits) + [("forest", choice_bits)] * bool(choice_bits)
        self.sink = stream.Endpoint(records)
        self.source = stream.Endpoint(record_layout(lanes * words * WORD_BITS))
        self.load = stream.Endpoint(LOAD_LAYOUT)
        self.refused = Signal()
        self.fault: Value = C(0, FAULT_BITS)
        self.admitted = stream.Endpoint(records)

    def queue_verdicts(
        self,
        valid: Value,
        bank: Value,
        verdicts: Value,
        write_latency: int,
        inside: int | None = None,
        seldom: bool = False,
    ) -> None:
        """Close the shell around a pipeline that reads `admitted`. It is kept supplied with the
        records that it can have `inside`: by default one for each cycle of `latency`. Verdicts
        that come `seldom` leave in every other cycle at most, which spares wide ones an enable."""
        sink, source, load = self.sink, self.source, self.load
        usual = inside or self.latency + 1
        places = usual + self._LAG
        self.queue = queue = stream.SyncFIFO(source.description, places, buffered=not seldom)
        self.comb += [
            queue.sink.valid.eq(valid),
            queue.sink.data.eq(verdicts),
            queue.sink.bank.eq(bank),
        ]
        leaves = self.wire(source.valid & source.ready, 1, "leaves")
        if seldom:
            self.sync += source.valid.eq(queue.source.valid & ~leaves)
            self.comb += [
                source.payload.raw_bits().eq(self.register(queue.source.payload.raw_bits())),
                queue.source.ready.eq(leaves),
            ]
        else:
            self.comb += queue.source.connect(source)

        inside_record = Signal()
        self.sync += If(sink.valid & sink.ready, inside_record.eq(~sink.last))
        enters = self.wire(sink.valid & sink.ready & ~inside_record, 1, "enters")

        def flag(value: Value) -> Signal:
            signal = Signal(name="flag")
            self.sync += signal.eq(value)
            return signal

        def population(arrived: Value, departed: Value) -> Signal:
            count = Signal(max=places + 1)
            self.sync += If(arrived != departed, count.eq(Mux(arrived, count + 1, count - 1)))
            return count

        crowded = flag(population(flag(enters), flag(leaves)) >= usual)
        occupied, closed = [], []
        for each in (0, 1):
            arrives = self.wire(enters & (sink.bank == each), 1)
            arrived = flag(arrives)
            count = population(arrived, flag(leaves & (source.bank == each)))
            occupied.append(flag(arrives | arrived | (count != 0)))

            written = self.wire(load.valid & load.ready & (load.bank == each), 1)
            on_its_way = Signal(write_latency)
            self.sync += on_its_way.eq(Cat(written, on_its_way))
            closed.append(flag(written | (on_its_way != 0)))

        may_enter = self.wire(inside_record | ~(crowded | Mux(sink.bank, *closed[::-1])), 1)
        self.comb += [
            sink.connect(self.admitted, omit={"valid", "ready"}),
            self.admitted.valid.eq(sink.valid & may_enter),
            sink.ready.eq(self.admitted.ready & may_enter),
            load.ready.eq(~Mux(load.bank, *occupied[::-1])),
        ]
