"""DDR3 behind LiteDRAM's controller, as one stream out and one stream in."""

from copy import copy
from typing import ClassVar

from litedram.common import LiteDRAMNativePort
from litedram.core import ControllerSettings, LiteDRAMCore
from litedram.frontend.dma import LiteDRAMDMAReader, LiteDRAMDMAWriter
from litedram.modules import MT41K256M16, SDRAMModule
from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from litex.soc.interconnect.csr import CSR, CSRStatus
from migen import If, Module, Signal

from yett_gateware.image import WORD_BITS
from yett_soc.protocol import BEAT_BYTES, BURST_BYTES
from yett_soc.streams import cut

# Enough reads on their way to cover the controller's latency.
_READS_AHEAD = 32
# Turning the pins round costs about 20 cycles, so writes go in runs.
_WRITE_RUN = 16


class Ecpix5Chip(MT41K256M16):
    """LiteDRAM gives the chip's 260 ns refresh as 208 clocks at 800 MHz. At the board's 150 MHz
    those would take a sixth of all time, so this gives it as a time, with a margin."""

    _timings = copy(MT41K256M16.speedgrade_timings["default"])
    _timings.tRFC = (None, 300)
    speedgrade_timings: ClassVar = {"default": _timings}

    def __init__(self, clock_hz: float) -> None:
        super().__init__(clock_hz, "1:2")


class Reader(LiteXModule):
    """Streams `count` bursts from `address` out of `source`, a beat at a time.

    `cancel` asks for no more of them. Those on their way still have to be taken.
    """

    def __init__(self, port: LiteDRAMNativePort) -> None:
        self.address = CSR(port.address_width, name="address")
        self.count = CSR(port.address_width + 1, name="count")  # a write starts the stream
        self.cancel, self.idle = Signal(), Signal()

        self.dma = dma = LiteDRAMDMAReader(port, _READS_AHEAD)
        self.asks = asks = cut(dma.sink.description)
        self.split = split = stream.Converter(port.data_width, 8 * BEAT_BYTES)
        self.beats = beats = cut([("data", 8 * BEAT_BYTES)])
        self.source = beats.source

        address, remaining = asks.sink.address, self.count.w
        asked, arrived = Signal(), Signal()
        pending = Signal(max=2 * _READS_AHEAD)
        self.comb += [
            asks.sink.valid.eq(remaining != 0),
            asks.source.connect(dma.sink),
            dma.source.connect(split.sink),
            split.source.connect(beats.sink),
            asked.eq(asks.sink.valid & asks.sink.ready),
            arrived.eq(dma.source.valid & dma.source.ready),
            self.idle.eq(~asks.sink.valid & (pending == 0) & ~self.source.valid),
        ]
        self.sync += [
            pending.eq(pending + asked - arrived),
            If(asked, address.eq(address + 1), remaining.eq(remaining - 1)),
            If(self.cancel, remaining.eq(0)),
            If(self.address.re, address.eq(self.address.r)),
            If(self.count.re, remaining.eq(self.count.r)),
        ]


class Writer(LiteXModule):
    """Stores the words of `sink` from `address` on. A word that is `last` ends its burst early.

    While `hold` is high, bursts wait until there is a run of them.
    """

    def __init__(self, port: LiteDRAMNativePort) -> None:
        self.address = CSR(port.address_width, name="address")
        self.idle = CSRStatus(name="idle")
        self.hold = Signal()

        self.join = join = stream.Converter(WORD_BITS, port.data_width)
        self.queue = queue = stream.SyncFIFO([("data", port.data_width)], 2 * _WRITE_RUN)
        self.dma = dma = LiteDRAMDMAWriter(port)
        self.sink = join.sink

        address, draining = dma.sink.address, Signal()
        self.comb += [
            join.source.connect(queue.sink),
            dma.sink.data.eq(queue.source.data),
            If(draining, queue.source.connect(dma.sink, keep={"valid", "ready"})),
            self.idle.status.eq(~join.source.valid & ~queue.source.valid & ~port.wdata.valid),
        ]
        self.sync += [
            If(~queue.source.valid, draining.eq(0)),
            If(~self.hold | (queue.level >= _WRITE_RUN), draining.eq(1)),
            If(dma.sink.valid & dma.sink.ready, address.eq(address + 1)),
            If(self.address.re, address.eq(self.address.r)),
        ]


class Dram(LiteXModule):
    """A chip, its PHY, the controller and its DMA. No bus reaches the memory itself.

    Addresses count bursts. The controller never waits for the chip, so a dead one stalls nothing.
    `phy` has the levelling registers of LiteDRAM's `ECP5DDRPHY`.
    """

    def __init__(self, phy: Module, chip: SDRAMModule, clock_hz: int) -> None:
        self.phy, self.chip = phy, chip
        settings = ControllerSettings(write_time=4 * _WRITE_RUN)
        self.core = LiteDRAMCore(
            phy, chip.geom_settings, chip.timing_settings, clock_hz, controller_settings=settings
        )
        # This timer's 27-bit comparison would be the SoC's longest path. A later assignment takes
        # precedence, and makes it a cycle ahead.
        timer, due = self.core.controller.refresher.zqcs_timer, Signal()
        timer.sync += due.eq(timer.wait & (timer.count == 1))
        timer.comb += timer.done.eq(due)
        reads, writes = (self.core.crossbar.get_port(mode) for mode in ("read", "write"))
        if reads.data_width != 8 * BURST_BYTES:
            raise ValueError(f"the DRAM must move {BURST_BYTES} bytes in a burst")
        self.reader, self.writer = Reader(reads), Writer(writes)
        self.bursts = 1 << reads.address_width
        self.burst_read, self.burst_written = reads.rdata.valid, writes.wdata.ready
