"""Building a float net from another library's operations, with as few layers as give it exactly.

The core has no layer that only scales or pads. So each waits until a neighbour can take it in, and
becomes a convolution of its own where none can.
"""

from dataclasses import replace
from math import gcd, prod

import numpy as np
from numpy.typing import ArrayLike

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.image import Shape, sides
from yett_models.neural.floating import FloatLayer, with_two_logits
from yett_models.neural.integer import MAX_ACTIVATIONS, MAX_WEIGHTS, check_size
from yett_models.neural.layers import Pool
from yett_models.neural.window import Pair, Window

Padding = tuple[Pair, Pair]

_UNPADDED: Padding = ((0, 0), (0, 0))


class Folding:
    """Takes operations in order. `sizes` are those of the activations so far, channels last.

    The first layer gets each input times its `gain`, plus its `offset`.
    """

    _scale: Floats
    _shift: Floats

    def __init__(self, sizes: tuple[int, ...]) -> None:
        self.sizes = sizes
        self.gain, self.offset = np.ones(prod(sizes)), np.zeros(prod(sizes))
        self._layers: list[FloatLayer | Pool] = []
        # What waits: a scale and a shift for each activation, and after those, the padding.
        self._wait_for_nothing()
        self._padding = _UNPADDED

    @property
    def shape(self) -> Shape:
        if len(self.sizes) > 3:
            raise ModelError(f"its input of {sides(self.sizes)} has more than 3 axes")
        height, width, channels = (1, 1, *self.sizes)[-3:]
        return height, width, channels

    def reshape(self, sizes: ArrayLike) -> None:
        self._settle_padding()
        self.sizes = self._scale.reshape(np.array(sizes, int)).shape

    def pad(self, padding: Padding) -> None:
        self._settle_padding()
        self._padding = padding

    def padded_sizes(self) -> tuple[int, ...]:
        """For an operation that sees the padding as activations."""
        self._settle_padding()
        return self.sizes

    def affine(self, scale: ArrayLike, shift: ArrayLike) -> None:
        sizes = self.padded_sizes()
        times, plus = (np.broadcast_to(each, (1, *sizes)).ravel() for each in (scale, shift))
        self._scale, self._shift = self._scale * times, self._shift * times + plus
        if not (np.isfinite(self._scale).all() and np.isfinite(self._shift).all()):
            raise ModelError("it scales by numbers that are not finite")
        if self._layers:
            self._fold_back()
        elif (self._scale > 0).all():
            self.gain *= self._scale
            self.offset = self.offset * self._scale + self._shift
            self._wait_for_nothing()

    def relu(self) -> None:
        """It gives the same before a pool or padding as after."""
        if self._waiting or self._last_weighted is None:
            self._add_scaling()
        number = self._last_weighted or 0
        if isinstance(layer := self._layers[number], FloatLayer):
            self._layers[number] = replace(layer, relu=True)

    def pool(self, kernel: Pair, stride: Pair, same: bool) -> None:
        self._settle_padding()
        if not (self._repeats(self.shape[2]) and (self._scale >= 0).all()):
            self._add_scaling()
        scale, shift = self._scale, self._shift
        self._add(Pool((Window.same if same else Window)(self.shape, kernel, stride)))
        self._scale, self._shift = (np.resize(each, prod(self.sizes)) for each in (scale, shift))

    def convolve(self, weights: Floats, bias: Floats, stride: Pair, same: bool) -> None:
        """`weights` has the kernel's height and width, and then the channels in and out."""
        kernel = weights.shape[0], weights.shape[1]
        padding = self._padding_for(kernel, stride, same)
        if any(max(each) >= side for each, side in zip(padding, kernel, strict=True)):
            self._settle_padding()
            padding = self._padding_for(kernel, stride, same)
        window = Window(self.shape, kernel, stride, padding)
        # Padding stays zero, so a shift would be wrong at the edges.
        padded = padding != _UNPADDED
        whole = kernel == self.shape[:2] and not padded
        if not (whole or self._repeats(self.shape[2])) or (padded and self._shift.any()):
            self._add_scaling()
        scale, shift = (np.resize(each, window.fan_in) for each in (self._scale, self._shift))
        flat = weights.reshape(window.fan_in, -1)
        self._padding = _UNPADDED
        self._add(FloatLayer(window, flat * scale[:, np.newaxis], bias + shift @ flat, False))

    def finish(self) -> tuple[FloatLayer | Pool, ...]:
        """With an output for each class, or two where there was one."""
        lone = prod(self.padded_sizes()) == 1
        if self._waiting or (lone and self._last_weighted != len(self._layers) - 1):
            self._add_scaling()
        if lone and isinstance(last := self._layers[-1], FloatLayer):
            self._layers[-1] = with_two_logits(last)
        return tuple(self._layers)

    @property
    def _waiting(self) -> bool:
        return bool((self._scale != 1).any() or self._shift.any())

    @property
    def _last_weighted(self) -> int | None:
        numbers = [n for n, layer in enumerate(self._layers) if isinstance(layer, FloatLayer)]
        return max(numbers, default=None)

    def _repeats(self, channels: int) -> bool:
        """Whether what waits is the same at every place."""
        waiting = np.reshape([self._scale, self._shift], (2, -1, channels))
        return bool((waiting == waiting[:, :1]).all())

    def _wait_for_nothing(self) -> None:
        self._scale, self._shift = np.ones(prod(self.sizes)), np.zeros(prod(self.sizes))

    def _add(self, layer: FloatLayer | Pool) -> None:
        self._layers.append(layer)
        activations = self.gain.size + sum(each.outputs for each in self._layers)
        check_size("activations", activations, MAX_ACTIVATIONS)
        self.sizes = layer.shape[-len(self.sizes) :]
        self._wait_for_nothing()

    def _fold_back(self) -> None:
        """A negative scale would turn a pool's greatest into its least, and ReLU pins the zero."""
        if (number := self._last_weighted) is None:
            return
        layer, *pools = self._layers[number:]
        assert isinstance(layer, FloatLayer)
        if (pools or layer.relu) and (self._scale < 0).any():
            return
        channels = gcd(layer.channels, *(pool.channels for pool in pools))
        if self._repeats(channels) and not (layer.relu and self._shift.any()):
            scale, shift = (np.resize(each, layer.channels) for each in (self._scale, self._shift))
            weights, bias = layer.weights * scale, layer.bias * scale + shift
            self._layers[number] = replace(layer, weights=weights, bias=bias)
            self._wait_for_nothing()

    def _add_scaling(self) -> None:
        sizes, shapes = self.sizes, [self.shape, (1, 1, self._scale.size)]
        shapes += [layer.shape for layer in self._layers[-1:]]
        shape = min((each for each in shapes if self._repeats(each[2])), key=lambda each: each[2])
        check_size("weights", shape[2] ** 2, MAX_WEIGHTS)
        scale, shift = self._scale[: shape[2]], self._shift[: shape[2]]
        self._add(FloatLayer(Window(shape), np.diag(scale), shift, False))
        self.sizes = sizes

    def _padding_for(self, kernel: Pair, stride: Pair, same: bool) -> Padding:
        (top, bottom), (left, right) = self._padding
        if not same:
            return self._padding
        height, width, channels = self.shape
        padded = height + top + bottom, width + left + right, channels
        rows, columns = Window.same(padded, kernel, stride).padding
        return (top + rows[0], bottom + rows[1]), (left + columns[0], right + columns[1])

    def _settle_padding(self) -> None:
        """As a convolution that only copies."""
        if self._padding == _UNPADDED:
            return
        (top, bottom), (left, right) = self._padding
        rows, columns, channels = top + bottom, left + right, self.shape[2]
        check_size("weights", (rows + 1) * (columns + 1) * channels**2, MAX_WEIGHTS)
        weights = np.zeros((rows + 1, columns + 1, channels, channels))
        weights[bottom, right] = np.eye(channels)
        self._padding = (rows, rows), (columns, columns)
        self.convolve(weights, np.zeros(channels), (1, 1), same=False)
