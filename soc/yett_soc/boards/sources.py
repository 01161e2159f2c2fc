"""The first step of every board's build: a temporary folder with the design's sources."""

import json
import logging
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from yett_gateware.verilog_text import without_comments
from yett_models.errors import ToolError
from yett_soc import tools
from yett_soc.boards.catalogue import Design
from yett_soc.boards.fit import check_fit, least_bram
from yett_soc.cache import run_tool

VERILOG = ("cpu.v", "top.v")

logger = logging.getLogger(__name__)


def check_packages() -> None:
    if not all(map(tools.installed_version, tools.BITSTREAM_PACKAGES)):
        raise ToolError(
            "a board's build needs the `fpga` extra; in Yett's checkout, run `make setup`"
        )


@contextmanager
def work_folder() -> Iterator[Path]:
    check_packages()
    with tempfile.TemporaryDirectory(prefix="yett-build-") as name:
        yield Path(name)


def run_generator(
    module: str, arguments: Sequence[str], what: str, work: Path, verilog: Sequence[str]
) -> None:
    """Run a module that has LiteX write `verilog` and its constraints into the working folder."""
    run_tool([sys.executable, "-m", module, *arguments], f"generating {what}", work)
    # Cells are named after line numbers, and their names steer the placement.
    for name in verilog:
        (work / name).write_text(without_comments((work / name).read_text()))


@contextmanager
def generated(design: Design) -> Iterator[Path]:
    """The SoC: `VERILOG`, the memories' `.init` files, the constraints and `csr.csv`."""
    if absent := tools.missing(tools.BITSTREAM_REQUIREMENTS):
        raise ToolError(tools.advice(absent, "a board's build"))
    with work_folder() as work:
        _generate(design, work)
        check_fit({"bram": least_bram((work / "top.v").read_text())}, design)
        yield work


def _generate(design: Design, work: Path) -> None:
    logger.info("building for %s: generating the SoC and its firmware", design.board.name)
    choices = [design.board.name, design.ip, str(design.mac), json.dumps(design.profile.to_json())]
    run_generator("yett_soc.boards.generate", choices, "the SoC", work, VERILOG)
