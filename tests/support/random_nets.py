"""Untrained nets of any shape, whose activations fill their range and sometimes exceed it."""

from math import prod

import numpy as np

from tests.support.random_models import (
    named_model,
    plain_space,
    random_records,
    random_scaling,
    with_extremes,
)
from yett_models.lattice.wiring import PORTS
from yett_models.neural import integer as formats
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.integer import IntegerLayer, IntegerNet
from yett_models.neural.layers import Pool
from yett_models.neural.parameters import NeuralParameters
from yett_models.neural.program import compile_layers
from yett_models.neural.reference import apply
from yett_models.neural.window import Window
from yett_models.scaling.reference import coordinates


def random_window(rng, shape):
    kernel, stride, padding = [], [], []
    for side in shape[:2]:
        size = int(rng.integers(1, 5))
        before, after = rng.integers(size, size=2).tolist()
        if size > side + before + after:
            before = after = size - 1
        kernel.append(size)
        stride.append(int(rng.choice([1, 1, 2, 3])))
        padding.append((before, after))
    return Window(shape, tuple(kernel), tuple(stride), tuple(padding))


def _weighted(rng, window, channels, given, relu):
    """Shifts and biases suit the activations that it is `given`."""
    weights = with_extremes(rng, -formats.MAX_WEIGHT, formats.MAX_WEIGHT, (window.fan_in, channels))
    sums = window.patches(given, 0) @ weights
    spread = sums.std(axis=0) + 1
    bias = rng.normal(-sums.mean(axis=0), spread / 2).astype(np.int64)
    shift = np.log2(spread) - rng.choice([12, 12, 11, 13.5], channels, p=[0.4, 0.3, 0.27, 0.03])
    shift = shift.clip(0).astype(np.uint8)
    return IntegerLayer(window, weights.astype(np.int8), bias, relu, shift)


def random_net(seed, layers=(9, 4), shape=(1, 1, 11), features=PORTS):
    """Each of `layers` is a dense layer's size, `("conv", channels)` or `"pool"`."""
    rng = np.random.default_rng(seed)
    scaling = random_scaling(rng, prod(shape), features, formats.ACTIVATION_BITS)
    points = coordinates(scaling, formats.ACTIVATION_BITS, random_records(seed, 32, features))
    given, built = points + float(formats.LEAST_ACTIVATION), []
    for number, kind in enumerate(layers, 1):
        relu = number < len(layers) and rng.random() < 0.7
        if kind == "pool":
            layer = Pool(random_window(rng, shape))
        elif isinstance(kind, tuple):
            layer = _weighted(rng, random_window(rng, shape), kind[1], given, relu)
        else:
            layer = _weighted(rng, Window.dense(prod(shape)), kind, given, relu)
        built.append(layer)
        given, shape = apply(layer, given)[0], layer.shape
    return model_of(scaling, built, features)


def model_of(scaling, layers, features):
    net = IntegerNet(scaling, tuple(layers), compile_layers(len(scaling), layers))
    floats = tuple(
        layer
        if isinstance(layer, Pool)
        else FloatLayer(layer.window, layer.weights / 128, layer.bias / 128, layer.relu)
        for layer in layers
    )
    attacks = np.arange(net.outputs) % 2 == 1
    parameters = NeuralParameters(FloatNet(plain_space(scaling), floats), net, 1 / 256, attacks)
    return named_model(parameters, features)


def random_shaped_net(seed, features=PORTS, most_classes=8):
    """Up to three convolutions or pools over a small image, and then up to three dense layers."""
    rng = np.random.default_rng(seed)
    front = [
        "pool" if rng.random() < 0.35 else ("conv", int(rng.integers(1, 12)))
        for _ in range(rng.integers(4))
    ]
    shape = rng.integers(1, [7, 7, 4]) if front else (1, 1, rng.integers(1, 70))
    dense = [*rng.integers(1, 24, rng.integers(3)), rng.integers(1, most_classes + 1)]
    return random_net(seed, [*front, *map(int, dense)], tuple(map(int, shape)), features)
