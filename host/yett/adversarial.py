"""Attacking a net offline, and giving it a detector."""

import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import parquet

from yett.class_counts import class_places, groups_labels
from yett.outputs import FilePath, check_output
from yett.pictures import picture_format, write_picture
from yett.summary import benign_labels, some_of
from yett_models.codes import Floats
from yett_models.data import read_dataset
from yett_models.data.sources import path_list
from yett_models.data.spelling import name_list
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError, YettError
from yett_models.evasion.options import AttackOptions
from yett_models.files import atomic_write
from yett_models.model import Model
from yett_models.model_file import load_model
from yett_models.ptolemy.detector import DEFAULT_PRESET, Detector
from yett_models.ptolemy.guarding import guard_model
from yett_models.ptolemy.options import GuardOptions
from yett_models.ptolemy.parameters import bare_net, ptolemy_parameters
from yett_models.ptolemy.robustness import Robustness, attack_model
from yett_models.schema import Feature

log = logging.getLogger(__name__)

Data = Dataset | FilePath | Sequence[FilePath]
Progress = Callable[[float], None]


def guard(
    model: Model | FilePath,
    data: Data,
    detector: Detector | str | None = None,
    *,
    paths_from: Model | FilePath | None = None,
    label: str | None = None,
    benign: str | Sequence[str] = (),
    progress: Progress | None = None,
    **options: Any,
) -> Model:
    """A net with a detector of crafted inputs, in place of any that it had.

    `data` has labelled rows of every class, and `options` are those of `GuardOptions`. With
    `paths_from`, the layers, thresholds and class paths are that model's, which has the same net.
    """
    chosen = GuardOptions(**options)
    if paths_from is not None and isinstance(detector, str):
        raise ModelError("paths_from settles the layers and their rules, so name no preset")
    if not isinstance(detector, Detector):
        detector = Detector.preset(DEFAULT_PRESET if detector is None else detector)
    tracing = None if paths_from is None else ptolemy_parameters(_model(paths_from)).tracing
    model = _model(model)
    return guard_model(
        model, *_rows(model, data, label, benign), detector, chosen, tracing, progress
    )


def attack(
    model: Model | FilePath,
    data: Data,
    *,
    output: FilePath | None = None,
    plot: FilePath | None = None,
    label: str | None = None,
    benign: str | Sequence[str] = (),
    progress: Progress | None = None,
    **options: Any,
) -> Robustness:
    """Craft inputs that fool a net, with or without a detector, from labelled rows.

    `options` are those of `AttackOptions`. The crafted rows go to the Parquet file `output`.
    """
    chosen = AttackOptions(**options)
    inputs = [] if isinstance(data, Dataset) else path_list(data)
    for path in filter(None, (output, plot)):
        check_output(path, inputs if isinstance(model, Model) else [model, *inputs])
    if output and not str(output).lower().endswith(".parquet"):
        raise YettError(f"crafted rows are written as Parquet, so {output} must end in .parquet")
    if plot:
        picture_format(plot)
    model = _model(model)
    found = attack_model(model, *_rows(model, data, label, benign), chosen, progress)
    if output:
        with atomic_write(output) as file:
            parquet.write_table(_crafted_table(found), file)
    if plot:
        from yett_models.ptolemy.plots import plot_robustness

        write_picture(plot_robustness(found), plot)
    return found


def _model(given: Model | FilePath) -> Model:
    return given if isinstance(given, Model) else load_model(given)


def _rows(
    model: Model, data: Data, label: str | None, benign: str | Sequence[str]
) -> tuple[Floats, NDArray[np.integer]]:
    """The values, and each row's place in the model's classes, or -1."""
    bare_net(model)
    if not isinstance(data, Dataset):
        data = read_dataset(data, label=label, usual_label=model.label, schema=model.schema)
    if data.schema.hash != model.schema.hash:
        raise DataError("the rows must be read with the model's schema: give schema=model.schema")
    if groups_labels(model):
        harmless = benign_labels(list(data.classes), model, name_list(benign))
        if harmless is None:
            raise DataError("the rows' labels do not tell which are benign; give --benign")
        places = {name: int(name not in harmless) for name in data.classes}
    else:
        places = class_places(data.classes, model)
        if unknown := [name for name in data.classes if name not in places]:
            log.warning("the net has no class for %s, so those rows are not used", some_of(unknown))
        if benign:
            log.warning("--benign has no effect, since the net names the labels' own classes")
    return data.values, np.array([places.get(name, -1) for name in data.classes])[data.target]


def _crafted_table(found: Robustness) -> pa.Table:
    """Each row has the true class of its original, and the name of its attack."""
    model, pairs = found.model, {name: each.pairs for name, each in found.attacks.items()}
    values = np.vstack([each.crafted for each in pairs.values()])
    originals = found.values[np.concatenate([each.rows for each in pairs.values()])]
    classes = bare_net(model).judge(model.schema.encode(originals)).class_index
    columns = {
        f.name: _cells(f, own) for f, own in zip(model.schema.features, values.T, strict=True)
    }
    columns[model.label or "label"] = pa.array(model.classes).take(classes)
    crafted_by = np.repeat(list(pairs), [len(each.rows) for each in pairs.values()])
    return pa.table({"crafted_by": crafted_by} | columns)


def _cells(feature: Feature, values: Floats) -> pa.Array:
    if feature.categories is None:
        return pa.array(values, from_pandas=True)
    names = pa.array([None, "(unseen)", *feature.categories], pa.string())
    return names.take(feature.encode(values))
