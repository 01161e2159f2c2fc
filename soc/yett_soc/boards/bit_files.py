"""What a `.bit` file says of itself."""

import re
from pathlib import Path

from yett_models.errors import YettError
from yett_soc.boards.catalogue import Board, Family

_MAX_BYTES = 16 << 20
_END_BYTES = 4096

# The word that starts the commands, then the command that has the IDCODE.
_HEADS = {
    Family.ECP5: rb"\xff\xff\xbd\xb3.*?\xe2\0\0\0(.{4})",
    Family.ARTIX7: rb"\xaa\x99\x55\x66.*?\x30\x01\x80\x01(.{4})",
}
# The last command (PROGRAM_DONE or DESYNC), then padding.
_TAILS = {
    Family.ECP5: rb"\x5e\0\0\0\xff+\Z",
    Family.ARTIX7: rb"\x30\0\x80\x01\0\0\0\x0d(\x20\0\0\0)+\Z",
}


def check_bitstream(path: Path, board: Board) -> None:
    """Raise `YettError` unless this is a whole bitstream for the board's part."""
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES)
    heads = (re.search(head, data[:_END_BYTES], re.DOTALL) for head in _HEADS.values())
    head = min(filter(None, heads), key=lambda match: match.start(), default=None)
    if head is None:
        raise YettError(f"{path} is not an {board.family} bitstream; see `yett build`")
    if int.from_bytes(head[1]) != board.part.idcode:
        raise YettError(
            f"{path} is for another part (IDCODE {head[1].hex()}); {board.name} has an "
            f"{board.part.name} (IDCODE {board.part.idcode:08x})"
        )
    if not re.search(_TAILS[board.family], data[-_END_BYTES:]):
        raise YettError(f"{path} is cut short; build it again")
