"""The kNN engine as an estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from yett.device import Device
from yett.estimators.base import Classifier, as_labelled, with_answers
from yett_models.codes import Floats
from yett_models.dataset import Dataset
from yett_models.knn.neighbours import Neighbours
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import knn_parameters
from yett_models.model import Model
from yett_models.scaling.rules import ScalingRule

_DEFAULT = KnnOptions()


class KnnClassifier(Classifier):
    """A majority vote of the nearest references, in the hardware's integers.

    The options are those of `KnnOptions`. `benign` names the harmless classes, and `device` is
    where rows are judged: a name, or an open connection.
    """

    _engine = "knn"

    def __init__(
        self,
        neighbours: int = _DEFAULT.neighbours,
        *,
        widths: Sequence[int] = tuple(_DEFAULT.widths),
        references: int = _DEFAULT.references,
        dimensions: int = _DEFAULT.dimensions,
        shift: int | None = _DEFAULT.shift,
        scaling: ScalingRule = _DEFAULT.scaling,
        validation: float = _DEFAULT.validation,
        seed: int = _DEFAULT.seed,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        self.neighbours = neighbours
        self.widths = widths
        self.references = references
        self.dimensions = dimensions
        self.shift = shift
        self.scaling = scaling
        self.validation = validation
        self.seed = seed
        self.benign = benign
        self.device = device

    def _train(self, dataset: Dataset) -> Model:
        from yett_models.knn.training import train_knn

        return train_knn(dataset, KnnOptions(**self._chosen(KnnOptions)))

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None) -> Self:
        """Add rows as references, in the scaling that the first call learnt.

        A class may first appear in any call, so scikit-learn's `classes` is not needed.
        """
        from yett_models.knn.updating import update_references

        if not hasattr(self, "model_"):
            return self.fit(X, y)
        old = self.model_
        dataset = self._dataset(X, y, old.schema)
        benign = dataset.benign if self._named_benign else ()
        model = update_references(old, dataset, benign=benign, references=self.references)
        if y is not None:
            new = as_labelled(model.classes[len(old.classes) :], y)
            model = with_answers(model, [*self._answers.tolist(), *new])
        return self._adopt(model)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes, in the order of `classes_`."""
        voters = Neighbours.of(self.verdicts(X)).class_index
        shares = [(voters == number).mean(axis=1) for number in np.argsort(self._answers)]
        return np.column_stack(shares)

    def kneighbors(
        self, X: Any, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Floats, NDArray[np.intp]] | NDArray[np.intp]:
        """The distances and indices of each row's nearest references, nearest first.

        Distances are Euclidean, after scaling. `reference_rows_` turns an index into a row.
        """
        check_is_fitted(self)
        model, parameters = self.model_, knn_parameters(self.model_)
        if n_neighbors is not None:
            integer = replace(parameters.integer, neighbours=n_neighbors)
            model = replace(model, parameters=replace(parameters, integer=integer))
        found = Neighbours.of(self._judge(model, X))
        indices = found.reference.astype(np.intp)
        return (parameters.margin(found.distance), indices) if return_distance else indices

    @property
    def reference_rows_(self) -> NDArray[np.int64]:
        """Each reference's place among the rows that were fitted, counted from 0."""
        return knn_parameters(self.model_).rows
