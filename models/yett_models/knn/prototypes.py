"""Choosing which rows become references, where there are more than a model may hold."""

import numpy as np
from numpy.typing import NDArray

from yett_models.knn.integer import Coordinates
from yett_models.knn.options import KnnOptions
from yett_models.knn.rows import Rows, ranks_within


def choose_prototypes(points: Coordinates, classes: NDArray[np.uint8], options: KnnOptions) -> Rows:
    """Rows at random, taken from the classes in turn."""
    order = np.random.default_rng(options.seed).permutation(len(points))
    turn = ranks_within(classes[order])
    return np.sort(order[np.argsort(turn, kind="stable")[: options.references]])
