"""Finding the images and their labels among the arrays of an .npz archive."""

import logging
import re
import zipfile
from contextlib import ExitStack

from yett_models.data.array_table import ArrayTable, Labels
from yett_models.data.arrays import StoredArray, open_array
from yett_models.data.spelling import quote
from yett_models.data.table import reading
from yett_models.errors import DataError

log = logging.getLogger(__name__)

ZIP_ENCRYPTED = 1

_IMAGE_WORDS = {"x", "image", "images", "img", "imgs", "data", "features", "inputs", "pixels"}
_LABEL_WORDS = {"y", "label", "labels", "target", "targets"}
# Beside one of those, this holds the names of the classes.
_SPARE_LABEL_WORDS = {"classes"}


def array_members(archive: zipfile.ZipFile) -> dict[str, zipfile.ZipInfo]:
    """By their names in NumPy. An archive that holds anything else has none."""
    members = archive.infolist()
    if all(m.filename.endswith(".npy") and not m.flag_bits & ZIP_ENCRYPTED for m in members):
        return {member.filename.removesuffix(".npy"): member for member in members}
    return {}


def npz_table(
    source: str,
    archive: zipfile.ZipFile,
    stack: ExitStack,
    part: str | None,
    usual_part: str,
    labels_apart: Labels | None,
) -> ArrayTable:
    """The images of the `part` that the user named, with their labels. Of several parts, such as
    `train` and `test`, the default is `usual_part`. Another file may have given `labels_apart`."""
    members = array_members(archive)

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
    found = Labels.read(stored(label)) if label else labels_apart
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
    images = _by_part(keys, _IMAGE_WORDS)
    labels = _by_part(keys, _SPARE_LABEL_WORDS) | _by_part(keys, _LABEL_WORDS)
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
