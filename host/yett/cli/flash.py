"""`yett flash`."""

import logging
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from yett.cli.build import add_board, default_output
from yett.cli.build_flows import FLOWS
from yett.cli.parser import Parser, UsageError, runs
from yett.cli.text import Report, Result
from yett_models.errors import YettError
from yett_soc.boards.catalogue import BOARDS
from yett_soc.boards.flashing import flash

logger = logging.getLogger(__name__)


def configure(parser: Parser) -> None:
    parser.add_argument(
        "bitstream",
        nargs="?",
        type=Path,
        metavar="BITSTREAM",
        help="a .bit file, or the folder that Vivado made one in (default: as in `yett build`)",
    )
    add_board(parser)
    parser.add_argument(
        "--spi",
        action="store_true",
        help="write and verify the SPI flash, which outlasts power-off (default: load SRAM)",
    )
    parser.add_argument(
        "--revision", type=str.lower, metavar="NAME", help="an ECPIX-5's: r02 (default) or r03"
    )
    runs(parser, run, "yett flash --board ecpix5 --spi")


def run(arguments: Namespace, report: Report) -> None:
    board = BOARDS[arguments.board]
    revision = arguments.revision or next(iter(board.cables))
    if revision not in board.cables:
        raise UsageError(
            f"{board.name} has no revision {revision!r}; choose from {', '.join(board.cables)}"
        )
    output = arguments.bitstream or default_output(board)
    if not output.exists():
        raise YettError(f"there is no {output}; `yett build --board {board.name}` makes one")
    path = FLOWS[board.family].bitstream(output)
    logger.info("flashing %s", path)
    flash(path, board, revision, spi=arguments.spi)
    memory = "spi" if arguments.spi else "sram"
    report({"board": board.name, "bitstream": str(path.absolute()), "memory": memory}, lines)


def lines(result: Result) -> Iterator[str]:
    if result["memory"] == "spi":
        yield f"wrote and verified the SPI flash of {result['board']}"
    else:
        yield f"loaded the SRAM of {result['board']}; it lasts until power-off"
