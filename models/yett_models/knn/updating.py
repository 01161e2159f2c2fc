"""Adding, removing and replacing a model's references, as a new version of it."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.data.labels import attack_flags, benign_classes, check_benign_among
from yett_models.data.spelling import category_key, name_list
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.knn.fitting import check_sizes, hold
from yett_models.knn.integer import IntegerKnn
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.prototypes import choose_prototypes
from yett_models.model import Model
from yett_models.rows import Rows
from yett_models.scaling.integer import Coordinates
from yett_models.scaling.reference import coordinates

log = logging.getLogger(__name__)

# Where not all fit, new rows get their share of all rows seen, within these bounds.
_LEAST_NEW, _MOST_NEW = 1 / 8, 1 / 2
_MEASURED = ("validation", "all_rows", "quantisation", "original")
_OUTSIDE_SHARE = 0.1


def update_references(
    model: Model,
    dataset: Dataset | None = None,
    *,
    remove: Sequence[int] = (),
    clear: bool = False,
    benign: Sequence[str] = (),
    references: int | None = None,
) -> Model:
    """The model with the rows of `dataset` after its references, less those that `remove` indexes,
    or less all with `clear`. The schema, the scaling and the classes' numbers stay as they are.

    `benign` names further harmless classes. Beyond `references`, which is by default the limit that
    the model was made with, old and new rows are both thinned to prototypes.
    """
    old = knn_parameters(model)
    knn, seen = old.integer, model.provenance.get("rows", len(old.rows))
    if dataset is None:
        nothing = np.empty((0, len(model.schema)))
        dataset = Dataset(model.schema, nothing, np.empty(0, np.int32), (), ())
    if dataset.schema.hash != model.schema.hash:
        raise DataError(
            "the rows are not in the model's schema; read them with schema=model.schema"
        )
    options = _options(model, knn, references)
    names, target = _merged(model.classes, dataset)
    harmless = _harmless(model, names, name_list(benign))
    kept = _kept(len(old.rows), remove)[: 0 if clear else None]
    check_sizes(len(kept) + len(dataset), len(names), knn.neighbours)

    points = coordinates(knn.scaling, knn.widths.coordinate, dataset.records)
    _warn_of_rows_outside(points, knn)
    added = _thinned(points, target, _room(target, knn.classes[kept], seen, options), options)
    room = options.references - len(added)
    kept = kept[np.sort(_thinned(knn.references[kept], knn.classes[kept], room, options))]

    integer, _ = hold(
        knn.scaling,
        np.vstack([knn.references[kept], points[added]]),
        np.r_[knn.classes[kept], target[added]],
        attack_flags(names, harmless),
        options,
    )
    parameters = replace(
        old,
        # A few references say less about how far rows lie from them than the training rows did.
        integer=replace(integer, shift=max(integer.shift, knn.shift)),
        points=np.vstack([old.points[kept], old.space.points(model.schema, dataset.values[added])]),
        rows=np.r_[old.rows[kept], seen + added],
    )
    change = {"rows": len(dataset), "added": len(added), "removed": len(old.rows) - len(kept)}
    provenance = _provenance(model, names, options, seen, change)
    return Model(model.schema, parameters, names, model.label, harmless, provenance)


def _options(model: Model, knn: IntegerKnn, references: int | None) -> KnnOptions:
    saved = model.provenance.get("options", {})
    if references is None:
        references = max(saved.get("references", KnnOptions.references), len(knn.references))
    shift, seed = saved.get("shift"), saved.get("seed", 0)
    return KnnOptions(knn.neighbours, knn.widths, references, shift=shift, seed=seed)


def _merged(known: tuple[str, ...], dataset: Dataset) -> tuple[tuple[str, ...], NDArray[np.intp]]:
    """The known classes and then the new ones, and each row's number among them."""
    names, keys = list(known), list(map(category_key, known))
    numbers = np.zeros(len(dataset.classes), np.intp)
    for own in np.unique(dataset.target):
        name = dataset.classes[own]
        if category_key(name) not in keys:
            names.append(name)
            keys.append(category_key(name))
        numbers[own] = names.index(name) if name in names else keys.index(category_key(name))
    return tuple(names), numbers[dataset.target]


def _harmless(model: Model, names: tuple[str, ...], named: Sequence[str]) -> tuple[str, ...]:
    check_benign_among(names, named)
    usual = set(benign_classes(names)) - set(model.classes)
    harmless = {*model.benign, *(benign_classes(names, named) if named else usual)}
    return tuple(name for name in names if name in harmless)


def _kept(count: int, remove: Sequence[int]) -> Rows:
    for index in remove:
        if index not in range(count):
            raise ModelError(f"there is no reference {index}; they run from 0 to {count - 1}")
    return np.setdiff1d(np.arange(count), remove)


def _room(
    new: NDArray[np.integer], old: NDArray[np.integer], seen: int, options: KnnOptions
) -> int:
    """The references that new rows of these classes get, beside old references of those."""
    limit, majority = options.references, options.neighbours // 2 + 1
    new_classes, old_classes = len(np.unique(new)), len(np.unique(old))
    if (least := new_classes + old_classes) > limit:
        raise DataError(
            f"the classes need at least {least} references, and there is room for {limit}; "
            "raise --references"
        )
    share = min(max(len(new) / (seen + len(new)), _LEAST_NEW), _MOST_NEW)
    to_win = new_classes * min(majority, limit // (least or 1))
    return min(max(limit - len(old), int(limit * share), to_win), limit - old_classes)


def _thinned(
    points: Coordinates, target: NDArray[np.integer], room: int, options: KnnOptions
) -> Rows:
    if len(points) <= room:
        return np.arange(len(points))
    options = replace(options, references=room, neighbours=min(options.neighbours, room))
    return choose_prototypes(points, target.astype(np.uint8), options)


def _warn_of_rows_outside(points: Coordinates, knn: IntegerKnn) -> None:
    # Where no reference is at the end of a coordinate's range, a row that is has been clamped.
    top = (1 << knn.widths.coordinate) - 1
    low = (points == 0) & (knn.references.min(axis=0) > 0)
    high = (points == top) & (knn.references.max(axis=0) < top)
    if (outside := int((low | high).any(axis=1).sum())) > _OUTSIDE_SHARE * len(points):
        log.warning(
            "%d of the new rows lie beyond the range that the scaling covers, and are held at its "
            "edge; train a new model to tell such rows apart",
            outside,
        )


def _provenance(
    model: Model, names: tuple[str, ...], options: KnnOptions, seen: int, change: dict[str, int]
) -> dict[str, Any]:
    """What was measured on the earlier references no longer holds."""
    result = {key: value for key, value in model.provenance.items() if key not in _MEASURED}
    if "predictions" in result:
        result["predictions"] = [*result["predictions"], *names[len(model.classes) :]]
    return result | {
        "options": result.get("options", {}) | {"references": options.references},
        "rows": seen + change["rows"],
        "data": result.get("data", {}) | {"classes": list(names)},
        "update": {"parent": f"{model.fingerprint:016x}", **change},
    }
