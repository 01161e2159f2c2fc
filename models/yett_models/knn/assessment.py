"""What prototypes cost: the answers of a model that holds every row."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from yett_models.dataset import Dataset
from yett_models.knn.integer import MAX_REFERENCES
from yett_models.knn.parameters import KnnParameters
from yett_models.knn.reference import nearest, vote
from yett_models.rows import Copies, ranks_within
from yett_models.scaling.reference import coordinates


def classes_by_all_rows(
    parameters: KnnParameters, fitted: Dataset, asked: Dataset
) -> NDArray[np.uint32]:
    """What the integer model would answer if it held every row of `fitted`."""
    knn = parameters.integer
    points, queries = (
        coordinates(knn.scaling, knn.widths.coordinate, each.records) for each in (fitted, asked)
    )
    # Only the first K copies of a point can ever be neighbours.
    useful = np.flatnonzero(ranks_within(Copies.of(points).group) < knn.neighbours)
    distinct = Copies.of(queries)
    rows, distances = [], []
    for part in np.array_split(useful, -(-len(useful) // MAX_REFERENCES)):
        holding = replace(knn, references=points[part], classes=fitted.target[part].astype("u1"))
        index, distance = nearest(holding, queries[distinct.first])
        rows.append(part[index])
        distances.append(distance)
    best = np.argsort(np.hstack(distances), axis=1, kind="stable")[:, : knn.neighbours]
    classes = fitted.target[np.take_along_axis(np.hstack(rows), best, axis=1)]
    return vote(classes.astype(np.uint32))[0][distinct.group]
