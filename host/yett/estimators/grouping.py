"""For estimators whose models group the labels into benign and attack."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import accuracy_score

from yett.summary import benign_labels
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.model import Model


def benign_then_attack(dataset: Dataset) -> list[str] | None:
    """The dataset's classes, if there is just one of each kind."""
    if len(dataset.classes) != 2:
        return None
    return sorted(dataset.classes, key=lambda name: name not in dataset.benign)


def detection_score(called: NDArray[np.bool_], y: Any, model: Model, sample_weight: Any) -> float:
    labels, row = np.unique(np.ravel(y).astype(str), return_inverse=True)
    benign = benign_labels(labels.tolist(), model)
    if benign is None:
        raise DataError("no label in y is known to be benign, or to be an attack")
    return accuracy_score(~np.isin(labels, benign)[row], called, sample_weight=sample_weight)
