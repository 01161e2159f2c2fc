"""Converting a fitted scikit-learn `KNeighborsClassifier`."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.data.scales import fit_feature
from yett_models.data.sources import Paths
from yett_models.data.unlabelled import read_values
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.imported import name_classes, name_inputs, reading_estimator
from yett_models.knn.fitting import check_sizes, fit_references
from yett_models.knn.importing_original import Original
from yett_models.knn.integer import MAX_DIMENSIONS, Widths
from yett_models.knn.options import DEFAULT_WIDTHS, KnnOptions
from yett_models.knn.parameters import KnnParameters
from yett_models.model import Model
from yett_models.scaling.axes import linear_axis
from yett_models.scaling.space import Space
from yett_models.schema import Schema

log = logging.getLogger(__name__)

_WIDTHS = (DEFAULT_WIDTHS, Widths(12, 24, 24), Widths(16, 32, 32))
_COMPARED_ROWS = 2000
# Wider bits are tried below the first, and the user is warned below the second.
_CLOSE_AGREEMENT, _GOOD_AGREEMENT = 0.995, 0.98


def import_knn(
    estimator: Any,
    *,
    data: Paths = (),
    features: Sequence[str] = (),
    label: str | None = None,
    benign: Sequence[str] = (),
    widths: Widths | None = None,
    references: int = KnnOptions.references,
) -> Model:
    """Convert the classifier, or a pipeline of scalers that ends in one.

    `features` names its columns in order. The rows of `data` measure the agreement; probes near the
    references do if there are none. With no `widths`, they are the narrowest that agree well with
    floats. `label` and `benign` are kept in the model, for `detect`.
    """
    with reading_estimator():
        original = Original.of(estimator)
    dataset = _dataset(original, data, features, label, benign)
    neighbours = original.classifier.n_neighbors
    check_sizes(len(dataset), len(dataset.classes), neighbours)
    columns = zip(dataset.schema.features, np.sort(dataset.values.T), original.gain, strict=True)
    space = Space.of([linear_axis(number, *parts) for number, parts in enumerate(columns)])
    values = _rows(data, dataset.schema) if data else _probes(original)
    untied = ~original.tied(values)

    for bits in _WIDTHS if widths is None else [widths]:
        options = KnnOptions(neighbours, bits, references)
        parameters = fit_references(dataset, space, options)
        called = parameters.judge(dataset.schema.encode(values)).class_index
        as_floats = called == parameters.float_classes(dataset.schema, values)
        if _share(as_floats[untied]) >= _CLOSE_AGREEMENT:
            break
    same = called == original.predict(values)
    provenance = {
        "method": "imported",
        "options": {n: asdict(options)[n] for n in ("neighbours", "widths", "references")},
        "rows": len(dataset),
        "original": {
            "rows": len(values),
            "compared_on": "data" if data else "probes",
            "agreement": _share(same),
            "tied_rows": int((~untied).sum()),
            "agreement_without_ties": _share(same[untied]),
        },
        "quantisation": {"agreement": _share(as_floats)},
        "predictions": original.labels,
        "data": {"classes": list(dataset.classes)},
    }
    _warn(parameters, len(dataset), _share(same[untied]), chosen=widths is None)
    return Model(
        dataset.schema, parameters, dataset.classes, dataset.label, dataset.benign, provenance
    )


def _share(flags: Any) -> float:
    return float(np.mean(flags)) if len(flags) else 1.0


def _warn(parameters: KnnParameters, rows: int, agreement: float, *, chosen: bool) -> None:
    knn = parameters.integer
    if len(knn.references) < rows:
        log.warning("held %s prototypes of its %s rows", f"{len(knn.references):,}", f"{rows:,}")
    if chosen and knn.widths != DEFAULT_WIDTHS:
        log.warning("its columns need bits %d,%d,%d, which a device must have too", *knn.widths)
    if agreement < _GOOD_AGREEMENT:
        log.warning(
            "ties aside, only %.1f%% of verdicts equal the original's; give more --bits or "
            "--references, scale its columns alike, or use `yett train knn`",
            100 * agreement,
        )


def _dataset(
    original: Original,
    data: Paths,
    features: Sequence[str],
    label: str | None,
    benign: Sequence[str],
) -> Dataset:
    width = original.values.shape[1]
    if width > MAX_DIMENSIONS:
        raise ModelError(f"it has {width:,} features, and a kNN model holds {MAX_DIMENSIONS}")
    names, label = name_inputs(width, list(features) or original.names, data, label)
    classes, harmless = name_classes(original.labels, benign)
    schema = Schema(tuple(map(fit_feature, names, original.values.T)))
    return Dataset(schema, original.values, original.target, classes, harmless, label)


def _rows(data: Paths, schema: Schema) -> Floats:
    values = read_values(data, schema)
    values = values[np.isfinite(values).all(axis=1)]
    if not len(values):
        raise DataError("every row of the data has a gap, and the original takes none")
    return np.random.default_rng(0).permutation(values)[:_COMPARED_ROWS]


def _probes(original: Original) -> Floats:
    """References, each moved up to half way towards a neighbour, or as far away from it."""
    random = np.random.default_rng(0)
    starts = random.choice(original.values, _COMPARED_ROWS)
    ends = original.values[original.nearest(starts)[1][:, -1]]
    return starts + (ends - starts) * random.uniform(-0.5, 0.5, (_COMPARED_ROWS, 1))
