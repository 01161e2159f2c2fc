"""One integer layer, applied to rows of activations."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.neural.integer import LEAST_ACTIVATION, MOST_ACTIVATION, IntegerLayer
from yett_models.neural.layers import Pool

Activations = NDArray[np.int16]
Flags = NDArray[np.bool_]

# Products go this many at a time, and four neurons abreast, which the compiler vectorises.
_VECTOR, _ABREAST = 16, 4
# This many fit 32 bits.
_RUN = 512


def apply(layer: IntegerLayer | Pool, activations: Activations) -> tuple[Activations, Flags]:
    """A layer's outputs, and for each row whether any was clamped, other than by ReLU."""
    window, clamped = layer.window, np.zeros(len(activations), np.bool_)
    (top, _), (left, _) = window.padding
    geometry = np.array([*window.shape, *window.kernel, *window.stride, top, left])
    given = np.ascontiguousarray(activations, np.int16)
    outputs = np.empty((len(given), *layer.shape), np.int16)
    if isinstance(layer, Pool):
        _pool(geometry, given, outputs)
    else:
        weights = np.zeros(
            (layer.channels + -layer.channels % _ABREAST, window.fan_in + -window.fan_in % _VECTOR),
            np.int16,
        )
        weights[: layer.channels, : window.fan_in] = layer.weights.T
        neurons = np.array([layer.bias, layer.shift], np.int64)
        _weigh(geometry, weights, neurons, bool(layer.relu), given, outputs, clamped)
    return outputs.reshape(-1, layer.outputs), clamped


@njit(cache=True, nogil=True, inline="always")
def _gather(
    geometry: NDArray[np.int64],
    image: Activations,
    y: int,
    x: int,
    padding: int,
    patch: Activations,
) -> None:
    """The window at one place. Unsigned indices spare Numba its check for negative ones."""
    height, width, channels, lines, across, down_stride, across_stride, top, left = geometry
    length, row_length = across * channels, width * channels
    start = (x * across_stride - left) * channels
    for line in range(lines):
        row = y * down_stride - top + line
        into, base = np.uint64(line * length), row * row_length + start
        if 0 <= row < height and 0 <= start <= row_length - length:
            for n in range(np.uint64(length)):
                patch[into + n] = image[np.uint64(base) + n]
        else:
            for m in range(length):
                inside = 0 <= row < height and 0 <= start + m < row_length
                patch[line * length + m] = image[base + m] if inside else padding


@njit(cache=True, nogil=True)
def _pool(geometry: NDArray[np.int64], images: Activations, outputs: Activations) -> None:
    patch = np.empty((geometry[3] * geometry[4], geometry[2]), np.int16)
    flat = patch.reshape(-1)
    for row, y, x in np.ndindex(outputs.shape[:3]):
        _gather(geometry, images[row], y, x, LEAST_ACTIVATION, flat)
        for place in range(1, len(patch)):
            for channel in range(patch.shape[1]):
                patch[0, channel] = max(patch[0, channel], patch[place, channel])
        for channel in range(patch.shape[1]):
            outputs[row, y, x, channel] = patch[0, channel]


@njit(cache=True, nogil=True)
def _weigh(
    geometry: NDArray[np.int64],
    weights: Activations,
    neurons: NDArray[np.int64],
    relu: bool,
    images: Activations,
    outputs: Activations,
    clamped: Flags,
) -> None:
    patch, sums = np.zeros(weights.shape[1], np.int16), np.zeros(len(weights), np.int64)
    for row, y, x in np.ndindex(outputs.shape[:3]):
        _gather(geometry, images[row], y, x, 0, patch)
        sums[:] = 0
        for start in range(0, len(patch), _RUN):
            first, end = np.uint64(start), np.uint64(min(start + _RUN, len(patch)))
            for neuron in range(0, len(weights), _ABREAST):
                k = np.uint64(neuron)
                a = b = c = d = np.int32(0)
                for n in range(first, end):
                    value = np.int32(patch[n])
                    a = np.int32(a + value * weights[k, n])
                    b = np.int32(b + value * weights[k + np.uint64(1), n])
                    c = np.int32(c + value * weights[k + np.uint64(2), n])
                    d = np.int32(d + value * weights[k + np.uint64(3), n])
                sums[neuron] += a
                sums[neuron + 1] += b
                sums[neuron + 2] += c
                sums[neuron + 3] += d
        outside = False
        for channel in range(outputs.shape[3]):
            exact = sums[channel] + neurons[0, channel] >> neurons[1, channel]
            exact = max(exact, 0) if relu else exact
            within = min(max(exact, LEAST_ACTIVATION), MOST_ACTIVATION)
            outputs[row, y, x, channel] = within
            outside |= within != exact
        clamped[row] |= outside
