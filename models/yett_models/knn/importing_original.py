"""Reading a fitted scikit-learn `KNeighborsClassifier`, and the scalers before it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.neighbors import KNeighborsClassifier

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.imported import Steps

# The square gives the same order, and so the same neighbours.
_EUCLIDEAN = ("euclidean", "l2", "sqeuclidean")
_SAME_DISTANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Original:
    """`classifier` works on `values * gain + offset`. `values` are its training rows, unscaled, and
    `target` indexes `labels` for each."""

    classifier: KNeighborsClassifier
    gain: Floats
    offset: Floats
    values: Floats
    target: NDArray[np.int32]
    labels: list[Any]
    names: list[str]

    @classmethod
    def of(cls, estimator: Any) -> Self:
        steps = Steps.of(estimator)
        fitted = steps.classifier
        _check(fitted)
        points = fitted._fit_X
        points = np.asarray(points.toarray() if hasattr(points, "toarray") else points, np.float64)
        gain, offset = steps.line(points.shape[1])
        # Fitted anew, so that a search tree from a file is never run.
        classifier = KNeighborsClassifier(fitted.n_neighbors, leaf_size=fitted.leaf_size)
        classifier.set_params(algorithm=fitted._fit_method).fit(points, fitted._y)
        values, target = (points - offset) / gain, fitted._y.astype(np.int32)
        return cls(classifier, gain, offset, values, target, fitted.classes_.tolist(), steps.names)

    def predict(self, values: Floats) -> NDArray[np.intp]:
        return self.classifier.predict(values * self.gain + self.offset)

    def nearest(self, values: Floats) -> tuple[Floats, NDArray[np.intp]]:
        """The distances and indices of one neighbour more than vote, if there is one."""
        count = min(self.classifier.n_neighbors + 1, len(self.values))
        return self.classifier.kneighbors(values * self.gain + self.offset, count)

    def tied(self, values: Floats) -> NDArray[np.bool_]:
        """Where a tie has a say: between two classes' votes, or over the last neighbour's place."""
        distances, index = self.nearest(values)
        count = self.classifier.n_neighbors
        votes = np.eye(len(self.labels), dtype=np.uint8)[self.target[index[:, :count]]].sum(axis=1)
        tied = (votes == votes.max(axis=1, keepdims=True)).sum(axis=1) > 1
        level = np.isclose(distances[:, count:], distances[:, [count - 1]], _SAME_DISTANCE, 0)
        mixed = np.ptp(self.target[index], axis=1) > 0
        return tied | (level.any(axis=1) & mixed)


def _check(fitted: Any) -> None:
    if not hasattr(fitted, "_fit_X"):
        raise ModelError("the classifier has not been fitted")
    if fitted.outputs_2d_:
        raise ModelError("it predicts several outputs, and a verdict has one class")
    if fitted.weights not in (None, "uniform"):
        raise ModelError(
            f"it has weights={fitted.weights!r}, and Yett gives each neighbour one vote; "
            "fit it with weights='uniform'"
        )
    if fitted.effective_metric_ not in _EUCLIDEAN:
        raise ModelError(
            f"its metric is {fitted.effective_metric_!r}, and Yett measures Euclidean distance; "
            "fit it with metric='euclidean'"
        )
