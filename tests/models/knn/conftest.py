import numpy as np
import pytest

from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.knn.options import KnnOptions
from yett_models.knn.training import train_knn


@pytest.fixture
def blobs():
    """Overlapping clouds, one for each class, in columns of very different scales."""

    def make(rows, seed=0, classes=3, columns=4, apart=2.0):
        centres = np.random.default_rng(99).normal(size=(classes, columns)) * apart
        random = np.random.default_rng(seed)
        y = random.integers(classes, size=rows)
        X = (centres[y] + random.normal(size=(rows, columns))) * 10.0 ** (np.arange(columns) % 4)
        return X, np.array([f"c{number}" for number in y])

    return make


@pytest.fixture
def train():
    def run(X, y, **options):
        return train_knn(dataset_from_frame(X, y), KnnOptions(**{"validation": 0} | options))

    return run


@pytest.fixture
def ask():
    """The classes that the integer model gives rows, and their distances to the nearest."""

    def run(model, X):
        verdicts = model.judge(model.schema.encode(values_from_frame(X, model.schema)))
        names = np.array(model.classes)[verdicts.class_index]
        return names, model.parameters.margin(verdicts.score)

    return run
