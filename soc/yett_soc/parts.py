"""The FPGAs that designs are routed for."""

from dataclasses import dataclass

BRAM_BITS = 18 * 1024


@dataclass(frozen=True)
class Part:
    """`nextpnr` has the options that select it."""

    name: str
    idcode: int
    nextpnr: tuple[str, ...]
    lut: int
    bram: int
    dsp: int


_BG554_SPEED_8 = ("--package", "CABGA554", "--speed", "8")
ECP5_5G_85F = Part("LFE5UM5G-85F", 0x8111_3043, ("--um5g-85k", *_BG554_SPEED_8), 83_640, 208, 156)
ECP5_5G_45F = Part("LFE5UM5G-45F", 0x8111_2043, ("--um5g-45k", *_BG554_SPEED_8), 43_848, 108, 72)
