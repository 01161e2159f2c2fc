"""The parameters and number formats of an integer net."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers
from yett_models.errors import ModelError
from yett_models.neural.instructions import INSTRUCTION_BITS, MAX_INSTRUCTIONS, REGISTER_BITS
from yett_models.neural.layers import Pool, Weighted, check_chain
from yett_models.neural.paths.tracing import Tracing
from yett_models.scaling.integer import Scaling
from yett_models.verdicts import MAX_VERDICT_CLASSES

ACTIVATION_BITS = 16
WEIGHT_BITS = 8
SHIFT_BITS = 5
FAN_IN_BITS = 14
BIAS_BITS = 36
# A weight is never the least.
PRODUCT_BITS = ACTIVATION_BITS + WEIGHT_BITS - 1
# The most products, each at its greatest, and a bias: so no sum can overflow.
SUM_BITS = ACTIVATION_BITS + WEIGHT_BITS + FAN_IN_BITS

LEAST_ACTIVATION = -(1 << ACTIVATION_BITS - 1)
MOST_ACTIVATION = -LEAST_ACTIVATION - 1
MAX_WEIGHT = (1 << WEIGHT_BITS - 1) - 1
MAX_BIAS = (1 << BIAS_BITS - 1) - 1
MAX_SHIFT = (1 << SHIFT_BITS) - 1
MAX_FAN_IN = 1 << FAN_IN_BITS
MAX_INPUTS = 4096
MAX_LAYERS = 64
# With their floats, this many fit in a model file.
MAX_WEIGHTS = 1 << 24
MAX_ACTIVATIONS = (1 << REGISTER_BITS) - 1


@dataclass(frozen=True, eq=False)
class IntegerLayer(Weighted):
    """An output is its channel's sum, shifted right by that channel's `shift`, and clamped to an
    activation's range. With `relu`, that range starts at zero."""

    shift: NDArray[np.uint8]

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.window.fan_in > MAX_FAN_IN:
            raise ModelError(
                f"a neuron has at most {MAX_FAN_IN:,} inputs, not {self.window.fan_in:,}"
            )
        require_integers("the weights", self.weights, self.weights.shape, -MAX_WEIGHT, MAX_WEIGHT)
        require_integers("the biases", self.bias, (self.channels,), -MAX_BIAS, MAX_BIAS)
        require_integers("the shifts", self.shift, (self.channels,), 0, MAX_SHIFT)


@dataclass(frozen=True, eq=False)
class IntegerNet:
    """An input is a 16-bit coordinate of `scaling`, less half its range. The `program` runs the
    layers, over a memory of `activations` that starts with the inputs. With `tracing`, it also
    extracts a path, whose features follow the outputs in a verdict."""

    scaling: Scaling
    layers: tuple[IntegerLayer | Pool, ...]
    program: NDArray[np.uint32]
    tracing: Tracing | None = None

    @property
    def inputs(self) -> int:
        return len(self.scaling)

    @property
    def outputs(self) -> int:
        return self.layers[-1].outputs

    @property
    def reported(self) -> int:
        """The 16-bit values of a verdict."""
        return self.outputs + (self.tracing.features if self.tracing else 0)

    @cached_property
    def addresses(self) -> list[int]:
        """Of each layer's inputs in a compiled program, and then of the last one's outputs."""
        return [0, *accumulate(layer.window.inputs for layer in self.layers)]

    @cached_property
    def activations(self) -> int:
        """Every layer's outputs have room, so that a later step can look back at them."""
        return self.inputs + sum(layer.outputs for layer in self.layers)

    def __post_init__(self) -> None:
        check_size("layers", len(self.layers), MAX_LAYERS)
        check_size("inputs", self.inputs, MAX_INPUTS)
        self.scaling.check(ACTIVATION_BITS)
        check_chain(self.inputs, self.layers)
        check_size("outputs", self.outputs, MAX_VERDICT_CLASSES)
        check_size("activations", self.activations, MAX_ACTIVATIONS)
        check_size("instructions", self.program.size, MAX_INSTRUCTIONS)
        most = (1 << INSTRUCTION_BITS) - 1
        require_integers("the program", self.program, (self.program.size,), 0, most)
        if self.tracing:
            self.tracing.check(self.scaling, self.layers)
            check_size("outputs and features of a path", self.reported, MAX_VERDICT_CLASSES)


def check_size(what: str, count: int, most: int) -> None:
    if not 1 <= count <= most:
        raise ModelError(f"a net has 1 to {most:,} {what}, not {count:,}")


def check_sizes(inputs: int, layers: Sequence[tuple[int, int, int]]) -> None:
    """Before a net is made: each layer's fan-in, which is 0 for a pool, channels and outputs."""
    check_size("inputs", inputs, MAX_INPUTS)
    check_size("layers", len(layers), MAX_LAYERS)
    check_size("inputs to a neuron", max(fan_in for fan_in, _, _ in layers), MAX_FAN_IN)
    check_size("classes", layers[-1][2], MAX_VERDICT_CLASSES)
    check_size("activations", inputs + sum(outputs for _, _, outputs in layers), MAX_ACTIVATIONS)
    check_size("weights", sum(fan_in * channels for fan_in, channels, _ in layers), MAX_WEIGHTS)


def detail_words(reported: int) -> int:
    """One that tells whether an activation was clamped, and then the values, two to a word."""
    return 1 + -(-reported // 2)
