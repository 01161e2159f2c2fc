import numpy as np
import pytest

from yett_models.data import dataset_from_frame


@pytest.fixture(scope="session")
def rows():
    """Whole numbers, which codes hold exactly, in classes that overlap a little."""

    def make(count=600, classes=3, seed=0, gaps=0.0):
        random = np.random.default_rng(seed)
        X = random.integers(-200, 200, (count, 5)).astype(float)
        y = ((X[:, 0] + X[:, 1] + random.normal(0, 20, count)) // 120 % classes).astype(int)
        X[random.random(X.shape) < gaps * (1 + y[:, None] % 2)] = np.nan
        return X, y

    return make


@pytest.fixture(scope="session")
def dataset(rows):
    return dataset_from_frame(*rows(3000))
