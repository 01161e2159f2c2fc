"""Converting scikit-learn's decision trees, random forests, extra trees and gradient boosting."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from yett_models.checks import require_whole
from yett_models.codes import Codes, Floats
from yett_models.data.labels import attack_flags
from yett_models.data.loading import read_dataset
from yett_models.data.sources import Paths
from yett_models.data.spelling import category_key, quote
from yett_models.data.unlabelled import read_values
from yett_models.errors import DataError
from yett_models.exemplars import Exemplars
from yett_models.forest.floating import FloatForest
from yett_models.forest.importing_codes import beside, code_column
from yett_models.forest.importing_original import Original
from yett_models.forest.options import MAX_EXEMPLARS, ForestOptions
from yett_models.forest.parameters import ForestParameters
from yett_models.forest.quantise import quantise
from yett_models.forest.training import choose_exemplars
from yett_models.imported import name_classes, name_inputs, reading_estimator
from yett_models.model import Model
from yett_models.rows import Copies
from yett_models.schema import Feature, Schema

log = logging.getLogger(__name__)

_COMPARED_ROWS, _PROBES = 20_000, 2000
_GOOD_AGREEMENT = 0.98
# Boosting can leave a few leaves so large that all others would round to nothing beside them.
_SCORE_LIMITS = (np.inf, 4096.0, 256.0, 32.0)


def import_forest(
    estimator: Any,
    *,
    data: Paths = (),
    features: Sequence[str] = (),
    label: str | None = None,
    benign: Sequence[str] = (),
    exemplars: int = ForestOptions.exemplars,
) -> Model:
    """Convert the classifier, or a pipeline of scalers that ends in one.

    `features` names its columns in order. The rows of `data` fit the codes and measure the
    agreement; probes beside the thresholds do if there are none. The model keeps up to `exemplars`
    of its labelled rows. `label` and `benign` are kept too, for `detect`.
    """
    require_whole("exemplars", exemplars, 0, MAX_EXEMPLARS)
    with reading_estimator():
        original = Original.of(estimator)
    names, label = name_inputs(original.width, list(features) or original.steps.names, data, label)
    classes, harmless = name_classes(original.labels, benign)
    typical = read_values(data, Schema(tuple(map(Feature, names)))) if data else None
    schema, thresholds = _coded(original, names, typical)
    values = _compared(original, _probes(original) if typical is None else typical)
    with reading_estimator():
        expected = original.predict(values)

    records = schema.encode(values)
    attempts = [
        (each, each.judge(records).class_index)
        for each in _quantised(original, thresholds, attack_flags(classes, harmless))
    ]
    parameters, called = max(attempts, key=lambda attempt: (attempt[1] == expected).sum())
    agreement = float(np.mean(called == expected))
    if agreement < _GOOD_AGREEMENT:
        advice = "use `yett train forest`" if data else "give --data to measure it on real rows"
        log.warning("only %.1f%% of verdicts equal the original's; %s", 100 * agreement, advice)
    as_floats = called == parameters.float_classes(schema, values)
    provenance = {
        "method": "imported",
        "original": {
            "estimator": type(original.steps.classifier).__name__,
            "rows": len(values),
            "compared_on": "data" if data else "probes",
            "agreement": agreement,
        },
        "quantisation": {"agreement": float(as_floats.mean())},
        "predictions": original.labels,
        "data": {"classes": list(classes)},
    }
    kept = _exemplars(data, label, schema, classes, exemplars) if data and label else None
    return Model(schema, parameters, classes, label, harmless, provenance, kept)


def _coded(original: Original, names: list[str], typical: Floats | None) -> tuple[Schema, Codes]:
    nodes = original.nodes
    features, thresholds = [], np.zeros(len(nodes.column), np.uint16)
    for column, name in enumerate(names):
        own, values = nodes.column == column, None if typical is None else typical[:, column]
        feature, thresholds[own] = code_column(name, nodes.threshold[own], values)
        features.append(feature)
    return Schema(tuple(features)), thresholds


def _quantised(original: Original, thresholds: Codes, attacks: Any) -> Iterator[ForestParameters]:
    column, threshold, missing_right, scores = original.nodes
    floating, known = FloatForest(threshold, scores, original.base), np.ones_like(attacks)
    for limit in _SCORE_LIMITS:
        if limit == np.inf or limit < np.abs(scores).max():
            forest = quantise(column, thresholds, missing_right, floating, known, limit)
            yield ForestParameters((forest,), attacks)


def _probes(original: Original) -> Floats:
    """Rows in which each value lies near one of its column's thresholds."""
    random, probes = np.random.default_rng(0), np.zeros((_PROBES, original.width))
    for column in range(original.width):
        below, above = beside(original.nodes.threshold[original.nodes.column == column])
        if len(below):
            near = random.integers(len(below), size=_PROBES)
            probes[:, column] = random.uniform(below[near], above[near])
    return probes


def _compared(original: Original, values: Floats) -> Floats:
    rows = np.flatnonzero(original.takes(values))
    if not len(rows):
        raise DataError("every row of the data has a gap or an infinity that the original refuses")
    return values[np.random.default_rng(0).permutation(rows)[:_COMPARED_ROWS]]


def _exemplars(
    data: Paths, label: str, schema: Schema, classes: Sequence[str], size: int
) -> Exemplars | None:
    if not size:
        return None
    try:
        dataset = read_dataset(data, label=label, schema=schema)
    except DataError as error:
        log.warning("kept no exemplars: %s", error)
        return None
    places = {category_key(name): place for place, name in enumerate(classes)}
    target = np.array([places.get(category_key(n), -1) for n in dataset.classes])[dataset.target]
    if not (named := target >= 0).any():
        log.warning("kept no exemplars: column %s holds none of the model's classes", quote(label))
        return None
    records, target = dataset.records[named], target[named]
    return choose_exemplars(records, target, Copies.of(records, target), size, 0)
