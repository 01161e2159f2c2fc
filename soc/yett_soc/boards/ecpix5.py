"""The SoC on LambdaConcept's ECPIX-5."""

from liteeth.phy.ecp5rgmii import LiteEthPHYRGMII
from litex.build.generic_platform import GenericPlatform
from litex.gen import LiteXModule
from litex.soc.cores.clock import ECP5PLL
from litex.soc.cores.uart import RS232PHY
from litex.soc.interconnect import stream
from litex_boards.platforms import lambdaconcept_ecpix5
from migen import ClockDomain, If, Signal

from yett_soc.boards.catalogue import Design
from yett_soc.boards.lights import Lights
from yett_soc.bridges import EthernetBridge, UartBridge
from yett_soc.soc import YettSoC

_BAUD = 1_000_000
_OSCILLATOR_HZ = 100e6


class Clocks(LiteXModule):
    """`sys`, held in reset after power-up, while the button is down, and until the PLL locks."""

    def __init__(self, platform: GenericPlatform, clock_hz: int) -> None:
        self.cd_sys = ClockDomain("sys")
        self.cd_power = ClockDomain("power", reset_less=True)
        oscillator = platform.request("clk100")
        settling = Signal(16, reset=0xFFFF)
        self.sync.power += If(settling != 0, settling.eq(settling - 1))

        self.pll = pll = ECP5PLL()
        pll.register_clkin(oscillator, _OSCILLATOR_HZ)
        pll.create_clkout(self.cd_sys, clock_hz, margin=0)
        self.comb += [
            self.cd_power.clk.eq(oscillator),
            pll.reset.eq((settling != 0) | ~platform.request("rst_n")),
        ]


class Discard(LiteXModule):
    """A console that takes every byte at once, since UARTBone has the only serial port."""

    def __init__(self) -> None:
        self.sink, self.source = stream.Endpoint([("data", 8)]), stream.Endpoint([("data", 8)])
        self.comb += self.sink.ready.eq(1)


def board_soc(design: Design) -> YettSoC:
    clock_hz = design.board.clock_hz
    platform = lambdaconcept_ecpix5.Platform(device=design.board.part.name.split("-")[1])
    # The board's PHY delays its receive clock itself.
    ethernet = LiteEthPHYRGMII(platform.request("eth_clocks"), platform.request("eth"), rx_delay=0)
    serial, console = RS232PHY(platform.request("serial"), clock_hz, _BAUD), Discard()
    soc = YettSoC(
        platform,
        clock_hz,
        design.profile,
        ethernet=EthernetBridge(ethernet, design.mac, design.ip, clock_hz),
        serial=UartBridge(serial, clock_hz // 10),
        console_phy=console,
        debug=False,
    )
    soc.submodules += ethernet, serial, console
    soc.crg = Clocks(platform, clock_hz)
    soc.lights = Lights(soc, clock_hz)
    for index, lit in enumerate(soc.lights.lit):
        led = platform.request("rgb_led", index)
        soc.comb += [led.r.eq(1), led.g.eq(~lit), led.b.eq(1)]
    return soc
