"""Training a convolutional net, from labelled images to a model."""

from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from yett_models.assessment import held_back
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.model import Model
from yett_models.neural.cnn_network import fit_network
from yett_models.neural.cnn_options import CnnOptions
from yett_models.neural.fitting import check_classes, neural_model
from yett_models.neural.keras_net import KerasNet

Progress = Callable[[float], None]

# The training pixels are scaled to lie from 0 to 1, and later ones may go this far.
_LIMIT = 4.0
_FITTING_SHARE = 0.9
_TYPICAL_ROWS = 4096


def train_cnn(dataset: Dataset, options: CnnOptions, progress: Progress | None = None) -> Model:
    """`progress` gets the share done, from 0 to 1."""
    advance = progress or (lambda _: None)
    network = fit_cnn(dataset, options, lambda share: advance(_FITTING_SHARE * share))
    model = cnn_model(KerasNet.of(network), dataset, options)
    advance(1.0)
    return model


def fit_cnn(dataset: Dataset, options: CnnOptions, progress: Progress) -> Any:
    """The Keras model, fitted on the images that are not held back."""
    if dataset.schema.image is None:
        raise DataError(
            "a convolutional net needs images; if each row holds one's pixels, give its shape, "
            "as in --shape 28x28"
        )
    shape, classes = dataset.schema.image.shape, len(dataset.classes)
    check_classes(dataset)
    options.blocks(shape, classes)
    fitted = ~held_back(dataset, options.validation, options.seed)
    with np.errstate(over="ignore"):
        images = dataset.values.astype(np.float32)[fitted].reshape(-1, *shape)
    if not (finite := np.isfinite(images)).all():
        if not finite.any():
            raise DataError("no pixel of the images is a finite number")
        low, high = images[finite].min(), images[finite].max()
        np.nan_to_num(images, copy=False, nan=low, posinf=high, neginf=low)
    return fit_network(images, dataset.target[fitted], classes, options, progress)


def cnn_model(network: KerasNet, dataset: Dataset, options: CnnOptions) -> Model:
    """From what `fit_cnn` gave for the same images and options."""
    typical = dataset.values[:: len(dataset) // _TYPICAL_ROWS + 1]
    net = replace(network.float_net(typical), limit=_LIMIT)
    held = held_back(dataset, options.validation, options.seed)
    return neural_model(net, dataset, held, method="trained", options=asdict(options))
