"""Reading a saved Keras model's weights, as plain arrays and nothing else."""

import io
import re
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.keras_file import Contents, load_h5py
from yett_models.neural.integer import MAX_WEIGHTS, check_size
from yett_models.neural.keras_chain import Step
from yett_models.neural.keras_layers import WEIGHTED

# Room for the most weights, and an optimiser's state.
_MAX_BYTES = 32 * MAX_WEIGHTS
_MEMBER = "model.weights.h5"
# The second is from before Keras 2.14.
_LAYER_GROUPS = ("layers", "_layer_checkpoint_dependencies")


def read_weights(contents: Contents, steps: Sequence[Step]) -> list[list[Floats]]:
    """Each step's, in the order of its `get_weights`."""
    archived = contents.suffix == ".keras"
    with load_h5py().File(_unzipped(contents) if archived else contents.weights, "r") as file:
        find = _in_archive if archived else _in_hdf5
        found = [find(file, step) if step.kind in WEIGHTED else [] for step in steps]
        stored = [each for own in found for each in own]
        if any(each.external or each.is_virtual or each.dtype.kind not in "fiu" for each in stored):
            raise ModelError("its weights are not plain numbers within the file")
        check_size("weights", sum(each.size for each in stored) or 1, MAX_WEIGHTS)
        return [[np.array(each[()], np.float64) for each in own] for own in found]


def _unzipped(contents: Contents) -> io.BytesIO:
    with zipfile.ZipFile(contents.weights) as archive:
        if archive.getinfo(_MEMBER).file_size > _MAX_BYTES:
            raise ModelError(f"its weights take over {_MAX_BYTES >> 20} MiB")
        return io.BytesIO(archive.read(_MEMBER))


def _in_archive(file: Any, step: Step) -> list[Any]:
    """Layers are filed under their kind and a count, whatever their names."""
    group = file
    for _, kind, twins in step.path:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", kind).lower() + f"_{twins}" * (twins > 0)
        layers = next((each for each in _LAYER_GROUPS if each in group), _LAYER_GROUPS[0])
        group = _within(group, f"{layers}/{name}")
    count = len(_within(group, "vars"))
    return [_within(group, f"vars/{number}") for number in range(count)]


def _in_hdf5(file: Any, step: Step) -> list[Any]:
    """A model within the model has all its layers' weights in one list."""
    group = _within(file, f"model_weights/{step.path[0].name}")
    names = [n.decode() if isinstance(n, bytes) else n for n in group.attrs["weight_names"]]
    if len(step.path) > 1:
        names = [name for name in names if name.split("/")[-2:-1] == [step.name]]
    return [_within(group, name) for name in names]


def _within(group: Any, path: str) -> Any:
    for name in path.split("/"):
        # Any other link could lead to another file.
        if not isinstance(group.get(name, getlink=True), load_h5py().HardLink):
            raise ModelError(f"it lacks the weights {path!r}")
        group = group[name]
    return group
