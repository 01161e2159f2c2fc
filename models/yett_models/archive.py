"""Safetensors files with one JSON description in their metadata, and a checksum. No code."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from yett_models.errors import ModelError
from yett_models.files import atomic_write
from yett_models.model import Tensors, digest

MAX_FILE_BYTES = 256 << 20

_TOO_LARGE = f"such a file is at most {MAX_FILE_BYTES >> 20} MiB"


def write_archive(
    path: str | os.PathLike[str], description: dict[str, Any], tensors: Tensors
) -> None:
    """Atomically. The description has a `format`, which counts from 1."""
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    # The digest must see what a reader will: JSON turns every key into text.
    description = json.loads(json.dumps(description))
    description["sha256"] = digest(description, tensors).hex()
    content = safetensors.numpy.save(tensors, {"yett": json.dumps(description)})
    if len(content) > MAX_FILE_BYTES:
        raise ModelError(f"cannot write {path}: {_TOO_LARGE}")
    with atomic_write(path) as file:
        file.write(content)


def read_archive(path: str | os.PathLike[str], newest: int) -> tuple[dict[str, Any], Tensors]:
    """Call it, and take apart what it returns, within `reading`."""
    with Path(path).open("rb") as file:
        if file.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
            raise ModelError(_TOO_LARGE)
    with safe_open(path, "np") as archive:
        description = json.loads(archive.metadata()["yett"])
        if description["format"] > newest:
            raise ModelError(
                f"it has format {description['format']}, which is newer than this version of "
                f"Yett reads ({newest}); upgrade Yett"
            )
        names = archive.keys()
        tensors = {name: archive.get_tensor(name) for name in names}
    if description.pop("sha256") != digest(description, tensors).hex():
        raise ModelError("it is corrupt (its checksum does not match)")
    return description, tensors


@contextmanager
def reading(path: str | os.PathLike[str], what: str) -> Iterator[None]:
    """Turn whatever a bad file causes into one `ModelError` that names it."""
    try:
        yield
    except ModelError as error:
        raise ModelError(f"cannot use {path}: {error}") from error
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
    except (SafetensorError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise ModelError(f"{path} is corrupt, or is not {what}") from error


def within(part: str, tensors: Tensors) -> Tensors:
    """Named so that several parts share an archive."""
    return {f"{part}.{name}": tensor for name, tensor in tensors.items()}


def part_of(part: str, tensors: Tensors) -> Tensors:
    """Invert `within`."""
    prefix = f"{part}."
    return {n.removeprefix(prefix): each for n, each in tensors.items() if n.startswith(prefix)}
