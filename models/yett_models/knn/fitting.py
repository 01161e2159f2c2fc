"""Putting rows into a space as references. Training, importing and updating all end here."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from yett_models.data.labels import attack_flags
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.knn.integer import IntegerKnn
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import KnnParameters
from yett_models.knn.prototypes import choose_prototypes
from yett_models.knn.quantise import choose_shift, quantise_space
from yett_models.rows import Rows
from yett_models.scaling.integer import Coordinates, Scaling
from yett_models.scaling.reference import coordinates
from yett_models.scaling.space import Space
from yett_models.verdicts import MAX_VERDICT_CLASSES


def fit_references(dataset: Dataset, space: Space, options: KnnOptions) -> KnnParameters:
    scaling, unit = quantise_space(space, dataset.schema, options.widths.coordinate)
    points = coordinates(scaling, options.widths.coordinate, dataset.records)
    attacks = attack_flags(dataset.classes, dataset.benign)
    integer, rows = hold(scaling, points, dataset.target, attacks, options)
    references = space.points(dataset.schema, dataset.values[rows])
    return KnnParameters(integer, unit, space, references, rows.astype(np.int64))


def hold(
    scaling: Scaling,
    points: Coordinates,
    target: NDArray[np.integer],
    attacks: NDArray[np.bool_],
    options: KnnOptions,
) -> tuple[IntegerKnn, Rows]:
    """The integer model of these points, or of as many as it may hold, and which those are."""
    check_sizes(len(points), len(attacks), options.neighbours)
    classes = target.astype(np.uint8)
    rows = np.arange(len(points))
    if len(points) > options.references:
        rows = choose_prototypes(points, classes, options)
    knn = IntegerKnn(
        scaling, points[rows], classes[rows], attacks, options.neighbours, options.widths, 0
    )
    shift = choose_shift(knn, points, options.seed) if options.shift is None else options.shift
    return replace(knn, shift=shift), rows


def check_sizes(rows: int, classes: int, neighbours: int) -> None:
    if not rows:
        raise DataError("there are no labelled rows, so there would be no references")
    if classes > MAX_VERDICT_CLASSES:
        raise DataError(
            f"there are {classes:,} classes, and a kNN model holds {MAX_VERDICT_CLASSES}; "
            "merge some, or name the right column with --label"
        )
    if neighbours > rows:
        raise DataError(
            f"K is {neighbours}, and there would be only {rows} reference{'s' * (rows > 1)}; "
            "lower --neighbours, or give more rows"
        )
