"""A multi-layer perceptron on the neural engine, as an estimator."""

from collections.abc import Sequence
from typing import Any

from yett.device import Device
from yett.estimators.grouping import benign_then_attack
from yett.estimators.neural import NeuralClassifier
from yett_models.dataset import Dataset
from yett_models.model import Model
from yett_models.neural.mlp_options import MlpOptions, MlpScaling

_DEFAULT = MlpOptions()


class MlpClassifier(NeuralClassifier):
    """Dense layers with ReLU between them, in the hardware's integers.

    The options are those of `MlpOptions`. `benign` names the harmless classes, and `device` is
    where rows are judged: a name, or an open connection.

    A `binary` net predicts and scores as `LatticeClassifier` does.
    """

    def __init__(
        self,
        layers: Sequence[int] = _DEFAULT.layers,
        *,
        inputs: int = _DEFAULT.inputs,
        binary: bool = _DEFAULT.binary,
        steps: int | None = _DEFAULT.steps,
        penalty: float = _DEFAULT.penalty,
        balance: float = _DEFAULT.balance,
        scaling: MlpScaling = _DEFAULT.scaling,
        validation: float = _DEFAULT.validation,
        seed: int = _DEFAULT.seed,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        self.layers = layers
        self.inputs = inputs
        self.binary = binary
        self.steps = steps
        self.penalty = penalty
        self.balance = balance
        self.scaling = scaling
        self.validation = validation
        self.seed = seed
        self.benign = benign
        self.device = device

    def _train(self, dataset: Dataset) -> Model:
        from yett_models.neural.mlp import train_mlp

        return train_mlp(dataset, MlpOptions(**self._chosen(MlpOptions)))

    def _predicted(self, dataset: Dataset) -> Sequence[str] | None:
        return benign_then_attack(dataset) if self.binary else dataset.classes

    @property
    def _only_detects(self) -> bool:
        return self.binary or super()._only_detects
