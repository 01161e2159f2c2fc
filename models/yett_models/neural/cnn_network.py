"""The convolutional net in Keras, and its fitting."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError
from yett_models.keras_loading import load_keras
from yett_models.neural.cnn_options import EPOCHS, LEAST_STEPS, CnnOptions

_WARMING_SHARE = 0.1
_MOMENTUM = 0.9
# By the end, a normalisation's averages have forgotten their start this many times over.
_FORGETTING = 10


def fit_network(
    images: NDArray[np.float32],
    target: NDArray[np.int32],
    classes: int,
    options: CnnOptions,
    progress: Callable[[float], None],
) -> Any:
    """A Keras model that takes these finite images as they are, and gives logits."""
    keras, random = load_keras(), np.random.default_rng(options.seed)
    batch = min(options.batch, len(images))
    steps = math.ceil((options.epochs or EPOCHS) * len(images) / batch)
    steps = steps if options.epochs else max(steps, LEAST_STEPS)
    momentum = min(_MOMENTUM, math.exp(-_FORGETTING / steps))
    layers = _layers(images, classes, options, momentum, lambda: int(random.integers(2**31)))
    model = keras.Sequential([keras.Input(images.shape[1:]), *layers])

    warming = int(_WARMING_SHARE * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        options.learning_rate / 10,
        steps - warming,
        warmup_target=options.learning_rate,
        warmup_steps=max(warming, 1),
    )
    loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(rate), loss, jit_compile=False)
    waiting = np.empty(0, np.intp)
    for step in range(steps):
        if len(waiting) < batch:
            waiting = np.concatenate([waiting, random.permutation(len(images))])
        rows, waiting = waiting[:batch], waiting[batch:]
        if not np.isfinite(model.train_on_batch(images[rows], target[rows])):
            raise ModelError("training diverged; give a smaller --learning-rate")
        progress((step + 1) / steps)
    return model


def _layers(
    images: NDArray[np.float32],
    classes: int,
    options: CnnOptions,
    momentum: float,
    seed: Callable[[], int],
) -> Iterator[Any]:
    keras = load_keras()
    layers, first = keras.layers, keras.initializers.GlorotUniform

    def normalised() -> list[Any]:
        # After the pool it has a quarter of the work. With no scale of its own to turn negative,
        # it still folds back into the convolution.
        return [layers.BatchNormalization(momentum=momentum, scale=False), layers.ReLU()]

    low, span = float(images.min()), float(np.ptp(images)) or 1.0
    yield layers.Rescaling(1 / span, -low / span)
    for channels, kernel, pool in options.blocks(images.shape[1:], classes):
        yield layers.Conv2D(
            channels, kernel, padding="same", use_bias=False, kernel_initializer=first(seed())
        )
        if pool != (1, 1):
            yield layers.MaxPooling2D(pool)
        yield from normalised()
    yield layers.Flatten()
    yield layers.Dropout(options.dropout, seed=seed())
    for size in options.layers:
        yield layers.Dense(size, use_bias=False, kernel_initializer=first(seed()))
        yield from normalised()
    yield layers.Dense(classes, kernel_initializer=first(seed()))
