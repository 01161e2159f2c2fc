"""Finding the labels of an array: in another file, or under another name in an .npz archive."""

import gzip
import logging
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from yett_models.data.array_table import ArrayTable, Labels
from yett_models.data.arrays import ARRAY_MAGICS, StoredArray, open_array
from yett_models.data.spelling import quote
from yett_models.data.table import reading
from yett_models.errors import DataError

log = logging.getLogger(__name__)

GZIP_MAGIC = b"\x1f\x8b"

_IMAGE_WORDS = {"x", "image", "images", "img", "imgs", "data", "features", "inputs", "pixels"}
_LABEL_WORDS = {"y", "label", "labels", "target", "targets", "classes"}
_LABELS_FOR = {"images": "labels", "imgs": "labels", "x": "y", "X": "y", "idx3": "idx1"}
_LABELS_FOR |= {"idx2": "idx1", "idx4": "idx1"}


def pair_files(names: Sequence[str]) -> list[tuple[str, str | None]]:
    """Each file that does not hold labels alone, with the one that holds its labels.

    That is the given file of the usual name, or the next of those that are left. If none is left,
    it may lie beside the images.
    """
    kinds = {name: _holds_labels(name) for name in names}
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
        yield open_array(name, stream) if stream.peek(8).startswith(ARRAY_MAGICS) else None


def npz_table(
    source: str, archive: zipfile.ZipFile, stack: ExitStack, part: str | None, usual_part: str
) -> ArrayTable:
    """The images of the `part` that the user named, with their labels. Of several parts, such as
    `train` and `test`, the default is `usual_part`."""
    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}

    def stored(key: str) -> StoredArray:
        name = f"{source} ({quote(key)})"
        with reading(name):
            stream = stack.enter_context(archive.open(members[key]))
        array = open_array(name, stream)
        array.check_length(members[key].file_size)
        return array

    parts = _parts(list(members))
    if not parts and len(members) <= 2:
        images, *labels = sorted(members, key=lambda key: stored(key).could_be_labels)
        if all(stored(key).could_be_labels for key in labels):
            parts = {"": (images, next(iter(labels), None))}
    if not parts:
        listed = ", ".join(map(quote, list(members)[:8]))
        raise DataError(
            f"{source} holds the arrays {listed}, and there is no telling which are the images "
            "and their labels; save them as x and y"
        )
    images, label = parts[_chosen(source, list(parts), part, usual_part)]
    if len(parts) > 1 and part is None:
        other = next(name for name in parts if name != usual_part)
        log.warning("reading %s of %s; name another part as in %s:%s", images, *[source] * 2, other)
    found = Labels.read(stored(label)) if label else None
    array = stored(images)
    return ArrayTable(array.source, array.shape, array.blocks, found)


def _chosen(source: str, parts: list[str], part: str | None, usual_part: str) -> str:
    if part is None and len(parts) == 1:
        return parts[0]
    wanted = usual_part if part is None else part.lower()
    if wanted in parts:
        return wanted
    choices = " or ".join(f"{source}:{name}" for name in parts[:8])
    advice = f"give {choices}" if any(parts) else f"give {source} alone"
    raise DataError(f"{source} has no part named {quote(wanted)}; {advice}")


def _parts(keys: list[str]) -> dict[str, tuple[str, str | None]]:
    """The images and labels of each part, by names such as `x_train` or `test_labels`."""
    images, labels = _by_part(keys, _IMAGE_WORDS), _by_part(keys, _LABEL_WORDS)
    if any(len(alike) > 1 for alike in [*images.values(), *labels.values()]):
        return {}
    return {part: (key, next(iter(labels.get(part, [])), None)) for part, (key,) in images.items()}


def _by_part(keys: list[str], role: set[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for key in keys:
        words = re.findall(r"[a-z]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower())
        if role.intersection(words):
            part = "_".join(word for word in words if word not in role)
            found.setdefault(part, []).append(key)
    return found
