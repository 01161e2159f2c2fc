"""What a user can choose when training a convolutional net."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import prod
from numbers import Real

from yett_models.checks import (
    MAX_SEED,
    layer_sizes,
    make_numbers_plain,
    require_share,
    require_whole,
)
from yett_models.errors import ModelError
from yett_models.image import Shape
from yett_models.neural.integer import MAX_FAN_IN, MAX_LAYERS, check_sizes
from yett_models.neural.window import MAX_SIDE, Pair, Window

# By default, training takes this many passes or steps, whichever is longer.
EPOCHS, LEAST_STEPS = 6, 300
MAX_EPOCHS = 10_000
MAX_BATCH = 8192


@dataclass(frozen=True)
class CnnOptions:
    """Each of `channels` is a convolution with a square `kernel`, and then a 2x2 pool. `layers` has
    the size of each dense layer between those and the classes.

    The net learns for `epochs`, by default as many as suit the data, at a rate that rises to
    `learning_rate` and then falls. `validation` is the share of images held back to assess it.
    """

    channels: Sequence[int] = (16, 32, 64)
    kernel: int = 3
    layers: Sequence[int] = (64,)
    dropout: float = 0.2
    epochs: int | None = None
    batch: int = 128
    learning_rate: float = 0.005
    validation: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("channels", "layers"):
            sizes = layer_sizes(name, getattr(self, name), MAX_LAYERS - 1, MAX_FAN_IN)
            object.__setattr__(self, name, sizes)
        require_whole("the number of convolutions", len(self.channels), 1, MAX_LAYERS - 1)
        require_whole("kernel", self.kernel, 1, MAX_SIDE)
        require_whole("batch", self.batch, 2, MAX_BATCH)
        require_whole("seed", self.seed, 0, MAX_SEED)
        require_share("dropout", self.dropout, 0.9)
        require_share("validation", self.validation, 0.5)
        if self.epochs is not None:
            require_whole("epochs", self.epochs, 1, MAX_EPOCHS)
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate <= 1):
            raise ModelError(
                f"the learning rate must be above 0 and at most 1, not {self.learning_rate!r}"
            )
        make_numbers_plain(self)

    def blocks(self, shape: Shape, classes: int) -> list[tuple[int, Pair, Pair]]:
        """Each convolution's channels, kernel and pool, which shrink to suit a small image.

        Refuses a net that a model cannot hold.
        """
        blocks, inputs = [], prod(shape)
        sizes: list[tuple[int, int, int]] = []
        for channels in self.channels:
            height, width, _ = shape
            kernel = min(self.kernel, 2 * height - 1), min(self.kernel, 2 * width - 1)
            pool = min(2, height), min(2, width)
            blocks.append((channels, kernel, pool))
            sizes.append((prod(kernel) * shape[2], channels, height * width * channels))
            shape = *Window((height, width, channels), pool, pool).places, channels
            sizes += [(0, channels, prod(shape))] * (pool != (1, 1))
        for size in (*self.layers, classes):
            sizes.append((prod(shape), size, size))
            shape = 1, 1, size
        try:
            check_sizes(inputs, sizes)
        except ModelError as error:
            raise ModelError(f"{error}; change --channels or --layers") from error
        return blocks
