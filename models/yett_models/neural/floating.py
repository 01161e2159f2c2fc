"""The float net: what training or an import gives, before quantisation."""

from dataclasses import dataclass

import numpy as np

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.neural.layers import Pool, Weighted, check_chain, runs
from yett_models.scaling.space import Space
from yett_models.schema import Schema

# Beyond any limit, and still far from overflowing a sum.
FAR = 1e30


@dataclass(frozen=True, eq=False)
class FloatLayer(Weighted):
    def apply(self, activations: Floats) -> Floats:
        sums = self.sums(activations).reshape(-1, self.outputs)
        return np.maximum(sums, 0, out=sums) if self.relu else sums


@dataclass(frozen=True, eq=False)
class FloatNet:
    """The dimensions of `space` are the first layer's inputs, each clamped to within `limit` of
    zero if there is one. The last layer gives each class's logit."""

    space: Space
    layers: tuple[FloatLayer | Pool, ...]
    limit: float | None = None

    def __post_init__(self) -> None:
        if not any(isinstance(layer, FloatLayer) for layer in self.layers):
            raise ModelError("a net needs a dense or convolutional layer")
        if not (self.limit is None or 0 < self.limit < FAR):
            raise ModelError("the limit of a net's inputs must be a positive number")
        check_chain(len(self.space), self.layers)

    def inputs(self, schema: Schema, values: Floats) -> Floats:
        end = self.limit or FAR
        return self.space.points(schema, values, end).clip(-end, end)

    def outputs(self, inputs: Floats) -> Floats:
        parts = []
        for activations in runs(inputs, self.layers):
            for layer in self.layers:
                activations = layer.apply(activations)
            parts.append(activations)
        return np.concatenate(parts)


def with_two_logits(layer: FloatLayer) -> FloatLayer:
    """For a last layer whose one output says "the second class" when it is above zero. Each class
    gets half, so that the first has products too, from which a path can start."""
    halves = np.array([-1 / 2, 1 / 2])
    return FloatLayer(layer.window, layer.weights * halves, layer.bias * halves, layer.relu)
