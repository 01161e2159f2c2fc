"""How an array of `rows` by `columns` multipliers works through a layer."""

from dataclasses import dataclass
from math import prod

import numpy as np
from numpy.typing import NDArray

from yett_gateware.blocks import filled
from yett_models.neural.integer import IntegerLayer
from yett_models.neural.layers import Pool

# The loops of a pass, from the innermost.
LOOPS = ("step", "line", "tile", "x", "y")
# Distances between activations, which the walker adds up to an address.
OFFSETS = ("step_stride", "x_start", "x_stride", "y_start", "y_stride", "row_length")


@dataclass(frozen=True)
class Schedule:
    """A *tile* is `columns` output channels of one place. Each *line* of the kernel lies unbroken
    in memory, and a *step* takes `rows` activations of it.

    A pool's step is one place of its window, which the weights pass on unchanged.
    """

    layer: IntegerLayer | Pool
    rows: int
    columns: int

    @property
    def pools(self) -> bool:
        return isinstance(self.layer, Pool)

    @property
    def counts(self) -> dict[str, int]:
        window = self.layer.window
        (lines, width), (down, across) = window.kernel, window.places
        steps = width if self.pools else -(-width * window.shape[2] // self.rows)
        tiles = -(-self.layer.channels // self.columns)
        return dict(zip(LOOPS, (steps, lines, tiles, across, down), strict=True))

    @property
    def cycles(self) -> int:
        return prod(self.counts.values())

    @property
    def tiles(self) -> int:
        """Its rows of biases."""
        return 1 if self.pools else self.counts["tile"]

    @property
    def places(self) -> int:
        """Its rows of weights."""
        return 1 if self.pools else self.tiles * self.counts["line"] * self.counts["step"]

    @property
    def padded_inputs(self) -> int:
        (height, width, channels), (down, across) = (
            self.layer.window.shape,
            self.layer.window.padding,
        )
        return (height + sum(down)) * (width + sum(across)) * channels

    def description(self) -> dict[str, int]:
        """For the walker."""
        window, layer = self.layer.window, self.layer
        _, width, channels = window.shape
        (top, _), (left, _) = window.padding
        return {f"last_{loop}": count - 1 for loop, count in self.counts.items()} | {
            "step_stride": channels if self.pools else self.rows,
            "x_start": -left * channels,
            "x_stride": window.stride[1] * channels,
            "y_start": -top * width * channels,
            "y_stride": window.stride[0] * width * channels,
            "row_length": width * channels,
            "inputs": window.inputs,
            "outputs": layer.outputs,
            "tail": (layer.channels - 1) % self.columns + 1,
            "relu": not isinstance(layer, Pool) and layer.relu,
            "pool": self.pools,
        }

    def weights(self) -> NDArray[np.integer]:
        """By place, column and row."""
        if isinstance(self.layer, Pool):
            return np.eye(self.columns, self.rows, dtype=np.int8)[np.newaxis]
        lines = self.layer.weights.reshape(self.counts["line"], -1, self.layer.channels)
        steps = filled(lines, 1, self.rows, self.columns)
        tiled = steps.reshape(-1, self.rows, self.tiles, self.columns).transpose(2, 0, 3, 1)
        return tiled.reshape(-1, self.columns, self.rows)

    def neurons(self, field: str) -> NDArray[np.integer]:
        """Their `bias` or their `shift`, by tile and column."""
        values = np.zeros(1, np.int64) if self.pools else getattr(self.layer, field)
        return filled(values.astype(np.int64), self.columns).reshape(-1, self.columns)
