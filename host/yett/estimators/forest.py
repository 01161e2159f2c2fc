"""The forest engine as an estimator."""

from typing import Any

import numpy as np

from yett.device import Device
from yett.estimators.base import Classifier
from yett_models.codes import Floats
from yett_models.dataset import Dataset
from yett_models.forest.options import ForestOptions, Splitting
from yett_models.forest.parameters import forest_parameters
from yett_models.model import Model

_DEFAULT = ForestOptions()


class ForestClassifier(Classifier):
    """Decision trees pruned to a number of nodes, in the hardware's integers.

    The options are those of `ForestOptions`. `benign` names the harmless classes, and `device` is
    where rows are judged: a name, or an open connection.
    """

    _engine = "forest"

    def __init__(
        self,
        trees: int = _DEFAULT.trees,
        *,
        nodes: int = _DEFAULT.nodes,
        splitting: Splitting = _DEFAULT.splitting,
        candidates: int | None = _DEFAULT.candidates,
        balance: float = _DEFAULT.balance,
        exemplars: int = _DEFAULT.exemplars,
        validation: float = _DEFAULT.validation,
        seed: int = _DEFAULT.seed,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        self.trees = trees
        self.nodes = nodes
        self.splitting = splitting
        self.candidates = candidates
        self.balance = balance
        self.exemplars = exemplars
        self.validation = validation
        self.seed = seed
        self.benign = benign
        self.device = device

    def _train(self, dataset: Dataset) -> Model:
        from yett_models.forest.training import train_forest

        return train_forest(dataset, ForestOptions(**self._chosen(ForestOptions)))

    def predict_proba(self, X: Any) -> Floats:
        """From the device's sums, in the order of `classes_`."""
        verdicts = self.verdicts(X)
        return forest_parameters(self.model_).probabilities(verdicts)[:, np.argsort(self._answers)]
