"""What a user can choose when training a multi-layer perceptron."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, get_args

from yett_models.checks import (
    MAX_SEED,
    layer_sizes,
    make_numbers_plain,
    require_share,
    require_whole,
)
from yett_models.errors import ModelError
from yett_models.neural.integer import (
    MAX_FAN_IN,
    MAX_INPUTS,
    MAX_LAYERS,
    check_sizes,
)

MAX_STEPS = 10_000_000
MAX_PENALTY = 1000

MlpScaling = Literal["auto", "linear", "logarithmic"]
MLP_SCALINGS: tuple[MlpScaling, ...] = get_args(MlpScaling)


@dataclass(frozen=True)
class MlpOptions:
    """`layers` has the size of each hidden layer, and `inputs` is the most that the first takes.

    The net names the classes or, if `binary`, tells attacks from benign rows with one output.
    It learns from `steps` batches, by default as many as suit the table. In them, a row's chance
    goes with its class's size to the power of `-balance`. `penalty` is on the squared weights.

    `validation` is the share of rows that are held back to assess it.
    """

    layers: Sequence[int] = (64, 32)
    inputs: int = 64
    binary: bool = False
    steps: int | None = None
    penalty: float = 1.0
    balance: float = 0.25
    scaling: MlpScaling = "auto"
    validation: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        sizes = layer_sizes("layers", self.layers, MAX_LAYERS - 1, MAX_FAN_IN)
        object.__setattr__(self, "layers", sizes)
        require_whole("inputs", self.inputs, 1, MAX_INPUTS)
        require_whole("seed", self.seed, 0, MAX_SEED)
        require_share("penalty", self.penalty, MAX_PENALTY)
        require_share("balance", self.balance, 1)
        require_share("validation", self.validation, 0.5)
        if self.steps is not None:
            require_whole("steps", self.steps, 1, MAX_STEPS)
        if self.scaling not in MLP_SCALINGS:
            raise ModelError(f"scaling must be {', '.join(MLP_SCALINGS)}; not {self.scaling!r}")
        if self.binary not in (False, True):
            raise ModelError(f"binary must be True or False, not {self.binary!r}")
        make_numbers_plain(self)
        check_dense_sizes([1, *self.layers, 2])


def check_dense_sizes(sizes: Sequence[int]) -> None:
    """Those of the inputs, the hidden layers and the outputs, against a model file's limits."""
    check_sizes(sizes[0], [(a, b, b) for a, b in pairwise(sizes)])
