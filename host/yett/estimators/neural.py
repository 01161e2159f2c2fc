"""What the neural engine's estimators share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from yett.class_counts import groups_labels
from yett.estimators.base import Classifier
from yett.estimators.grouping import detection_score
from yett_models.codes import Floats
from yett_models.model import Model
from yett_models.neural.parameters import neural_parameters


class NeuralClassifier(Classifier):
    _engine = "neural"

    def predict_proba(self, X: Any) -> Floats:
        """From the device's outputs, in the order of `classes_`."""
        verdicts = self.verdicts(X)
        return neural_parameters(self.model_).probabilities(verdicts)[:, np.argsort(self._answers)]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows given their class, or rightly called benign or attack by a net that
        names no other classes."""
        check_is_fitted(self)
        if not self._only_detects:
            return super().score(X, y, sample_weight)
        return detection_score(self.verdicts(X).attack, y, self.model_, sample_weight)

    @property
    def _only_detects(self) -> bool:
        return groups_labels(self.model_)

    def _default_answers(self, model: Model) -> Sequence[Any]:
        return (0, 1) if groups_labels(model) else model.classes
