"""A convolutional net on the neural engine, as an estimator."""

from collections.abc import Sequence
from typing import Any

from yett.device import Device
from yett.estimators.neural import NeuralClassifier
from yett_models.dataset import Dataset
from yett_models.model import Model
from yett_models.neural.cnn_options import CnnOptions

_DEFAULT = CnnOptions()


class CnnClassifier(NeuralClassifier):
    """Convolutions, pools and dense layers, in the hardware's integers.

    `X` is an array of images, or has a row of pixels for each image of this `shape`. The options
    are those of `CnnOptions`. `benign` names the harmless classes, and `device` is where images
    are judged: a name, or an open connection.
    """

    def __init__(
        self,
        channels: Sequence[int] = _DEFAULT.channels,
        *,
        kernel: int = _DEFAULT.kernel,
        layers: Sequence[int] = _DEFAULT.layers,
        dropout: float = _DEFAULT.dropout,
        epochs: int | None = _DEFAULT.epochs,
        batch: int = _DEFAULT.batch,
        learning_rate: float = _DEFAULT.learning_rate,
        validation: float = _DEFAULT.validation,
        seed: int = _DEFAULT.seed,
        shape: str | Sequence[int] | None = None,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        self.channels = channels
        self.kernel = kernel
        self.layers = layers
        self.dropout = dropout
        self.epochs = epochs
        self.batch = batch
        self.learning_rate = learning_rate
        self.validation = validation
        self.seed = seed
        self.shape = shape
        self.benign = benign
        self.device = device

    @property
    def _image_shape(self) -> str | Sequence[int] | None:
        return self.shape

    def _train(self, dataset: Dataset) -> Model:
        from yett_models.neural.cnn import train_cnn

        return train_cnn(dataset, CnnOptions(**self._chosen(CnnOptions)))
