"""Finding the file that holds the labels of an array."""

import gzip
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from yett_models.data.array_table import Labels
from yett_models.data.arrays import ARRAY_MAGICS, StoredArray, open_array
from yett_models.data.npz import array_members
from yett_models.data.table import reading
from yett_models.errors import DataError

GZIP_MAGIC = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"

_LABELS_FOR = {"images": "labels", "imgs": "labels", "x": "y", "X": "y", "idx3": "idx1"}
_LABELS_FOR |= {"idx2": "idx1", "idx4": "idx1"}


def pair_files(names: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each file that does not hold labels alone, with the one that holds its labels.

    That is the given file of the usual name, or the next of those that are left. If none is left,
    it may lie beside the images.
    """
    kinds = {name: _holds_labels(name) for name in names}
    # One-hot labels look like plain rows, and only their name tells them apart.
    named = {usual.resolve() for n in names if kinds[n] is False for usual in _usual_labels(n)}
    kinds |= {n: True for n in names if kinds[n] is False and Path(n).resolve() in named}
    arrays = [name for name in names if kinds[name] is False]
    if not arrays:
        return [(name, None) for name in names]
    given = {Path(name).resolve(): name for name in names if kinds[name]}
    labels: dict[str, str | None] = {}
    for name in arrays:
        for usual in _usual_labels(name):
            if usual.resolve() in given:
                labels[name] = given[usual.resolve()]
    spare = [name for name in given.values() if name not in labels.values()]
    wanting = [name for name in dict.fromkeys(arrays) if name not in labels]
    if spare and len(spare) != len(wanting):
        raise DataError(
            f"there is no telling which images {spare[0]} labels; give one file of labels for each "
            "file of images, in the same order"
        )
    labels |= zip(wanting, spare or map(_labels_beside, wanting), strict=True)
    return [(name, labels.get(name)) for name in names if not kinds[name]]


def read_labels(name: str | None) -> Labels | None:
    if name is None:
        return None
    with _array_in(name) as stored:
        return Labels.read(stored) if stored else None


def _labels_beside(name: str) -> str | None:
    for usual in map(str, _usual_labels(name)):
        if _holds_labels(usual) is not None:
            return usual
    return None


def _usual_labels(name: str) -> list[Path]:
    path = Path(name)
    parts = re.split(r"([-_. ])", path.name.removesuffix(".gz"))
    usual = "".join(_LABELS_FOR.get(part, part) for part in parts)
    return [] if usual == "".join(parts) else [path.with_name(usual + end) for end in ("", ".gz")]


def _holds_labels(name: str) -> bool | None:
    """None for what is not an array."""
    with _array_in(name) as stored:
        return stored.could_be_labels if stored else None


@contextmanager
def _array_in(name: str) -> Iterator[StoredArray | None]:
    # Looking into a pipe would use it up.
    if not Path(name).is_file():
        yield None
        return
    with ExitStack() as stack, reading(name):
        stream: Any = stack.enter_context(Path(name).open("rb"))
        if stream.peek(2).startswith(GZIP_MAGIC):
            stream = stack.enter_context(gzip.open(stream))
        elif stream.peek(4).startswith(ZIP_MAGIC):
            archive = stack.enter_context(zipfile.ZipFile(stream))
            if len(members := list(array_members(archive).values())) != 1:
                yield None
                return
            stream = stack.enter_context(archive.open(members[0]))
        yield open_array(name, stream) if stream.peek(8).startswith(ARRAY_MAGICS) else None
