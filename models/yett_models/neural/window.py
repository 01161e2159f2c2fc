"""Which of a layer's inputs each of its outputs sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from yett_models.checks import require_whole
from yett_models.errors import ModelError
from yett_models.image import Shape, sides

MAX_SIDE = 1024
MAX_CHANNELS = 16384

Pair = tuple[int, int]


@dataclass(frozen=True)
class Window:
    """A `kernel` that moves by `stride` over an input of `shape`, down and then across.

    `padding` is what lies before and after the rows, and then the columns.
    """

    shape: Shape
    kernel: Pair = (1, 1)
    stride: Pair = (1, 1)
    padding: tuple[Pair, Pair] = ((0, 0), (0, 0))

    def __post_init__(self) -> None:
        require_whole("a layer's channels", self.shape[2], 1, MAX_CHANNELS)
        for side, kernel, stride, padding in self._axes:
            require_whole("the side of a layer's input", side, 1, MAX_SIDE)
            require_whole("the side of a kernel", kernel, 1, MAX_SIDE)
            require_whole("a stride", stride, 1, MAX_SIDE)
            for each in padding:
                require_whole("the padding beside this kernel", each, 0, kernel - 1)
            if kernel > side + sum(padding):
                raise ModelError(
                    f"a kernel of {sides(self.kernel)} is larger than its input of "
                    f"{sides(self.shape[:2])}"
                )

    @classmethod
    def dense(cls, inputs: int) -> Self:
        return cls((1, 1, inputs))

    @classmethod
    def same(cls, shape: Shape, kernel: Pair, stride: Pair = (1, 1)) -> Self:
        """Padded as Keras does for `same`: an odd row or column goes after."""
        rows, columns = (
            max((-(-side // step) - 1) * step + size - side, 0)
            for side, size, step in zip(shape, kernel, stride, strict=False)
        )
        padding = (rows // 2, rows - rows // 2), (columns // 2, columns - columns // 2)
        return cls(shape, kernel, stride, padding)

    @property
    def inputs(self) -> int:
        height, width, channels = self.shape
        return height * width * channels

    @property
    def fan_in(self) -> int:
        return self.kernel[0] * self.kernel[1] * self.shape[2]

    @property
    def places(self) -> Pair:
        """The height and width of the output."""
        down, across = (
            (side + sum(padding) - kernel) // stride + 1
            for side, kernel, stride, padding in self._axes
        )
        return down, across

    def patches(self, activations: NDArray[Any], padding: float) -> NDArray[Any]:
        """From a flat input in each row, a row of `fan_in` for each place of each."""
        images = activations.reshape(-1, *self.shape)
        if np.any(self.padding):
            images = np.pad(images, [(0, 0), *self.padding, (0, 0)], constant_values=padding)
        views = sliding_window_view(images, self.kernel, axis=(1, 2))
        taken = views[:, :: self.stride[0], :: self.stride[1]]
        return np.moveaxis(taken, 3, -1).reshape(-1, self.fan_in)

    @cached_property
    def taps(self) -> NDArray[np.int32]:
        """`patches` as places in the input. Padding is the place after its last."""
        return self.patches(np.arange(self.inputs, dtype=np.int32), self.inputs).copy()

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        (height, width, channels), (rows, columns) = stored["shape"], stored["padding"]
        pairs = [(a, b) for a, b in (stored["kernel"], stored["stride"], rows, columns)]
        return cls((height, width, channels), pairs[0], pairs[1], (pairs[2], pairs[3]))

    @property
    def _axes(self) -> list[tuple[int, int, int, Pair]]:
        return list(zip(self.shape[:2], self.kernel, self.stride, self.padding, strict=True))
