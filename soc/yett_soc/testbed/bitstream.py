"""A testbed's bitstream, from the very files that were simulated."""

from collections.abc import Mapping

from yett_gateware.testbed.ports import VERILOG
from yett_soc.boards.bitstream import Build, Plan, implement
from yett_soc.boards.catalogue import BOARDS, Design
from yett_soc.boards.sources import run_generator, work_folder

CLOCK_HZ = 50_000_000

# A board's `target` is also the module of this package that wires a testbed to it.
TESTBED_BOARDS = {name: board for name, board in BOARDS.items() if board.target == "ecpix5"}


def build_bitstream(design: Design, files: Mapping[str, str], seeds: int) -> Build:
    board = design.board
    plan = Plan(design, verilog=(VERILOG, "top.v"), clocks={"sys": ("sys_clk", CLOCK_HZ)})
    with work_folder() as work:
        run_generator(f"{__package__}.{board.target}", [board.name], "the pins", work, ["top.v"])
        for name, text in files.items():
            (work / name).write_text(text)
        return implement(plan, work, seeds)
