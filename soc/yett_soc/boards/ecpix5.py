"""The SoC on LambdaConcept's ECPIX-5."""

from litedram.phy.ecp5ddrphy import ECP5DDRPHY, ECP5DDRPHYInit
from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL
from litex_boards.platforms import lambdaconcept_ecpix5
from migen import ClockDomain, If, Instance, Memory, Signal
from migen.genlib.resetsync import AsyncResetSynchronizer

from yett_soc.boards.assembly import assemble
from yett_soc.boards.catalogue import Design
from yett_soc.dram import Dram, Ecpix5Chip
from yett_soc.soc import YettSoC

_OSCILLATOR_HZ = 100e6
_INIT_HZ = 25e6
_NEARLY_EMPTY_BLOCK = range(65, 129)


class Clocks(LiteXModule):
    """`sys`, held in reset after power-up, while the button is down, and until the PLL locks.

    It is half of `sys2x`, the DDR3's edge clock. The DRAM's PHY stops and restarts both from the
    `init` clock once its own DLL has locked, which needs nothing of the chip.
    """

    def __init__(self, platform: GenericPlatform, clock_hz: int, start: ECP5DDRPHYInit) -> None:
        self.cd_sys, self.cd_init = ClockDomain("sys"), ClockDomain("init")
        self.cd_sys2x = ClockDomain("sys2x", reset_less=True)
        self.cd_edge = ClockDomain("edge", reset_less=True)
        self.cd_power = ClockDomain("power", reset_less=True)
        oscillator = platform.request("clk100")
        settling = Signal(16, reset=0xFFFF)
        self.sync.power += If(settling != 0, settling.eq(settling - 1))

        self.pll = pll = ECP5PLL()
        pll.register_clkin(oscillator, _OSCILLATOR_HZ)
        pll.create_clkout(self.cd_edge, 2 * clock_hz, margin=0, with_reset=False)
        pll.create_clkout(self.cd_init, _INIT_HZ)
        self.specials += [
            Instance(
                "ECLKSYNCB", i_ECLKI=self.cd_edge.clk, i_STOP=start.stop, o_ECLKO=self.cd_sys2x.clk
            ),
            Instance(
                "CLKDIVF",
                p_DIV="2.0",
                i_ALIGNWD=0,
                i_CLKI=self.cd_sys2x.clk,
                i_RST=start.reset,
                o_CDIVX=self.cd_sys.clk,
            ),
            AsyncResetSynchronizer(self.cd_sys, ~pll.locked | start.reset),
        ]
        self.comb += [
            self.cd_power.clk.eq(oscillator),
            pll.reset.eq((settling != 0) | ~platform.request("rst_n")),
        ]


def board_soc(design: Design) -> YettSoC:
    clock_hz = design.board.clock_hz
    platform = lambdaconcept_ecpix5.Platform(device=design.board.part.name.split("-")[1])
    # The board's PHY delays its receive clock itself.
    ethernet = LiteEthPHYRGMII(platform.request("eth_clocks"), platform.request("eth"), rx_delay=0)
    ddr = ECP5DDRPHY(platform.request("ddram"), clock_hz)
    dram = Dram(ddr, Ecpix5Chip(clock_hz), clock_hz)
    soc = assemble(design, platform, Clocks(platform, clock_hz, ddr.init), ethernet, dram)
    for index, lit in enumerate(soc.lights.lit):
        led = platform.request("rgb_led", index)
        soc.comb += [led.r.eq(1), led.g.eq(~lit), led.b.eq(1)]
    _spare_block_ram(soc)
    return soc


def _spare_block_ram(soc: YettSoC) -> None:
    """Yosys gives a whole block to a memory of over 64 words, and blocks run out before LUTs."""
    soc.finalize()
    for memory in soc._fragment.specials:
        if isinstance(memory, Memory) and memory.depth in _NEARLY_EMPTY_BLOCK:
            memory.attr = {*getattr(memory, "attr", ()), ("ram_style", "distributed")}
