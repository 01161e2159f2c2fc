"""The `.yett` file: safetensors, with one JSON description in its metadata. It holds no code."""

import json
import os
from pathlib import Path

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from yett_models.engines import parameters_type
from yett_models.errors import ModelError
from yett_models.files import atomic_write
from yett_models.model import Model, digest
from yett_models.schema import Schema

FORMAT_VERSION = 1
MAX_FILE_BYTES = 256 << 20


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    settings, tensors = model.parameters.pack()
    tensors = {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}
    description = {
        "format": FORMAT_VERSION,
        "engine": model.engine,
        "settings": settings,
        "schema": model.schema.to_json(),
        "classes": model.classes,
        "label": model.label,
        "benign": model.benign,
        "provenance": model.provenance,
    }
    # The digest must see what a reader will: JSON turns every key into text.
    description = json.loads(json.dumps(description))
    description["sha256"] = digest(description, tensors).hex()
    with atomic_write(path) as file:
        file.write(safetensors.numpy.save(tensors, {"yett": json.dumps(description)}))


def load_model(path: str | os.PathLike[str]) -> Model:
    try:
        return _read(Path(path))
    except ModelError as error:
        raise ModelError(f"cannot use {path}: {error}") from error
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
    except (SafetensorError, ValueError, LookupError, TypeError, RecursionError) as error:
        raise ModelError(f"{path} is corrupt, or is not a Yett model file") from error


def _read(path: Path) -> Model:
    with path.open("rb") as file:
        if file.seek(0, os.SEEK_END) > MAX_FILE_BYTES:
            raise ModelError(f"a model file is at most {MAX_FILE_BYTES >> 20} MiB")
    with safe_open(path, "np") as archive:
        description = json.loads(archive.metadata()["yett"])
        if description["format"] > FORMAT_VERSION:
            raise ModelError(
                f"it has format {description['format']}, which is newer than this version of "
                f"Yett reads ({FORMAT_VERSION}); upgrade Yett"
            )
        names = archive.keys()
        tensors = {name: archive.get_tensor(name) for name in names}
    if description.pop("sha256") != digest(description, tensors).hex():
        raise ModelError("it is corrupt (its checksum does not match)")
    return Model(
        Schema.from_json(description["schema"]),
        parameters_type(description["engine"]).unpack(description["settings"], tensors),
        tuple(description["classes"]),
        description["label"],
        tuple(description["benign"]),
        description["provenance"],
    )
