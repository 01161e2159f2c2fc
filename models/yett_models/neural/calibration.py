"""What typical rows show of a float net: how far its sums reach, and how its inputs vary."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from yett_models.codes import Floats
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.layers import runs

# A layer's inputs are compared within blocks of this many, so that the work grows linearly.
BLOCK = 256

_LEAST_ROWS, _MOST_ROWS = 64, 8192
_MOST_VALUES = 1 << 23


class Survey(NamedTuple):
    """`peak` is the greatest magnitude of each channel's sums. `mean` and the `covariances`, one
    for each block, are those of the window's inputs, over `patches` of them."""

    peak: Floats
    mean: Floats
    covariances: list[Floats]
    patches: int

    @property
    def variance(self) -> Floats:
        return np.concatenate([block.diagonal() for block in self.covariances]).clip(0)


def calibration_rows(net: FloatNet, values: Floats) -> tuple[Floats, Floats]:
    """A random sample, and rows in which a column is at its least or greatest.

    Their number depends on the net, and not on how many there are to choose from.
    """
    widest = max(len(net.space), *(layer.outputs for layer in net.layers))
    count = min(max(_MOST_VALUES // widest, _LEAST_ROWS), _MOST_ROWS)
    random, searched = np.random.default_rng(0), max(_MOST_VALUES // values.shape[1], count)
    pool = values[random.choice(len(values), min(searched, len(values)), replace=False)]
    finite = np.where(np.isfinite(pool), pool, 0)
    ends = np.unique([finite.argmin(axis=0), finite.argmax(axis=0)])
    return pool[:count].copy(), pool[ends[ends >= count][: count // 4]]


def surveys(net: FloatNet, activations: Floats) -> Iterator[Survey]:
    """One for each layer that has weights, given the net's inputs."""
    for layer in net.layers:
        parts = runs(activations, [layer])
        if isinstance(layer, FloatLayer):
            yield _survey(layer, parts)
        activations = np.concatenate(list(map(layer.apply, parts)))


def _survey(layer: FloatLayer, parts: list[Floats]) -> Survey:
    size = layer.window.fan_in
    blocks = [slice(start, start + BLOCK) for start in range(0, size, BLOCK)]
    peak, mean, total, count = np.zeros(layer.channels), np.zeros(size), 0.0, 0
    products = [np.zeros((len(mean[block]),) * 2) for block in blocks]
    for part in parts:
        patches = layer.window.patches(part, 0)
        magnitudes = np.abs(patches @ layer.weights + layer.bias)
        peak = np.maximum(peak, magnitudes.max(axis=0))
        # An error matters less where the sums are large, and a few wild rows must not rule.
        level = magnitudes.mean(axis=1)
        say = 1 / np.maximum(level / (np.median(level) or level.max() or 1), 1)
        weighted = patches * say[:, np.newaxis]
        mean, total, count = mean + say @ weighted, total + say @ say, count + len(patches)
        for product, block in zip(products, blocks, strict=True):
            product += weighted[:, block].T @ weighted[:, block]
    mean /= total
    covariances = [
        product / total - np.outer(mean[block], mean[block])
        for product, block in zip(products, blocks, strict=True)
    ]
    return Survey(peak, mean, covariances, count)
