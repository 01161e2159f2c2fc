"""Replay: records from DRAM through an engine, and their verdicts back."""

from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import If, Signal, bits_for

from yett_gateware.image import WORD_BITS
from yett_gateware.pipeline import Pipelined
from yett_models.codes import CODE_BITS, MAX_RECORD_CODES
from yett_models.verdicts import ATTACK_BIT
from yett_soc.checksum import Checksum
from yett_soc.dram import Dram
from yett_soc.engines import DramPorts
from yett_soc.protocol import BEAT_BYTES, REPLAY_COUNTERS

# An engine's queue holds far fewer records than this.
_MOST_INSIDE = 4095


class Replay(Pipelined):
    """Joins the DRAM's streams to the engines' ports.

    Writing `records` starts a pass, which takes that many from the DRAM's reader and gives their
    verdicts to its writer. `stop` makes the record that is entering the last. Between passes the
    firmware has both streams, to upload, to fetch verdicts and to test the memory.

    The counters are those of `protocol.REPLAY_COUNTERS`, and hold still once `running` falls.
    """

    def __init__(self, dram: Dram, ports: DramPorts) -> None:
        self.last_beat = CSRStorage(
            bits_for(MAX_RECORD_CODES * CODE_BITS // 8 // BEAT_BYTES - 1), name="last_beat"
        )
        self.records = CSR(32, name="records")
        self.stop = CSRStorage(name="stop")
        self.running = CSRStatus(name="running")
        self.test_word = CSR(WORD_BITS, name="test_word")

        reader, writer = dram.reader, dram.writer
        beats, records, verdicts = reader.source, ports.records, ports.verdicts
        start, running, remaining = self.records.re, self.running.status, self.records.w
        feeding, judged = Signal(), Signal()
        beat, inside = Signal.like(self.last_beat.storage), Signal(max=_MOST_INSIDE + 1)

        self.halves = halves = stream.Converter(8 * BEAT_BYTES, WORD_BITS)
        self.comb += [
            ports.replaying.eq(running),
            halves.source.connect(ports.fetched),
            [end.data.eq(beats.data) for end in (records, halves.sink)],
            records.last.eq(beat == self.last_beat.storage),
            writer.hold.eq(feeding),
            reader.cancel.eq(running & ~feeding),
            If(feeding, beats.connect(records, keep={"valid", "ready"}))
            .Elif(running, beats.ready.eq(1))
            .Else(beats.connect(halves.sink, keep={"valid", "ready"})),
            If(
                running,
                verdicts.connect(writer.sink, omit={"last"}),
                writer.sink.last.eq(~feeding & (inside == 1) & verdicts.last),
            )
            .Elif(self.test_word.re, writer.sink.valid.eq(1), writer.sink.data.eq(self.test_word.r))
            .Else(ports.stored.connect(writer.sink)),
        ]

        taken = self.wire(records.valid & records.ready)
        enters = self.wire(taken & (beat == 0))
        written = self.wire(verdicts.valid & verdicts.ready)
        leaves = self.wire(written & verdicts.last)
        self.sync += [
            inside.eq(inside + enters - leaves),
            If(taken, beat.eq(beat + 1)),
            If(
                taken & records.last,
                beat.eq(0),
                remaining.eq(remaining - 1),
                If((remaining == 1) | self.stop.storage, feeding.eq(0)),
            ),
            If(leaves, judged.eq(1)),
            If(~feeding & (inside == 0) & reader.idle & writer.idle.status, running.eq(0)),
            If(start, running.eq(1), feeding.eq(1), judged.eq(0), remaining.eq(self.records.r)),
        ]

        left, wrote, word = map(self.register, (leaves, written, verdicts.data))
        in_details = Signal()
        self.sync += If(wrote, in_details.eq(~left))
        steps = {
            "cycles": running,
            "record_cycles": inside,
            "first_verdict_cycles": ~judged,
            "records": left,
            "attacks": wrote & ~in_details & word[ATTACK_BIT],
            "bursts_read": dram.burst_read,
            "bursts_written": dram.burst_written,
        }
        for name, step in steps.items():
            counter = CSRStatus(8 * REPLAY_COUNTERS[name].itemsize, name=f"count_{name}")
            setattr(self, f"_count_{name}", counter)
            self.sync += If(start, counter.status.eq(0)).Elif(
                running, counter.status.eq(counter.status + self.wire(step))
            )

        folded = self.register(records.data[:WORD_BITS] + records.data[WORD_BITS:], WORD_BITS)
        self.records_sum = Checksum(folded, self.register(taken), start)
        self.verdicts_sum = Checksum(word, wrote, start)
        self.records_checksum = CSRStatus(32, name="records_checksum")
        self.verdicts_checksum = CSRStatus(32, name="verdicts_checksum")
        self.comb += [
            self.records_checksum.status.eq(self.records_sum.value),
            self.verdicts_checksum.status.eq(self.verdicts_sum.value),
        ]
