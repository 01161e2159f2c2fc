"""The engines as one peripheral: registers steer a stream of words into their cores."""

from collections.abc import Sequence
from enum import IntEnum

from litex.gen import LiteXModule
from litex.soc.interconnect import stream, wishbone
from litex.soc.interconnect.csr import CSR, CSRStatus, CSRStorage
from migen import Case, Cat, If, Signal, bits_for

from yett_gateware.core import verdict_word
from yett_gateware.engines import Capacity
from yett_gateware.loader import Loader
from yett_models.codes import MAX_RECORD_CODES


class Route(IntEnum):
    """Where the stream goes."""

    NOWHERE = 0  # only its checksum is wanted
    CPU = 1
    RECORDS = 2
    IMAGE = 3


class Engines(LiteXModule):
    """Sends `words` along a `Route`, to the selected engine and bank.

    A read on `bus` takes the next word routed to the CPU, or else the engine's next verdict, and
    waits until there is one. `record_in` and `verdict_out` pulse for the counters.
    """

    def __init__(self, capacities: Sequence[Capacity], words: stream.Endpoint) -> None:
        self.bus = bus = wishbone.Interface(data_width=32, address_width=32, addressing="word")
        self.record_in = Signal()
        self.verdict_out = Signal()

        self.route = CSRStorage(2, name="route")
        self.selected = CSRStorage(bits_for(len(capacities) - 1), name="selected")
        self.bank = CSRStorage(name="bank")
        self.last_word = CSRStorage(bits_for(MAX_RECORD_CODES // 2 - 1), name="last_word")
        self.image_restart = CSR(name="image_restart")
        self.image_sound = CSRStatus(name="image_sound")

        self.loader = loader = Loader()
        cores = [capacity.build() for capacity in capacities]
        self.submodules += cores
        records = stream.Endpoint(cores[0].sink.description)
        verdicts = stream.Endpoint(cores[0].source.description)
        handshake = {"valid", "ready"}
        for index, core in enumerate(cores):
            self.comb += [
                records.connect(core.sink, omit=handshake),
                loader.source.connect(core.load, omit=handshake),
                If(
                    self.selected.storage == index,
                    records.connect(core.sink, keep=handshake),
                    loader.source.connect(core.load, keep=handshake),
                    core.source.connect(verdicts),
                ),
            ]

        word_index = Signal.like(self.last_word.storage)
        self.sync += If(
            records.valid & records.ready,
            If(records.last, word_index.eq(0)).Else(word_index.eq(word_index + 1)),
        )
        refused = Signal()
        self.sync += If(self.image_restart.re, refused.eq(0)).Elif(
            Cat(core.refused for core in cores) != 0, refused.eq(1)
        )

        wanted = Signal()
        self.comb += [
            wanted.eq(bus.cyc & bus.stb & ~bus.ack),
            records.last.eq(word_index == self.last_word.storage),
            [(e.data.eq(words.data), e.bank.eq(self.bank.storage)) for e in (records, loader.sink)],
            loader.reset.eq(self.image_restart.re),
            self.image_sound.status.eq(loader.idle & ~refused),
            Case(
                self.route.storage,
                {
                    Route.NOWHERE.value: words.ready.eq(1),
                    Route.CPU.value: words.ready.eq(wanted),
                    Route.RECORDS.value: [
                        words.connect(records, keep=handshake),
                        verdicts.ready.eq(wanted),
                    ],
                    Route.IMAGE.value: words.connect(loader.sink, keep=handshake),
                },
            ),
        ]
        self.sync += [
            self.record_in.eq(records.valid & records.ready & records.last),
            self.verdict_out.eq(verdicts.valid & verdicts.ready),
            If(
                self.route.storage == Route.CPU.value,
                bus.ack.eq(wanted & words.valid),
                bus.dat_r.eq(words.data),
            ).Else(
                bus.ack.eq(verdicts.valid & verdicts.ready),
                bus.dat_r.eq(verdict_word(verdicts)),
            ),
        ]
