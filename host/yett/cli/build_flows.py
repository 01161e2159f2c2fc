"""What `yett build` makes for each family of parts."""

import tempfile
from pathlib import Path
from typing import Protocol

from yett.bitstream_file import build_figures, set_aside, write_bitstream
from yett.cli.parser import UsageError
from yett.cli.text import Result
from yett.outputs import check_output
from yett_models.errors import YettError
from yett_models.files import atomic_write
from yett_soc.boards import vivado
from yett_soc.boards.bitstream import build_bitstream
from yett_soc.boards.catalogue import Design, Family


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
        build = write_bitstream(output, lambda: build_bitstream(design, seeds))
        return build_figures(build, output) | {"csr_csv": str(build.folder / "csr.csv")}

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
        with scratch, set_aside(folder):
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
