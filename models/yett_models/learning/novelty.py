"""A kNN model of the records that a forest has learnt from, to tell which are unlike them all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MISSING, NEGATIVE_INFINITY, POSITIVE_INFINITY, Codes, Floats
from yett_models.dataset import Dataset
from yett_models.exemplars import thin
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.reference import nearest
from yett_models.knn.training import trainer_for
from yett_models.model import Model
from yett_models.rows import Copies
from yett_models.schema import Schema

# What the smallest kNN core holds.
_OPTIONS = KnnOptions(neighbours=1, references=512, dimensions=64, scaling="logarithmic")


class Novelty(NamedTuple):
    """The model's score is a distance, and `apart` has that from each reference to the next."""

    model: Model
    apart: NDArray[np.uint32]

    def threshold(self, share: float) -> int:
        """The distance that this share of familiar traffic is expected to exceed."""
        saturated = (1 << _OPTIONS.widths.sum) - 1
        return min(int(np.quantile(self.apart, 1 - share)), saturated - 1)


def novelty_of(forest: Model, seed: int) -> Novelty:
    assert forest.exemplars
    distinct = Copies.of(forest.exemplars.records).first
    target = forest.exemplars.target[distinct]
    kept = thin(target, np.ones(len(target)), _OPTIONS.references, seed)[0]
    records, target = forest.exemplars.records[distinct[kept]], target[kept]
    if len(kept) == 1:  # a scaling needs two records that differ
        records, target = np.vstack([records, records ^ 1]), target.repeat(2)
    values = _values(forest.schema, records)
    dataset = Dataset(forest.schema, values, target, forest.classes, forest.benign)
    model = trainer_for(dataset)(_OPTIONS)
    knn = knn_parameters(model).integer
    # A reference's nearest is itself.
    return Novelty(model, nearest(knn, knn.references, 2)[1][:, 1])


def _values(schema: Schema, records: Codes) -> Floats:
    """Values that have these codes."""
    values = records.astype(np.float64)
    for column, feature in zip(values.T, schema.features, strict=True):
        if not feature.categorical:
            ends = [column == NEGATIVE_INFINITY, column == POSITIVE_INFINITY]
            with np.errstate(over="ignore"):
                column[:] = np.select(ends, [-np.inf, np.inf], feature.value(column))
    return np.where(records == MISSING, np.nan, values)
