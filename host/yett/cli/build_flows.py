"""What `yett build` makes for each family of parts, and how it takes the place of earlier work."""

import filecmp
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Protocol

from yett.cli.parser import UsageError
from yett.cli.text import Result
from yett.outputs import check_output
from yett_models.errors import YettError
from yett_models.files import atomic_write
from yett_soc.boards import vivado
from yett_soc.boards.bitstream import build_bitstream
from yett_soc.boards.catalogue import Design, Family

logger = logging.getLogger(__name__)


class Flow(Protocol):
    """`suffix` follows the board's name in the default output."""

    suffix: str

    def build(self, design: Design, output: Path, seeds: int) -> Result:
        """Write the output, and return its part of the command's result."""

    def bitstream(self, output: Path) -> Path:
        """The bitstream of an output that exists."""


class OpenTools:
    """A bitstream that meets timing."""

    suffix = ".bit"

    def build(self, design: Design, output: Path, seeds: int) -> Result:
        if output.suffix.lower() != self.suffix:
            raise UsageError(f"the output for {design.board.name} must end in .bit: {output}")
        check_output(output)
        with _set_aside(output):
            build = build_bitstream(design, seeds)
            with atomic_write(output) as file:
                file.write(build.bitstream.read_bytes())
        clocks = {
            name: {"achieved_mhz": round(c.achieved_mhz, 2), "needed_mhz": round(c.needed_mhz, 2)}
            for name, c in sorted(build.clocks.items())
        }
        return {
            "bitstream": str(output.absolute()),
            "csr_csv": str(build.csr_csv),
            "timing_met": all(clock.margin >= 0 for clock in build.clocks.values()),
            "seed": build.seed,
            "clocks": clocks,
            **build.used,
        }

    def bitstream(self, output: Path) -> Path:
        return output


class Vivado:
    """A folder in which Vivado makes the bitstream."""

    suffix = ""

    def build(self, design: Design, output: Path, seeds: int) -> Result:
        folder = output.resolve()
        if output.suffix.lower() == ".bit":
            raise UsageError(f"the output for {design.board.name} is a folder, not a .bit file")
        if Path.cwd().is_relative_to(folder):
            raise YettError(f"cannot replace {output} from inside it; name another folder")
        if folder.exists() and not folder.is_dir():
            raise YettError(f"cannot write {output}: it is a file; name a folder")
        if folder.exists() and any(folder.iterdir()) and not vivado.is_project(folder):
            raise YettError(f"{output} is not from `yett build`; name a new or empty folder")
        try:
            scratch = tempfile.TemporaryDirectory(prefix=f".{folder.name}.", dir=folder.parent)
        except OSError as error:
            raise YettError(f"cannot write {output}: {error.strerror}") from error
        with scratch, _set_aside(folder):
            project = vivado.build_project(design)
            draft = Path(scratch.name, folder.name)
            draft.mkdir()
            for name, content in project.files.items():
                with atomic_write(draft / name) as file:
                    file.write(content)
            draft.rename(folder)
        return {
            "bitstream": None,
            "script": str(folder / vivado.SCRIPT),
            "csr_csv": str(folder / "csr.csv"),
            "timing_met": None,
            **project.used,
        }

    def bitstream(self, output: Path) -> Path:
        if not output.is_dir():
            return output
        if not (output / vivado.BITSTREAM).exists():
            raise YettError(
                f"{output} has no {vivado.BITSTREAM} yet; in that folder, run "
                f"`vivado -mode batch -source {vivado.SCRIPT}`"
            )
        return output / vivado.BITSTREAM


FLOWS: dict[Family, Flow] = {Family.ECP5: OpenTools(), Family.ARTIX7: Vivado()}


@contextmanager
def _set_aside(output: Path) -> Iterator[None]:
    """However a build ends, earlier work is neither lost nor flashed in mistake for its own."""
    earlier = output.resolve()
    if not (earlier.is_file() or (earlier.is_dir() and any(earlier.iterdir()))):
        yield
        return
    places = (Path(f"{earlier}.old{number if number > 1 else ''}") for number in count(1))
    kept = earlier.rename(next(place for place in places if not place.exists()))
    logger.info("moved the earlier build to %s; it stays there if this one differs", kept)
    yield
    if kept.is_file() and filecmp.cmp(kept, earlier, shallow=False):
        kept.unlink()
    elif kept.is_dir():
        names = sorted(path.name for path in kept.iterdir())
        if filecmp.cmpfiles(kept, earlier, names, shallow=False)[0] == names:
            shutil.rmtree(kept)
