"""What every engine's core shares: its ports, back-pressure, and the rules of the two banks."""

from litex.soc.interconnect import stream
from migen import C, Cat, If, Mux, Signal

from yett_gateware.image import ADDRESS_BITS, VALUE_BITS, WORD_BITS
from yett_gateware.pipeline import Pipelined, Value
from yett_models.verdicts import ATTACK_BIT, SCORE_BITS

LOAD_LAYOUT = [("address", ADDRESS_BITS), ("data", VALUE_BITS), ("bank", 1)]
VERDICT_LAYOUT = [("score", SCORE_BITS), ("attack", 1), ("bank", 1)]


def record_layout(bits: int = WORD_BITS) -> list[tuple[str, int]]:
    return [("data", bits), ("bank", 1)]


def verdict_word(verdict: stream.Endpoint) -> Value:
    return Cat(verdict.score, C(0, ATTACK_BIT - SCORE_BITS), verdict.attack)


class Core(Pipelined):
    """The shell around an engine's free-running pipeline.

    sink:    records, the first code in the lowest bits. `last` marks a record's final beat, and
             `bank` names the model that judges it.
    source:  one verdict per record, in order.
    load:    writes to a bank. They wait until the last record of that bank has left.
    refused: pulses when a write names an address that the core does not have.

    A record enters only when the output queue has a place for its verdict, so a stalled source
    never has to stop the pipeline.
    """

    # Cycles that the output queue adds to a pipeline's own.
    QUEUE_LATENCY = 2

    def __init__(self, beat_bits: int) -> None:
        self.sink = stream.Endpoint(record_layout(beat_bits))
        self.source = stream.Endpoint(VERDICT_LAYOUT)
        self.load = stream.Endpoint(LOAD_LAYOUT)
        self.refused = Signal()
        self.admitted = stream.Endpoint(record_layout(beat_bits))

    def queue_verdicts(self, valid: Value, score: Value, attack: Value, bank: Value) -> None:
        """Close the shell around a pipeline that reads `admitted`. Set `latency` first."""
        sink, source = self.sink, self.source
        places = self.latency + 2
        self.queue = queue = stream.SyncFIFO(VERDICT_LAYOUT, places, buffered=True)
        self.comb += [
            queue.sink.valid.eq(valid),
            queue.sink.score.eq(score),
            queue.sink.attack.eq(attack),
            queue.sink.bank.eq(bank),
            queue.source.connect(source),
        ]

        inside_record = Signal()
        self.sync += If(sink.valid & sink.ready, inside_record.eq(~sink.last))
        enters = self.wire(sink.valid & sink.ready & ~inside_record)
        leaves = self.wire(source.valid & source.ready)

        def population(arrival: Value, departure: Value) -> Signal:
            count = Signal(max=places + 1)
            self.sync += count.eq(count + self.wire(arrival, 1) - self.wire(departure, 1))
            return count

        has_place = self.wire(inside_record | (population(enters, leaves) != places))
        in_bank = [
            population(enters & (sink.bank == bank), leaves & (source.bank == bank))
            for bank in (0, 1)
        ]
        self.comb += [
            sink.connect(self.admitted, omit={"valid", "ready"}),
            self.admitted.valid.eq(sink.valid & has_place),
            sink.ready.eq(self.admitted.ready & has_place),
            self.load.ready.eq(Mux(self.load.bank, in_bank[1], in_bank[0]) == 0),
        ]
