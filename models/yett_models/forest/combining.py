"""Putting several models' forests into one bank."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.data.spelling import category_key, name_key, quote
from yett_models.errors import ModelError
from yett_models.forest.parameters import Forest, ForestParameters, forest_parameters
from yett_models.forest.shape import LEAF
from yett_models.model import Model
from yett_models.schema import Feature, Schema
from yett_models.verdicts import MAX_VERDICT_CLASSES

log = logging.getLogger(__name__)


def combine_forests(models: Sequence[Model]) -> Model:
    """One model with all these forests, numbered in order. Each judges as it did alone.

    Columns and classes are matched by name. A column that two models code differently is in the
    record twice, once in each coding. Exemplars are left behind.
    """
    if not models:
        raise ModelError("there are no models to combine")
    banks = [forest_parameters(model) for model in models]
    schema, columns = _schema(models)
    classes, attacks = _classes(models)
    place = {key: number for number, key in enumerate(classes)}
    forests = tuple(
        _moved(forest, own, [place[category_key(name)] for name in model.classes], len(classes))
        for model, bank, own in zip(models, banks, columns, strict=True)
        for forest in bank.forests
    )
    benign = {category_key(name): name for model in models for name in model.benign}
    provenance = {
        "method": "combined",
        "parts": [f"{model.fingerprint:016x}" for model in models],
        "data": {"classes": list(classes.values())},
    }
    return Model(
        schema,
        ForestParameters(forests, attacks),
        tuple(classes.values()),
        next((model.label for model in models if model.label), None),
        tuple(classes.get(key, name) for key, name in benign.items()),
        provenance,
    )


def _schema(models: Sequence[Model]) -> tuple[Schema, list[list[int]]]:
    """All codings, and the place among them of each model's columns."""
    widths = {model.schema.table_columns for model in models} - {None}
    if len(widths) > 1:
        raise ModelError(
            "the models read tables with no header and different numbers of columns, so there is "
            "no telling which columns are the same; train them on tables with a header"
        )
    spellings: dict[str, str] = {}
    places: dict[Feature, int] = {}
    columns = []
    for model in models:
        own = [
            replace(feature, name=spellings.get(name_key(feature.name), feature.name))
            if feature.name not in spellings.values()
            else feature
            for feature in model.schema.features
        ]
        spellings = {name_key(feature.name): feature.name for feature in own} | spellings
        columns.append([places.setdefault(feature, len(places)) for feature in own])
    return Schema(tuple(places), next(iter(widths), None)), columns


def _classes(models: Sequence[Model]) -> tuple[dict[str, str], NDArray[np.bool_]]:
    """Each class's name by its key, and whether it is an attack."""
    names: dict[str, str] = {}
    attacks: dict[str, bool] = {}
    # The first class wins a tie, so each model's own order must hold.
    order: TopologicalSorter[str] = TopologicalSorter()
    for model in models:
        keys = list(map(category_key, model.classes))
        if len(set(keys)) < len(keys):
            raise ModelError("a model has two classes whose names differ only in their spelling")
        for key, name, attack in zip(keys, model.classes, model.parameters.attacks, strict=True):
            names.setdefault(key, name)
            order.add(key)
            if attacks.setdefault(key, attack) != attack:
                raise ModelError(
                    f"the class {quote(name)} is an attack in one model and not in another; "
                    "make them with the same --benign"
                )
        for earlier, later in pairwise(keys):
            order.add(later, earlier)
    if len(names) > MAX_VERDICT_CLASSES:
        raise ModelError(
            f"they have {len(names):,} classes, and a bank holds {MAX_VERDICT_CLASSES}"
        )
    try:
        names = {key: names[key] for key in order.static_order()}
    except CycleError:
        log.warning("the models order their classes differently, so a tie may go another way")
    return names, np.array([attacks[key] for key in names])


def _moved(forest: Forest, columns: list[int], classes: list[int], count: int) -> Forest:
    def spread(by_class: NDArray[Any]) -> NDArray[Any]:
        wide = np.zeros((*by_class.shape[:-1], count), by_class.dtype)
        wide[..., classes] = by_class
        return wide

    integer, floating, unit = forest
    column = np.where(integer.column == LEAF, LEAF, np.array(columns, np.int16)[integer.column])
    scores, base, known = spread(integer.scores), spread(integer.base), spread(integer.known)
    return Forest(
        replace(integer, column=column, scores=scores, base=base, known=known),
        replace(floating, scores=spread(floating.scores), base=spread(floating.base)),
        unit,
    )
