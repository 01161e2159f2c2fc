"""The kinds of layer. A dense layer is a convolution over one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ModelError
from yett_models.neural.window import Shape, Window

# Rows go through a net in runs whose patches stay in the CPU's cache.
_CACHED_VALUES = 1 << 17


@dataclass(frozen=True, eq=False)
class Layer:
    window: Window

    @property
    def channels(self) -> int:
        """Of its output."""
        return self.window.shape[2]

    @property
    def shape(self) -> Shape:
        """Of its output."""
        return *self.window.places, self.channels

    @property
    def outputs(self) -> int:
        return prod(self.shape)


@dataclass(frozen=True, eq=False)
class Pool(Layer):
    """The greatest of each channel within the window. Padding takes no part."""

    def apply(self, activations: NDArray[Any]) -> NDArray[Any]:
        patches = self.window.patches(activations, -np.inf)
        greatest = patches.reshape(len(patches), -1, self.channels).max(axis=1)
        return greatest.reshape(-1, self.outputs)


@dataclass(frozen=True, eq=False)
class Weighted(Layer):
    """`weights` has a row for each input of the window, in their order, and a column for each
    output channel. Padding is zero."""

    weights: NDArray[Any]
    bias: NDArray[Any]
    relu: bool

    def __post_init__(self) -> None:
        wanted = self.window.fan_in, self.bias.size
        if self.bias.ndim != 1 or not self.bias.size or self.weights.shape != wanted:
            raise ModelError(
                f"a layer with {wanted[0]:,} inputs and {wanted[1]:,} biases cannot have weights "
                f"of shape {self.weights.shape}"
            )
        if not (np.isfinite(self.weights).all() and np.isfinite(self.bias).all()):
            raise ModelError("a layer has weights that are not finite")

    @property
    def channels(self) -> int:
        return self.bias.size

    def sums(self, activations: NDArray[np.float64]) -> NDArray[np.float64]:
        """A row for each place of each input, with a column for each channel."""
        sums = self.window.patches(activations, 0) @ self.weights
        sums += self.bias
        return sums


def check_chain(inputs: int, layers: Sequence[Layer]) -> None:
    for number, layer in enumerate(layers, 1):
        if layer.window.inputs != inputs:
            raise ModelError(
                f"layer {number} takes {layer.window.inputs:,} inputs, and is given {inputs:,}"
            )
        inputs = layer.outputs


def runs(rows: NDArray[Any], layers: Sequence[Layer]) -> list[NDArray[Any]]:
    """The rows, in as many parts as it takes to keep these layers' work small."""
    widest = max(max(prod(n.window.places) * n.window.fan_in, n.outputs) for n in layers)
    length = max(_CACHED_VALUES // widest, 1)
    return np.split(rows, range(length, len(rows), length))
