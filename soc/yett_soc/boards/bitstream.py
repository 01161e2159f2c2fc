"""From a design to a bitstream that meets timing, or to an error that says why there is none."""

import json
import logging
import re
import shutil
import sys
import tempfile
from collections import Counter
from dataclasses import asdict, dataclass
from importlib.metadata import version
from pathlib import Path

from yett_gateware.verilog_text import without_comments
from yett_models.errors import ToolError, YettError
from yett_soc import routing, synthesis, tools
from yett_soc.boards.catalogue import ETHERNET_HZ, Board, Design
from yett_soc.cache import cached, run_tool
from yett_soc.parts import BRAM_BITS, Part
from yett_soc.routing import Clock, Routed

_VERILOG = ("cpu.v", "top.v")
_RESOURCES = {
    "bram": ("block RAMs", "--steps, --lattices or --rank"),
    "dsp": ("DSP multipliers", "--parallelism or --rank, or give --no-hypercube"),
    "lut": ("LUTs", "--parallelism or --rank"),
}
_PATH_ENDS = 6

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Build:
    """Files in the cache, and the figures of the seed that met timing."""

    bitstream: Path
    csr_csv: Path
    seed: int
    used: dict[str, int]
    clocks: dict[str, Clock]


def build_bitstream(design: Design, seeds: int) -> Build:
    """Try up to `seeds` placements. Only one that meets timing is packed, and cached."""
    if absent := tools.missing(tools.BITSTREAM_REQUIREMENTS):
        raise ToolError(tools.advice(absent, "a bitstream"))
    if not all(map(tools.installed_version, tools.BITSTREAM_PACKAGES)):
        raise ToolError("a bitstream needs the `fpga` extra; in Yett's checkout, run `make setup`")

    board = design.board
    with tempfile.TemporaryDirectory(prefix="yett-build-") as name:
        work = Path(name)
        _generate(design, work)
        check_fit({"bram": _least_bram((work / "top.v").read_text())}, board.part)
        sources = [work / n for n in (*_VERILOG, "top.lpf")] + sorted(work.glob("*.init"))
        recipe = [Path(file or "") for file in (synthesis.__file__, routing.__file__, __file__)]
        inputs = [repr(board.part), *map(version, tools.BITSTREAM_PACKAGES)]
        inputs += [file.read_text() for file in (*sources, *recipe)]
        folder = cached("bitstreams", inputs, lambda draft: _implement(board, seeds, work, draft))

    routed, seed = Routed.read(folder / "report.json"), int((folder / "seed").read_text())
    clocks = named_clocks(routed, board)
    return Build(folder / "top.bit", folder / "csr.csv", seed, routed.used, clocks)


def _generate(design: Design, work: Path) -> None:
    logger.info("building for %s: generating the SoC and its firmware", design.board.name)
    capacities = json.dumps({c.engine: asdict(c) for c in design.profile.engines})
    choices = [design.board.name, design.ip, str(design.mac), capacities]
    program = [sys.executable, "-m", "yett_soc.boards.generate"]
    run_tool([*program, *choices], "generating the SoC", work)
    # Cells are named after line numbers, and their names steer the placement.
    for name in _VERILOG:
        (work / name).write_text(without_comments((work / name).read_text()))


def _implement(board: Board, seeds: int, work: Path, products: Path) -> None:
    logger.info("building for %s: synthesis, which takes a few minutes", board.name)
    check_fit(_resources(synthesis.synthesise(work, _VERILOG, "top")), board.part)
    misses: list[Routed] = []
    for seed in range(1, seeds + 1):
        logger.info("building for %s: place-and-route, seed %d of %d", board.name, seed, seeds)
        routed = routing.place_and_route(work, board.part, "top.lpf", seed)
        name, clock = _tightest(routed, board)
        if clock.margin >= 0:
            break
        logger.info("building for %s: %s", board.name, _shortfall(name, clock))
        misses.append(routed)
    else:
        raise ToolError(_timing_failure(misses, board))

    pack = ["--compress", "routed.config", "top.bit"]
    synthesis.run_program("ecppack", pack, "packing the bitstream", work)
    for name in ("top.bit", "csr.csv", "report.json", "routing.log"):
        shutil.copy(work / name, products)
    (products / "seed").write_text(str(seed))


def _least_bram(verilog: str) -> int:
    """A lower bound, from the memories that fill a block, which saves minutes of synthesis."""
    shapes = re.findall(r"(?m)^reg \[(\d+):0\] \w+\[0:(\d+)\];", verilog)
    return sum((int(top) + 1) * (int(last) + 1) // BRAM_BITS for top, last in shapes)


def _resources(cells: Counter[str]) -> dict[str, int]:
    return {
        "bram": cells["DP16KD"] + cells["PDPW16KD"],
        "dsp": cells["MULT18X18D"],
        "lut": cells["LUT4"] + 2 * cells["CCU2C"] + 6 * cells["TRELLIS_DPR16X4"],
    }


def check_fit(needed: dict[str, int], part: Part) -> None:
    for resource, count in needed.items():
        if count > (held := getattr(part, resource)):
            what, options = _RESOURCES[resource]
            raise YettError(
                f"the design needs at least {count:,} {what} and the {part.name} has {held:,}; "
                f"lower {options}"
            )


def named_clocks(routed: Routed, board: Board) -> dict[str, Clock]:
    """nextpnr times a clock whose constraint got lost at 12 MHz, and passes it. This does not."""
    clocks = dict(routed.clocks)
    for name, net_part, hertz in (
        ("sys", "sys_clk", board.clock_hz),
        ("ethernet", "eth_", ETHERNET_HZ),
    ):
        nets = [net for net in clocks if net_part in net]
        # nextpnr rounds a period to picoseconds.
        if len(nets) != 1 or clocks[nets[0]].needed_mhz < hertz / 1e6 * 0.999:
            raise ToolError(f"nextpnr did not time the {name} clock at {hertz / 1e6:g} MHz")
        clocks[name] = clocks.pop(nets[0])
    return {"oscillator" if "clk100" in net else net: clock for net, clock in clocks.items()}


def _tightest(routed: Routed, board: Board) -> tuple[str, Clock]:
    return min(named_clocks(routed, board).items(), key=lambda item: item[1].margin)


def _shortfall(name: str, clock: Clock) -> str:
    return f"{name} reaches {clock.achieved_mhz:.2f} MHz of the {clock.needed_mhz:.0f} needed"


def _timing_failure(misses: list[Routed], board: Board) -> str:
    name, clock = _tightest(max(misses, key=lambda routed: routed.margin), board)
    steps = [f"{elapsed:6.2f} ns  {net[:100]}" for elapsed, net in clock.path]
    if len(steps) > 2 * _PATH_ENDS:
        steps[_PATH_ENDS:-_PATH_ENDS] = ["..."]
    advice = "raise --seeds, or lower the capacities"
    summary = f"timing is not met, so there is no bitstream: at best, {_shortfall(name, clock)}"
    return "\n".join([f"{summary}; {advice}. The critical path:", *steps])
