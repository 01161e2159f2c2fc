"""A short cut for kNN sweeps: most of a small fit is the scaling, which K and the widths share."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

from yett_models.dataset import Dataset
from yett_models.knn.dimensions import fit_space
from yett_models.knn.fitting import fit_references
from yett_models.knn.options import DEFAULT_WIDTHS, KnnOptions
from yett_models.model import Model


def trainer_for(dataset: Dataset) -> Callable[[KnnOptions], Model]:
    """Gives the models of `train_knn` on these rows, less their provenance."""
    space_for = cache(lambda options: fit_space(dataset, options)[0])

    def train(options: KnnOptions) -> Model:
        space = space_for(replace(options, neighbours=1, widths=DEFAULT_WIDTHS, shift=None))
        parameters = fit_references(dataset, space, options)
        return Model(dataset.schema, parameters, dataset.classes, dataset.label, dataset.benign)

    return train
