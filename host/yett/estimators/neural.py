"""What the neural engine's estimators share."""

from typing import Any

import numpy as np

from yett.estimators.base import Classifier
from yett_models.codes import Floats
from yett_models.neural.parameters import neural_parameters


class NeuralClassifier(Classifier):
    _engine = "neural"

    def predict_proba(self, X: Any) -> Floats:
        """From the device's outputs, in the order of `classes_`."""
        verdicts = self.verdicts(X)
        return neural_parameters(self.model_).probabilities(verdicts)[:, np.argsort(self._answers)]
