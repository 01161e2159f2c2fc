"""Training a kNN classifier, from labelled rows to a model."""

import logging
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import cache
from typing import Any

from yett_models.assessment import assess, class_figures, held_back
from yett_models.dataset import Dataset
from yett_models.knn.assessment import classes_by_all_rows
from yett_models.knn.fitting import check_sizes, fit_references
from yett_models.knn.options import DEFAULT_WIDTHS, KnnOptions
from yett_models.model import Model
from yett_models.scaling.choosing import fit_space, selection
from yett_models.scaling.space import Axis, Space

log = logging.getLogger(__name__)

_TRIAL_SHARE = 0.6
_NOTABLE_LOSS = 0.02


def train_knn(
    dataset: Dataset, options: KnnOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Learn the scaling, and hold the rows as references: all of them, in order, if they fit.

    `progress` gets the share done, from 0 to 1.
    """
    advance = progress or (lambda _: None)
    check_sizes(len(dataset), len(dataset.classes), options.neighbours)
    space, left_out = _space(dataset, options)
    parameters = fit_references(dataset, space, options)
    provenance = {
        "method": "trained",
        "options": asdict(options),
        "rows": len(dataset),
        "features": selection(dataset.schema, space, left_out),
    }
    if options.validation:
        advance(1 - _TRIAL_SHARE)
        provenance |= _trial(dataset, options)
    advance(1.0)
    return Model(
        dataset.schema, parameters, dataset.classes, dataset.label, dataset.benign, provenance
    )


def trainer_for(dataset: Dataset) -> Callable[[KnnOptions], Model]:
    """Gives the models of `train_knn` on these rows, less their provenance.

    Most of a small fit is the scaling, which models that differ in K or widths then share.
    """
    space_for = cache(lambda options: _space(dataset, options)[0])

    def train(options: KnnOptions) -> Model:
        space = space_for(replace(options, neighbours=1, widths=DEFAULT_WIDTHS, shift=None))
        parameters = fit_references(dataset, space, options)
        return Model(dataset.schema, parameters, dataset.classes, dataset.label, dataset.benign)

    return train


def _trial(dataset: Dataset, options: KnnOptions) -> dict[str, Any]:
    """Fit again without some rows, and measure on those. A tiny table has none to spare."""
    held = held_back(dataset, options.validation, options.seed)
    if not held.any() or (~held).sum() < options.neighbours:
        return {}
    fitted = dataset.take(~held)
    space, asked = _space(fitted, options)[0], dataset.take(held)
    parameters = fit_references(fitted, space, options)
    report = assess(parameters, asked)
    if len(parameters.rows) < len(fitted):
        report["all_rows"] = class_figures(classes_by_all_rows(parameters, fitted, asked), asked)
    right = report["validation"]["class_accuracy"]
    loss = report.get("all_rows", report["validation"])["class_accuracy"] - right
    # A vote needs a majority of K references in every place, and few cannot cover as much.
    if loss > _NOTABLE_LOSS and options.neighbours > 1:
        single = fit_references(fitted, space, replace(options, neighbours=1))
        better = (single.judge(asked.records).class_index == asked.target).mean()
        if better - right > _NOTABLE_LOSS:
            log.warning(
                "with only %d references, K = 1 gives %.1f%% of validation rows their class, and "
                "K = %d gives %.1f%%; give -k 1, or more --references",
                *(options.references, 100 * better, options.neighbours, 100 * right),
            )
    return report


def _space(dataset: Dataset, options: KnnOptions) -> tuple[Space, list[Axis]]:
    return fit_space(dataset, options.scaling, options.dimensions, options.seed)
