"""Writes a design's Verilog, pin constraints and firmware into the working folder.

LiteX changes the working folder and the logging set-up as it builds, so this runs in a process of
its own: `python -m yett_soc.boards.generate BOARD IP MAC PROFILE`.
"""

import json
import sys
from importlib import import_module
from pathlib import Path

from yett_soc.boards.catalogue import BOARDS, Design
from yett_soc.firmware import add_build_files
from yett_soc.profiles import Profile


def main(name: str, ip: str, mac: str, profile: str) -> None:
    design = Design(BOARDS[name], Profile.from_json(json.loads(profile)), ip, int(mac))
    soc = import_module(f"yett_soc.boards.{design.board.target}").board_soc(design)
    soc.finalize()
    add_build_files(soc, Path())
    soc.platform.build(soc, build_dir=".", build_name="top", run=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
