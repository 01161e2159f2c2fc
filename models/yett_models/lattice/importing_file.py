"""Opening a saved Keras model without running anything in it.

Keras' own loader imports the modules that a file names, runs the bytecode of Lambda layers and
revives a SavedModel's graphs. Here the description is vetted first, the model is built anew from
known layers, and only weights are read into it.
"""

import json
import os
import tempfile
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from yett_models.errors import ModelError
from yett_models.lattice.tensorflow import load_tensorflow

MAX_DESCRIPTION_BYTES = 64 << 20

_MODELS = {"Functional", "Model", "Sequential", "CalibratedLattice", "CalibratedLatticeEnsemble"}
_SETTINGS = {"CalibratedLatticeConfig", "CalibratedLatticeEnsembleConfig", "FeatureConfig"}
_CONSTRAINTS = {"DominanceConfig", "TrustConfig"}
_LAYERS = {
    *("PWLCalibration", "CategoricalCalibration", "ParallelCombination", "Lattice", "RTL"),
    *("Linear", "InputLayer", "Concatenate", "Reshape", "Flatten", "Add", "Average"),
    *("Activation", "TFOpLambda"),
}
_FUNCTIONS = {"identity", "concat", "math.sigmoid", "math.reduce_sum", "math.reduce_mean"}
_ACTIVATIONS = {"linear", "sigmoid"}
_TRAINING_ONLY = ("_initializer", "_regularizer", "regularizer_configs")
_HDF5_SIGNATURE = b"\x89HDF\r\n\x1a\n"
_EXPECTED = "it is not a Keras model saved as .keras, .h5 or a SavedModel folder"


class SavedKeras(NamedTuple):
    """`loss` is the JSON text of the loss that the model was compiled with, if any."""

    model: Any
    loss: str


class _Contents(NamedTuple):
    description: Any
    loss: Any
    weights: Path
    suffix: str = ""


def unsupported(name: str, kind: str, reason: str = "") -> ModelError:
    return ModelError(f"layer {name!r} ({kind}) is not supported{reason and ': '}{reason}")


def open_keras(path: str | os.PathLike[str]) -> SavedKeras:
    try:
        contents = _contents(Path(path))
        description = _vetted(contents.description)
    except ModelError:
        raise
    except OSError as error:
        raise ModelError(error.strerror or "the file is cut short or corrupt") from error
    except Exception as error:  # zipfile, h5py, protobuf and json each have their own
        raise ModelError(_EXPECTED) from error
    _, keras, tfl = load_tensorflow()
    try:
        with keras.utils.custom_object_scope(tfl.premade.get_custom_objects()):
            model = keras.models.model_from_json(json.dumps(description))
        _load_weights(model, contents)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:200]
        raise ModelError(f"Keras cannot rebuild it: {reason}") from error
    return SavedKeras(model, json.dumps(contents.loss))


def _contents(path: Path) -> _Contents:
    if path.name == "saved_model.pb":
        path = path.parent
    if path.is_dir():
        return _saved_model(path)
    with path.open("rb") as file:
        signature = file.read(len(_HDF5_SIGNATURE))
    return _hdf5(path) if signature == _HDF5_SIGNATURE else _archive(path)


def _archive(path: Path) -> _Contents:
    with zipfile.ZipFile(path) as archive, archive.open("config.json") as member:
        description = json.loads(member.read(MAX_DESCRIPTION_BYTES))
    loss = (description.get("compile_config") or {}).get("loss")
    return _Contents(description, loss, path, ".keras")


def _hdf5(path: Path) -> _Contents:
    load_tensorflow()
    import h5py

    with h5py.File(path, "r") as file:
        if "model_config" not in file.attrs:
            raise ModelError("it holds weights alone; save the whole model with model.save()")
        training = json.loads(file.attrs.get("training_config", "{}"))
        return _Contents(json.loads(file.attrs["model_config"]), training.get("loss"), path, ".h5")


def _saved_model(folder: Path) -> _Contents:
    layers = folder / "keras_metadata.pb"
    if not layers.is_file():
        raise ModelError("the folder has no keras_metadata.pb; save the model with model.save()")
    load_tensorflow()
    from tf_keras.protobuf.saved_metadata_pb2 import SavedMetadata

    nodes = SavedMetadata.FromString(layers.read_bytes()).nodes
    root = json.loads(next(node.metadata for node in nodes if node.node_path == "root"))
    description = {"class_name": root["class_name"], "config": root.get("config", {})}
    loss = (root.get("training_config") or {}).get("loss")
    return _Contents(description, loss, folder / "variables" / "variables")


def _load_weights(model: Any, contents: _Contents) -> None:
    if not contents.suffix:
        status = model.load_weights(os.fspath(contents.weights))
        status.expect_partial().assert_existing_objects_matched()
        return
    # Keras goes by the suffix, though older versions wrote HDF5 into files named .keras.
    with tempfile.TemporaryDirectory() as folder:
        alias = Path(folder, "model" + contents.suffix)
        alias.symlink_to(contents.weights.resolve())
        model.load_weights(os.fspath(alias))


def _vetted(node: Any) -> Any:
    """The description with only known classes and functions in it, as plain JSON."""
    if isinstance(node, list):
        return [_vetted(item) for item in node]
    if not isinstance(node, dict):
        return node
    if "class_name" not in node:
        return {k: _vetted(v) for k, v in node.items() if not k.endswith(_TRAINING_ONLY)}
    kind, config = node["class_name"], node.get("config") or {}
    if kind == "__tuple__":
        return _vetted(node["items"] if "items" in node else config["value"])
    if kind == "__numpy__":
        return _vetted(config["value"])
    if kind == "TensorShape":
        return _vetted(node["items"])
    _check_class(kind, config if isinstance(config, dict) else {})
    kept = ("class_name", "config", "name", "inbound_nodes")
    return {key: _vetted(node[key]) for key in kept if key in node}


def _check_class(kind: str, config: dict[str, Any]) -> None:
    name = config.get("name", kind)
    if kind not in _MODELS | _SETTINGS | _CONSTRAINTS | _LAYERS:
        raise unsupported(name, kind)
    if kind == "TFOpLambda" and config["function"] not in _FUNCTIONS:
        raise unsupported(name, f"tf.{config['function']}")
    if kind == "Activation" and str(config["activation"]) not in _ACTIVATIONS:
        raise unsupported(name, kind, "only a sigmoid may follow the lattices")
