"""The `.yett` file: an archive that holds one model."""

import os
from typing import Any

from yett_models.archive import part_of, read_archive, reading, within, write_archive
from yett_models.engines import parameters_type
from yett_models.exemplars import Exemplars
from yett_models.model import Model, Tensors
from yett_models.schema import Schema

FORMAT_VERSION = 1


def save_model(model: Model, path: str | os.PathLike[str]) -> None:
    description, tensors = pack_model(model)
    write_archive(path, {"format": FORMAT_VERSION} | description, tensors)


def load_model(path: str | os.PathLike[str]) -> Model:
    with reading(path, "a Yett model file"):
        return unpack_model(*read_archive(path, FORMAT_VERSION))


def pack_model(model: Model) -> tuple[dict[str, Any], Tensors]:
    settings, tensors = model.parameters.pack()
    if model.exemplars is not None:
        tensors = tensors | within("exemplars", vars(model.exemplars))
    description = {
        "engine": model.engine,
        "settings": settings,
        "schema": model.schema.to_json(),
        "classes": model.classes,
        "label": model.label,
        "benign": model.benign,
        "provenance": model.provenance,
    }
    return description, tensors


def unpack_model(description: dict[str, Any], tensors: Tensors) -> Model:
    exemplars = part_of("exemplars", tensors)
    return Model(
        Schema.from_json(description["schema"]),
        parameters_type(description["engine"]).unpack(description["settings"], tensors),
        tuple(description["classes"]),
        description["label"],
        tuple(description["benign"]),
        description["provenance"],
        Exemplars(**exemplars) if exemplars else None,
    )
