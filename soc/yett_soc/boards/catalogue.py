"""The boards that Yett builds for. Importing this needs no LiteX."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from yett_gateware.lattice.capacity import LatticeCapacity
from yett_soc.parts import ECP5_5G_45F, ECP5_5G_85F, Part
from yett_soc.profiles import Profile

DEFAULT_IP = "192.168.1.50"
DEFAULT_MAC = 0x02_59_45_54_54_01
ETHERNET_HZ = 125_000_000


@dataclass(frozen=True)
class Board:
    """`target` is a module of this package with a `board_soc`. `cables` has openFPGALoader's name
    for the JTAG cable on each revision of the board, the default first."""

    name: str
    target: str
    part: Part
    cables: Mapping[str, str]
    profile: Profile
    clock_hz: int = 75_000_000


@dataclass(frozen=True)
class Design:
    """Everything that a user chooses about a bitstream."""

    board: Board
    profile: Profile
    ip: str = DEFAULT_IP
    mac: int = DEFAULT_MAC


_ECPIX5 = Board(
    name="ecpix5",
    target="ecpix5",
    part=ECP5_5G_85F,
    cables={"r02": "ecpix5-debug", "r03": "ft4232"},
    profile=Profile((LatticeCapacity(lattices=32, rank=4),)),
)
_ECPIX5_45F = replace(
    _ECPIX5,
    name="ecpix5-45f",
    part=ECP5_5G_45F,
    profile=Profile((LatticeCapacity(lattices=32, rank=4, steps=384),)),
)
BOARDS = {board.name: board for board in (_ECPIX5, _ECPIX5_45F)}
