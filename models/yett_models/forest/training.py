"""Training a forest, from labelled rows to a model."""

from collections.abc import Callable
from dataclasses import asdict

import numpy as np
from numpy.typing import NDArray

from yett_models.assessment import assess, held_back
from yett_models.codes import Codes
from yett_models.data.labels import attack_flags
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.exemplars import Exemplars
from yett_models.forest.fitting import fit_forest
from yett_models.forest.options import ForestOptions
from yett_models.forest.parameters import ForestParameters
from yett_models.model import Model
from yett_models.rows import Copies
from yett_models.verdicts import MAX_VERDICT_CLASSES


def train_forest(
    dataset: Dataset, options: ForestOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Grow the trees on every row, and prune them to `options.nodes`.

    `progress` gets the share done, from 0 to 1.
    """
    _check(dataset)
    advance = progress or (lambda _: None)
    copies = Copies.of(dataset.records, dataset.target)
    records, target = dataset.records[copies.first], dataset.target[copies.first]
    attacks = attack_flags(dataset.classes, dataset.benign)
    held = held_back(dataset, options.validation, options.seed)
    fits = 2 if held.any() else 1

    def fit(size: NDArray[np.intp], done: int) -> ForestParameters:
        used = size > 0
        forest = fit_forest(
            *(dataset.schema, records[used], target[used], len(attacks), options),
            weight=size[used] * np.bincount(target, size)[target[used]] ** -float(options.balance),
            copies=size[used],
            progress=lambda share: advance((done + share) / fits),
        )
        return ForestParameters((forest,), attacks)

    parameters = fit(copies.size, 0)
    read, names = set(parameters.forest.integer.column.tolist()), dataset.schema.names
    provenance = {
        "method": "trained",
        "options": asdict(options),
        "rows": len(dataset),
        "features": {
            "selected": [name for column, name in enumerate(names) if column in read],
            "left_out": [name for column, name in enumerate(names) if column not in read],
        },
    }
    if held.any():
        trial = fit(np.bincount(copies.group[~held], minlength=len(target)), 1)
        provenance |= assess(trial, dataset.take(held))
    advance(1.0)
    exemplars = choose_exemplars(
        dataset.records, dataset.target, copies, options.exemplars, options.seed
    )
    labels = dataset.classes, dataset.label, dataset.benign
    return Model(dataset.schema, parameters, *labels, provenance, exemplars)


def choose_exemplars(
    records: Codes, target: NDArray[np.integer], copies: Copies, size: int, seed: int
) -> Exemplars | None:
    first, weight = copies.first, copies.size.astype(np.float64)
    distinct = Exemplars(records[first], target[first].astype(np.int32), weight)
    return distinct.thinned(size, seed) if size else None


def _check(dataset: Dataset) -> None:
    if not len(dataset):
        raise DataError("there are no labelled rows to grow a forest on")
    if len(dataset.classes) > MAX_VERDICT_CLASSES:
        raise DataError(
            f"there are {len(dataset.classes):,} classes, and a forest holds "
            f"{MAX_VERDICT_CLASSES}; merge some, or name the right column with --label"
        )
