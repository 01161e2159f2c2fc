"""Writing a bitstream, and how a build takes the place of earlier work."""

import filecmp
import logging
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from yett_models.files import atomic_write
from yett_soc.boards.bitstream import Build

logger = logging.getLogger(__name__)


def write_bitstream(output: Path, make: Callable[[], Build]) -> Build:
    with set_aside(output):
        build = make()
        with atomic_write(output) as file:
            file.write(build.bitstream.read_bytes())
    return build


def build_figures(build: Build, output: Path) -> dict[str, Any]:
    clocks = {
        name: {"achieved_mhz": round(c.achieved_mhz, 2), "needed_mhz": round(c.needed_mhz, 2)}
        for name, c in sorted(build.clocks.items())
    }
    return {
        "bitstream": str(output.absolute()),
        "timing_met": all(clock.margin >= 0 for clock in build.clocks.values()),
        "seed": build.seed,
        "clocks": clocks,
        **build.used,
    }


def move_aside(output: Path) -> Path | None:
    """Give earlier work the first free `.old` name, which is returned."""
    earlier = output.resolve()
    if not (earlier.is_file() or (earlier.is_dir() and any(earlier.iterdir()))):
        return None
    places = (Path(f"{earlier}.old{number if number > 1 else ''}") for number in count(1))
    return earlier.rename(next(place for place in places if not place.exists()))


@contextmanager
def set_aside(output: Path) -> Iterator[None]:
    """However a build ends, earlier work is neither lost nor flashed in mistake for its own."""
    earlier = output.resolve()
    if not (kept := move_aside(earlier)):
        yield
        return
    logger.info("moved the earlier build to %s; it stays there if this one differs", kept)
    yield
    if kept.is_file() and filecmp.cmp(kept, earlier, shallow=False):
        kept.unlink()
    elif kept.is_dir():
        names = sorted(path.name for path in kept.iterdir())
        if filecmp.cmpfiles(kept, earlier, names, shallow=False)[0] == names:
            shutil.rmtree(kept)
