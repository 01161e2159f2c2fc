"""The testbed's clock, pins and LEDs on the ECPIX-5.

`python -m yett_soc.testbed.ecpix5 BOARD` writes `top.v` and `top.lpf` into the working folder.
"""

import sys

from litex.build.generic_platform import GenericPlatform, IOStandard, Pins
from litex.gen import LiteXModule
from litex_boards.platforms import lambdaconcept_ecpix5
from migen import Cat, ClockDomain, Instance, Signal

from yett_gateware.testbed.display import Display
from yett_gateware.testbed.ports import CLOCK, MODULE
from yett_soc.boards.catalogue import BOARDS
from yett_soc.testbed.bitstream import CLOCK_HZ


def _pmods(*numbers: int) -> str:
    return " ".join(f"pmod{number}:{line}" for number in numbers for line in range(8))


# Lowest bit first.
PINS = {
    "samples_done": _pmods(4, 5),
    "successes": _pmods(6, 7),
    "training_mode": "pmod0:0",
    "done": "pmod0:1",
}


class Top(LiteXModule):
    """A flip-flop halves the 100 MHz oscillator. Unlike a PLL's, its output is sound from the first
    edge, so the testbed's own power-on reset is all that it needs."""

    def __init__(self, platform: GenericPlatform) -> None:
        self.cd_oscillator = ClockDomain("oscillator", reset_less=True)
        self.cd_sys = ClockDomain("sys", reset_less=True)
        clock = self.cd_sys.clk
        self.comb += self.cd_oscillator.clk.eq(platform.request("clk100"))
        self.sync.oscillator += clock.eq(~clock)
        platform.add_platform_command(f'FREQUENCY NET "{{net}}" {CLOCK_HZ / 1e6} MHz;', net=clock)

        platform.add_extension(
            [(name, 0, Pins(pins), IOStandard("LVCMOS33")) for name, pins in PINS.items()]
        )
        outputs: dict[str, Signal] = {name: platform.request(name) for name in PINS}
        self.specials += Instance(
            MODULE,
            Instance.Input(CLOCK, clock),
            *(Instance.Output(*each) for each in outputs.items()),
            name="testbed",
        )
        self.display = Display(**outputs, digit_bits=CLOCK_HZ.bit_length())
        for index, colour in enumerate(self.display.colours):
            led = platform.request("rgb_led", index)
            self.comb += Cat(led.r, led.g, led.b).eq(~colour)


def main(name: str) -> None:
    platform = lambdaconcept_ecpix5.Platform(device=BOARDS[name].part.name.split("-")[1])
    platform.build(Top(platform), build_dir=".", build_name="top", run=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
