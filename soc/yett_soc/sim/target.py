"""The simulated board, and the program that writes its Verilog and firmware.

LiteX changes the working folder and the logging set-up as it builds, so this runs in a process of
its own: `python -m yett_soc.sim.target PROFILE [--debug]`, in the folder to fill.
"""

import argparse
from pathlib import Path

from liteeth.common import eth_phy_description
from litex.build.generic_platform import Pins, Subsignal
from litex.build.sim import SimPlatform
from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import ClockDomain, ClockDomainsRenamer, Record, Signal

from yett_soc.bridges import EthernetBridge, UartBridge
from yett_soc.firmware import add_build_files
from yett_soc.profiles import PROFILES, Profile
from yett_soc.sim.config import CLOCK_HZ, IP_ADDRESS, LINKS, MAC_ADDRESS
from yett_soc.soc import YettSoC

# Long enough for any command at the simulated UART's pace, and short in real time.
_UART_TIMEOUT_CYCLES = 10_000


def _byte_pads(name: str) -> tuple[object, ...]:
    widths = {"rx_valid": 1, "rx_last": 1, "rx_data": 8, "tx_valid": 1, "tx_ready": 1, "tx_data": 8}
    return (name, 0, *(Subsignal(pin, Pins(width)) for pin, width in widths.items()))


class BytePhy(LiteXModule):
    """A PHY that trades bytes with the plug-in. Like a wire, it cannot hold up what arrives.

    The plug-in spends the time of an Ethernet frame's preamble, checksum and gap.
    """

    dw = 8
    with_preamble_crc = False

    def __init__(self, pads: Record, description: stream.EndpointDescription) -> None:
        self.sink, self.source = stream.Endpoint(description), stream.Endpoint(description)
        self.comb += [pads.tx_valid.eq(self.sink.valid), pads.tx_data.eq(self.sink.data)]
        self.sync += [
            self.sink.ready.eq(pads.tx_ready),
            self.source.valid.eq(pads.rx_valid),
            self.source.last.eq(pads.rx_last),
            self.source.data.eq(pads.rx_data),
        ]


def simulated_soc(profile: Profile, debug: bool) -> YettSoC:
    pins = [("sys_clk", 0, Pins(1)), ("sys_rst", 0, Pins(1)), *map(_byte_pads, LINKS)]
    platform = SimPlatform("SIM", pins)
    byte = stream.EndpointDescription([("data", 8)])
    phys = [
        BytePhy(platform.request(link), description)
        for link, description in zip(LINKS, (eth_phy_description(8), byte, byte), strict=True)
    ]
    one_clock = ClockDomainsRenamer({"eth_rx": "sys", "eth_tx": "sys"})
    soc = YettSoC(
        platform,
        CLOCK_HZ,
        profile,
        ethernet=one_clock(EthernetBridge(phys[0], MAC_ADDRESS, IP_ADDRESS, CLOCK_HZ)),
        serial=UartBridge(phys[1], _UART_TIMEOUT_CYCLES),
        console_phy=phys[2],
        debug=debug,
    )
    soc.submodules += phys

    soc.cd_sys = ClockDomain("sys")
    soc.cd_power = ClockDomain("power", reset_less=True)
    clock, reset = platform.request("sys_clk"), Signal(reset=1)
    soc.comb += [soc.cd_sys.clk.eq(clock), soc.cd_power.clk.eq(clock), soc.cd_sys.rst.eq(reset)]
    soc.sync.power += reset.eq(platform.request("sys_rst"))
    return soc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("profile", choices=PROFILES)
    parser.add_argument("--debug", action="store_true")
    arguments = parser.parse_args()

    soc = simulated_soc(PROFILES[arguments.profile], arguments.debug)
    soc.finalize()
    add_build_files(soc, Path())
    soc.platform.build(soc, build_dir=".", run=False, trace=True)


if __name__ == "__main__":
    main()
