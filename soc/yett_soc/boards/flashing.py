"""Sends a bitstream to a board through openFPGALoader."""

from pathlib import Path

from yett_models.errors import DeviceError, ToolError, YettError
from yett_soc import tools
from yett_soc.boards.catalogue import Board
from yett_soc.cache import run_tool

# An ECP5 bitstream's preamble, the command that checks the part, and the one that ends it.
_PREAMBLE, _VERIFY_ID, _DONE = map(bytes.fromhex, ("ffffbdb3", "e2000000", "5e000000"))
_MAX_BYTES = 16 << 20


def check_bitstream(path: Path, board: Board) -> None:
    """Raise `YettError` unless this is a whole bitstream for the board's part."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    commands = data[:4096].partition(_PREAMBLE)[2]
    idcode = commands[:64].partition(_VERIFY_ID)[2][:4]
    if len(idcode) < 4:
        raise YettError(f"{path} is not an ECP5 bitstream; `yett build` makes one")
    if int.from_bytes(idcode) != board.part.idcode:
        raise YettError(
            f"{path} is for another part (IDCODE {idcode.hex()}); {board.name} has an "
            f"{board.part.name} (IDCODE {board.part.idcode:08x})"
        )
    if not data.rstrip(b"\xff").endswith(_DONE):
        raise YettError(f"{path} is cut short; build it again")


def flash(path: Path, board: Board, revision: str, *, spi: bool) -> None:
    """Load the FPGA's SRAM, or else write its SPI flash and read that back."""
    check_bitstream(path, board)
    if not tools.LOADER.found():
        raise ToolError(tools.advice([tools.LOADER], "flashing"))
    where = ["--write-flash", "--verify"] if spi else ["--write-sram"]
    file = ["--file-type", "bit", "--bitstream", str(path.absolute())]
    command = [tools.LOADER.name, "--cable", board.cables[revision], *where, *file]
    try:
        run_tool(command, tools.LOADER.name, Path())
    except ToolError as error:
        if "unable to open ftdi device" not in str(error):
            raise
        others = " or ".join(name for name in board.cables if name != revision)
        raise DeviceError(
            f"cannot open the JTAG cable of a revision {revision} {board.name}; check that the "
            "board has power, that a USB data cable is in its debug port, that openFPGALoader's "
            f"udev rules give you access, and whether it needs --revision {others}"
        ) from error
