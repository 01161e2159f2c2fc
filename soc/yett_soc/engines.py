"""The engines as one peripheral: registers steer a stream of words into their cores."""

from collections.abc import Sequence
from enum import IntEnum

from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import Array, Case, Cat, If, Signal, bits_for

from yett_gateware.core import Core
from yett_gateware.engines import Capacity
from yett_gateware.image import WORD_BITS
from yett_gateware.loader import Loader
from yett_gateware.pipeline import Value, parts
from yett_models.codes import MAX_RECORD_CODES
from yett_models.forest.integer import MAX_FORESTS
from yett_soc.protocol import BEAT_BYTES
from yett_soc.streams import cut

_WORD, _BEAT = [("data", WORD_BITS)], [("data", 8 * BEAT_BYTES)]
_HANDSHAKE = {"valid", "ready"}


class Route(IntEnum):
    """Where the stream goes."""

    NOWHERE = 0  # only its checksum is wanted
    CPU = 1
    RECORDS = 2
    IMAGE = 3
    DRAM = 4


class DramPorts:
    """While `replaying`, the engine takes `records` and gives `verdicts` here, whatever the route.
    `stored` and `fetched` are the words of `Route.DRAM`. With no DRAM, all of them stay idle."""

    def __init__(self) -> None:
        self.replaying = Signal()
        self.records, self.verdicts = stream.Endpoint(_BEAT), stream.Endpoint(_WORD)
        self.stored, self.fetched = stream.Endpoint(_WORD), stream.Endpoint(_WORD)


class VerdictWords(LiteXModule):
    """A core's verdicts, a word at a time up to `last_word`, which is marked `last`."""

    def __init__(self, core: Core, last_word: Value) -> None:
        verdicts = core.source
        if core.words == 1:
            self.source = stream.Endpoint(_WORD)
            self.comb += [
                verdicts.connect(self.source, omit={"bank", "last"}),
                self.source.last.eq(1),
            ]
            return
        # The multiplexer is wide, so a register parts it from the bus.
        self.cut = cut(_WORD)
        words, self.source = self.cut.sink, self.cut.source
        index = Signal(max=core.words)
        self.comb += [
            words.valid.eq(verdicts.valid),
            words.data.eq(Array(parts(verdicts.data, WORD_BITS))[index]),
            words.last.eq(index == last_word),
            verdicts.ready.eq(words.ready & words.last),
        ]
        self.sync += If(
            words.valid & words.ready, If(words.last, index.eq(0)).Else(index.eq(index + 1))
        )


class Engines(LiteXModule):
    """Sends `words` along a `Route`, to the selected engine and bank.

    A read on `bus` waits for the next word that the route gives back: the stream's own, or one of
    a verdict or from DRAM. `record_in` and `verdict_out` pulse for the counters.
    """

    def __init__(self, capacities: Sequence[Capacity], words: stream.Endpoint) -> None:
        self.bus = bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        self.dram = dram = DramPorts()
        self.record_in = Signal()
        self.verdict_out = Signal()

        self.route = CSRStorage(bits_for(max(Route).value), name="route")
        self.selected = CSRStorage(bits_for(len(capacities) - 1), name="selected")
        self.bank = CSRStorage(name="bank")
        self.forest = CSRStorage(bits_for(MAX_FORESTS - 1), name="forest")
        self.last_word = CSRStorage(bits_for(MAX_RECORD_CODES // 2 - 1), name="last_word")
        most_words = max(capacity.verdict_words for capacity in capacities)
        self.last_verdict_word = CSRStorage(bits_for(most_words - 1), name="last_verdict_word")
        self.image_restart = CSR(name="image_restart")
        self.image_sound = CSRStatus(name="image_sound")

        self.loader = loader = Loader()
        self.pairs = pairs = stream.Converter(WORD_BITS, 8 * BEAT_BYTES)
        self.entry = entry = cut(_BEAT)
        records, verdicts = entry.source, stream.Endpoint(_WORD)
        cores = [capacity.build(beat_bits=8 * BEAT_BYTES) for capacity in capacities]
        self.submodules += cores
        for index, core in enumerate(cores):
            given = VerdictWords(core, self.last_verdict_word.storage)
            self.submodules += given
            if core.choice_bits:
                self.comb += core.sink.forest.eq(self.forest.storage)
            self.comb += [
                records.connect(core.sink, omit=_HANDSHAKE),
                core.sink.bank.eq(self.bank.storage),
                loader.source.connect(core.load, omit=_HANDSHAKE),
                If(
                    self.selected.storage == index,
                    records.connect(core.sink, keep=_HANDSHAKE),
                    loader.source.connect(core.load, keep=_HANDSHAKE),
                    given.source.connect(verdicts),
                ),
            ]

        word_index = Signal.like(self.last_word.storage)
        self.sync += If(
            pairs.sink.valid & pairs.sink.ready,
            If(pairs.sink.last, word_index.eq(0)).Else(word_index.eq(word_index + 1)),
        )
        refused = Signal()
        self.sync += If(self.image_restart.re, refused.eq(0)).Elif(
            Cat(core.refused for core in cores) != 0, refused.eq(1)
        )

        inbox = stream.Endpoint(_WORD)
        self.comb += [
            inbox.ready.eq(bus.cyc & bus.stb & ~bus.ack),
            pairs.sink.last.eq(word_index == self.last_word.storage),
            [end.data.eq(words.data) for end in (pairs.sink, loader.sink, dram.stored)],
            loader.sink.bank.eq(self.bank.storage),
            loader.reset.eq(self.image_restart.re),
            self.image_sound.status.eq(loader.idle & ~refused),
            Case(
                self.route.storage,
                {
                    Route.NOWHERE.value: words.ready.eq(1),
                    Route.CPU.value: words.connect(inbox),
                    Route.RECORDS.value: [
                        words.connect(pairs.sink, keep=_HANDSHAKE),
                        verdicts.connect(inbox),
                    ],
                    Route.IMAGE.value: words.connect(loader.sink, keep=_HANDSHAKE),
                    Route.DRAM.value: [
                        words.connect(dram.stored, keep=_HANDSHAKE),
                        dram.fetched.connect(inbox),
                    ],
                },
            ),
            If(
                dram.replaying, dram.records.connect(entry.sink), verdicts.connect(dram.verdicts)
            ).Else(pairs.source.connect(entry.sink)),
        ]
        self.sync += [
            self.record_in.eq(records.valid & records.ready & records.last),
            self.verdict_out.eq(verdicts.valid & verdicts.ready & verdicts.last),
            bus.ack.eq(inbox.valid & inbox.ready),
            bus.dat_r.eq(inbox.data),
        ]
