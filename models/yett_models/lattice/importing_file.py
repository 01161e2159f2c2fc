"""Opening a saved Keras model without running anything in it.

Keras' own loader imports the modules that a file names, runs the bytecode of Lambda layers and
revives a SavedModel's graphs. Here the description is vetted first, the model is built anew from
known layers, and only weights are read into it.
"""

import json
import os
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from yett_models.errors import ModelError
from yett_models.keras_file import (
    LATTICE_LAYERS,
    LATTICE_MODELS,
    Contents,
    read_contents,
    reading_keras,
    unsupported,
)
from yett_models.lattice.tensorflow import load_tensorflow

_MODELS = {"Functional", "Model", "Sequential", *LATTICE_MODELS}
_SETTINGS = {"CalibratedLatticeConfig", "CalibratedLatticeEnsembleConfig", "FeatureConfig"}
_CONSTRAINTS = {"DominanceConfig", "TrustConfig"}
_LAYERS = {
    *LATTICE_LAYERS,
    *("InputLayer", "Concatenate", "Reshape", "Flatten", "Add", "Average"),
    *("Activation", "TFOpLambda"),
}
_FUNCTIONS = {"identity", "concat", "math.sigmoid", "math.reduce_sum", "math.reduce_mean"}
_ACTIVATIONS = {"linear", "sigmoid"}
_TRAINING_ONLY = ("_initializer", "_regularizer", "regularizer_configs")


class SavedKeras(NamedTuple):
    """`loss` is the JSON text of the loss that the model was compiled with, if any."""

    model: Any
    loss: str


def open_keras(path: str | os.PathLike[str]) -> SavedKeras:
    contents = read_contents(Path(path))
    with reading_keras():
        description = _vetted(contents.description)
    _, keras, tfl = load_tensorflow()
    try:
        with keras.utils.custom_object_scope(tfl.premade.get_custom_objects()):
            model = keras.models.model_from_json(json.dumps(description))
        _load_weights(model, contents)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0][:200]
        raise ModelError(f"Keras cannot rebuild it: {reason}") from error
    return SavedKeras(model, json.dumps(contents.loss))


def _load_weights(model: Any, contents: Contents) -> None:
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
