"""Saving a figure in the format that its file's name asks for."""

from pathlib import Path
from typing import TYPE_CHECKING

from yett.outputs import FilePath
from yett_models.errors import YettError
from yett_models.files import atomic_write

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURES = (".png", ".svg", ".pdf")


def picture_format(path: FilePath) -> str:
    suffix = Path(path).suffix.lower()
    if suffix not in PICTURES:
        raise YettError(
            f"a chart's name must end in one of {', '.join(PICTURES)}, and {path} does not"
        )
    return suffix[1:]


def write_picture(figure: "Figure", path: FilePath) -> None:
    with atomic_write(path) as file:
        figure.savefig(file, format=picture_format(path))
