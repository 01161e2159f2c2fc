"""A float net's gradients with respect to its inputs, with no learning framework."""

from collections.abc import Mapping

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.neural.floating import FloatLayer, FloatNet

Singles = NDArray[np.float32]
Taps = NDArray[np.uint32]

# A layer's patches stay in the CPU's cache.
_CACHED_VALUES = 1 << 17


class Differentiable:
    def __init__(self, net: FloatNet) -> None:
        self.layers = net.layers
        self._weights = {
            number: (np.float32(layer.weights), np.ascontiguousarray(layer.weights.T, np.float32))
            for number, layer in enumerate(net.layers)
            if isinstance(layer, FloatLayer)
        }

    def forward(self, inputs: Singles) -> list[Singles]:
        """The inputs, and then each layer's outputs."""
        found = [np.ascontiguousarray(inputs, np.float32)]
        for number in range(len(self.layers)):
            found.append(self.apply(number, found[-1]))
        return found

    def backward(self, found: list[Singles], slopes: Mapping[int, Singles]) -> Singles:
        """The gradient of a loss that has these `slopes` by some layers' outputs."""
        slope = np.zeros_like(found[-1])
        for number in reversed(range(len(self.layers))):
            if number in slopes:
                slope = np.add(slope, slopes[number], dtype=np.float32)
            slope = self.unapply(number, found[number], found[number + 1], slope)
        return slope

    def apply(self, number: int, given: Singles) -> Singles:
        layer = self.layers[number]
        taps = layer.window.taps.view(np.uint32)
        outputs = np.empty((len(given), layer.outputs), np.float32)
        if not isinstance(layer, FloatLayer):
            _pool(given, taps, outputs)
            return outputs
        length = max(_CACHED_VALUES // taps.size, 1)
        for start in range(0, len(given), length):
            sums = outputs[start : start + length].reshape(-1, layer.channels)
            np.matmul(_patches(given[start : start + length], taps), self._weights[number][0], sums)
            _activate(sums, np.float32(layer.bias), bool(layer.relu))
        return outputs

    def unapply(self, number: int, given: Singles, outputs: Singles, slope: Singles) -> Singles:
        """From a loss's slope by a layer's outputs, that by its inputs."""
        layer = self.layers[number]
        taps = layer.window.taps.view(np.uint32)
        if not isinstance(layer, FloatLayer):
            return _unpool(given, taps, outputs, slope)
        return _unweigh(given, taps, outputs, slope, self._weights[number][1], bool(layer.relu))


@njit(cache=True, nogil=True)
def _patches(given: Singles, taps: Taps) -> Singles:
    padded, flat = np.zeros(given.shape[1] + 1, np.float32), taps.ravel()
    patches = np.empty((len(given), len(flat)), np.float32)
    for row in range(len(given)):
        padded[:-1] = given[row]
        for n in range(len(flat)):
            patches[row, n] = padded[flat[n]]
    return patches.reshape(-1, taps.shape[1])


@njit(cache=True, nogil=True)
def _activate(sums: Singles, bias: Singles, relu: bool) -> None:
    least = np.float32(0 if relu else -np.inf)
    for place in range(len(sums)):
        for channel in range(len(bias)):
            sums[place, channel] = max(sums[place, channel] + bias[channel], least)


@njit(cache=True, nogil=True)
def _pool(given: Singles, taps: Taps, outputs: Singles) -> None:
    channels = outputs.shape[1] // len(taps)
    outputs[:] = -np.inf
    for row, place in np.ndindex(len(given), len(taps)):
        into = np.uint64(place * channels)
        for tap in range(0, taps.shape[1], channels):
            start = taps[place, tap]
            if start < given.shape[1]:
                for n in range(np.uint64(channels)):
                    outputs[row, into + n] = max(outputs[row, into + n], given[row, start + n])


@njit(cache=True, nogil=True)
def _unpool(given: Singles, taps: Taps, outputs: Singles, slope: Singles) -> Singles:
    """To the first of the greatest."""
    channels, earlier = outputs.shape[1] // len(taps), np.zeros_like(given)
    for row, place, channel in np.ndindex(len(given), len(taps), channels):
        output = place * channels + channel
        if slope[row, output]:
            for tap in range(channel, taps.shape[1], channels):
                source = taps[place, tap]
                if source < given.shape[1] and given[row, source] == outputs[row, output]:
                    earlier[row, source] += slope[row, output]
                    break
    return earlier


@njit(cache=True, nogil=True, fastmath=True)
def _unweigh(
    given: Singles, taps: Taps, outputs: Singles, slope: Singles, weights: Singles, relu: bool
) -> Singles:
    """Pools and ReLU leave most slopes zero, so skipping those beats a matrix product."""
    channels, fan_in = weights.shape
    earlier, patch = np.empty_like(given), np.empty(fan_in, np.float32)
    padded = np.empty(given.shape[1] + 1, np.float32)
    for row in range(len(given)):
        padded[:] = 0
        for place in range(len(taps)):
            patch[:] = 0
            for channel in range(channels):
                output = np.uint64(place * channels + channel)
                each = slope[row, output]
                if each and (outputs[row, output] > 0 or not relu):
                    for n in range(fan_in):
                        patch[n] += each * weights[channel, n]
            for n in range(fan_in):
                padded[taps[place, n]] += patch[n]
        earlier[row] = padded[:-1]
    return earlier
