"""The description in a saved Keras model, as plain JSON. Reading it runs nothing."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from yett_models.errors import ModelError, YettError
from yett_models.keras_loading import needing_extra, starting_tensorflow

MAX_DESCRIPTION_BYTES = 64 << 20

LATTICE_MODELS = {"CalibratedLattice", "CalibratedLatticeEnsemble"}
LATTICE_LAYERS = {
    *("PWLCalibration", "CategoricalCalibration", "ParallelCombination"),
    *("Lattice", "RTL", "Linear"),
}

_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_EXPECTED = "it is not a Keras model saved as .keras, .h5 or a SavedModel folder"


class Contents(NamedTuple):
    description: Any
    loss: Any
    weights: Path
    suffix: str = ""


def unsupported(name: str, kind: str, reason: str = "") -> ModelError:
    return ModelError(f"layer {name!r} ({kind}) is not supported{reason and ': '}{reason}")


def load_h5py() -> Any:
    with needing_extra("reading a Keras file needs h5py"):
        import h5py
    return h5py


def read_contents(path: Path) -> Contents:
    with reading_keras():
        return _contents(path)


def holds_lattices(path: Path) -> bool:
    with reading_keras():
        kinds = [node.get("class_name") for node in objects_in(_contents(path).description)]
    return any(str(kind).split(">")[-1] in LATTICE_MODELS | LATTICE_LAYERS for kind in kinds)


def objects_in(node: Any) -> Iterator[dict[str, Any]]:
    return (each for each in nodes_in(node) if isinstance(each, dict))


def nodes_in(node: Any) -> Iterator[Any]:
    yield node
    if isinstance(node, dict | list):
        for part in node.values() if isinstance(node, dict) else node:
            yield from nodes_in(part)


@contextmanager
def reading_keras() -> Iterator[None]:
    try:
        yield
    except YettError:
        raise
    except OSError as error:
        raise ModelError(error.strerror or "the file is cut short or corrupt") from error
    except Exception as error:  # zipfile, h5py, protobuf and json each have their own
        raise ModelError(_EXPECTED) from error


def _contents(path: Path) -> Contents:
    if path.name == "saved_model.pb":
        path = path.parent
    if path.is_dir():
        return _saved_model(path)
    with path.open("rb") as file:
        signature = file.read(len(_HDF5_SIGNATURE))
    return _hdf5(path) if signature == _HDF5_SIGNATURE else _archive(path)


def _archive(path: Path) -> Contents:
    with zipfile.ZipFile(path) as archive, archive.open("config.json") as member:
        description = json.loads(member.read(MAX_DESCRIPTION_BYTES))
    loss = (description.get("compile_config") or {}).get("loss")
    return Contents(description, loss, path, ".keras")


def _hdf5(path: Path) -> Contents:
    with load_h5py().File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise ModelError("it holds weights alone; save the whole model with model.save()")
        training = json.loads(file.attrs.get("training_config", "{}"))
        return Contents(json.loads(file.attrs["model_config"]), training.get("loss"), path, ".h5")


def _saved_model(folder: Path) -> Contents:
    layers = folder / "keras_metadata.pb"
    if not layers.is_file():
        raise ModelError("the folder has no keras_metadata.pb; save the model with model.save()")
    with starting_tensorflow("reading a SavedModel needs TensorFlow"):
        from tf_keras.protobuf.saved_metadata_pb2 import SavedMetadata

    nodes = SavedMetadata.FromString(layers.read_bytes()).nodes
    root = json.loads(next(node.metadata for node in nodes if node.node_path == "root"))
    description = {"class_name": root["class_name"], "config": root.get("config", {})}
    loss = (root.get("training_config") or {}).get("loss")
    return Contents(description, loss, folder / "variables" / "variables")
