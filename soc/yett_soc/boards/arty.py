"""The SoC on Digilent's Arty A7-100T."""

from liteeth.common import eth_interpacket_gap, eth_phy_description
from liteeth.phy.mii import LiteEthPHYMII
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.clock import S7PLL
from litex.soc.interconnect import stream
from litex_boards.platforms import digilent_arty
from migen import ClockDomain, If, Record, Signal

from yett_soc.boards.assembly import assemble
from yett_soc.boards.catalogue import Design
from yett_soc.soc import YettSoC

_OSCILLATOR_HZ = 100e6


class Clocks(LiteXModule):
    """`sys`, held in reset until the PLL locks, and the clock that the Ethernet PHY runs from."""

    def __init__(self, platform: GenericPlatform, clock_hz: int, phy_hz: int) -> None:
        self.cd_sys = ClockDomain("sys")
        self.cd_phy = ClockDomain("phy", reset_less=True)
        self.pll = pll = S7PLL(speedgrade=-1)
        pll.register_clkin(platform.request("clk100"), _OSCILLATOR_HZ)
        pll.create_clkout(self.cd_sys, clock_hz, margin=0)
        pll.create_clkout(self.cd_phy, phy_hz, margin=0, with_reset=False)
        self.comb += [
            pll.reset.eq(~platform.request("cpu_reset")),
            platform.request("eth_ref_clk").eq(self.cd_phy.clk),
        ]


class MiiPhy(LiteEthPHYMII):
    """LiteEth counts the gap between frames in cycles, which here carry only half a byte each."""

    integrated_ifg_inserter = True

    def __init__(self, clock_pads: Record, pads: Record) -> None:
        super().__init__(clock_pads, pads)
        self.sink = sink = stream.Endpoint(eth_phy_description(8))
        nibbles = 2 * eth_interpacket_gap
        pause = Signal(max=nibbles + 1)
        self.comb += If(pause == 0, sink.connect(self.tx.sink))
        self.sync.eth_tx += If(pause != 0, pause.eq(pause - 1)).Elif(
            sink.valid & sink.ready & sink.last, pause.eq(nibbles)
        )


def board_soc(design: Design) -> YettSoC:
    clock_hz, ethernet_hz = design.board.clock_hz, design.board.ethernet_hz
    platform = digilent_arty.Platform(variant="a7-100")
    ethernet = MiiPhy(platform.request("eth_clocks"), platform.request("eth"))
    soc = assemble(design, platform, Clocks(platform, clock_hz, ethernet_hz), ethernet)
    phy_clocks = (ethernet.crg.cd_eth_rx.clk, ethernet.crg.cd_eth_tx.clk)
    for clock in phy_clocks:
        platform.add_period_constraint(clock, 1e9 / ethernet_hz)
    platform.add_false_path_constraints(soc.crg.cd_sys.clk, *phy_clocks)
    for index, lit in enumerate(soc.lights.lit):
        soc.comb += platform.request("user_led", index).eq(lit)
    return soc
