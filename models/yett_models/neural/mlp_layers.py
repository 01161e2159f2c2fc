"""Reading the layers of a fitted scikit-learn `MLPClassifier`."""

from typing import Any

import numpy as np

from yett_models.errors import ModelError
from yett_models.neural.floating import FloatLayer, with_two_logits
from yett_models.neural.window import Window


def dense_layers(fitted: Any) -> list[FloatLayer]:
    """With an output for each class."""
    layers = []
    for number, (weights, bias) in enumerate(zip(fitted.coefs_, fitted.intercepts_, strict=True)):
        relu = fitted.activation == "relu" and number < len(fitted.coefs_) - 1
        floats = np.array(weights, np.float64), np.array(bias, np.float64)
        try:
            layers.append(FloatLayer(Window.dense(len(weights)), *floats, relu))
        except ModelError as error:
            raise ModelError(f"in layer {number + 1}: {error}") from error
    if layers[-1].channels == 1:
        layers[-1] = with_two_logits(layers[-1])
    return layers
