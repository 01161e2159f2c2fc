"""Training a multi-layer perceptron, from labelled rows to a model."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np

from yett_models.assessment import held_back
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.model import Model
from yett_models.neural.fitting import check_classes, neural_model
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.mlp_descent import fit_layers
from yett_models.neural.mlp_options import MlpOptions, check_dense_sizes
from yett_models.rows import Copies
from yett_models.scaling.choosing import fit_space, selection
from yett_models.scaling.space import FILLED, Space

# The training rows span at most 1, and a value beyond them may go a little further.
_LIMIT = 1 / FILLED / 2
# The logit of a class with no rows, beside any that has some.
_NEVER = -30.0
_FITTING_SHARE = 0.95


def train_mlp(
    dataset: Dataset, options: MlpOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Choose and scale the inputs, fit the layers, and round them to the core's integers.

    `progress` gets the share done, from 0 to 1.
    """
    advance = progress or (lambda _: None)
    taught = _as_benign_or_attack(dataset) if options.binary else dataset
    check_classes(taught, "merge some, give --binary,")
    held = held_back(dataset, options.validation, options.seed)
    fitted = dataset.take(~held)
    # The table's own classes choose the inputs and share out the batches, even if the net is
    # binary: a rare kind of attack then has its say.
    space, left_out = fit_space(fitted, options.scaling, options.inputs, options.seed)
    check_dense_sizes([len(space), *options.layers, len(taught.classes)])
    copies = Copies.of(fitted.records, fitted.target)
    distinct = fitted.take(copies.first)
    points = space.points(dataset.schema, distinct.values, _LIMIT)
    inputs = points.clip(-_LIMIT, _LIMIT, out=points).astype(np.float32)
    if (moving := np.ptp(inputs, axis=0) > 0).any():
        space = Space.of([axis for axis, moves in zip(space.axes, moving, strict=True) if moves])
        inputs = inputs[:, moving]
    # A row's copies teach nothing new, but they do settle which of two labels it should get.
    chance = np.sqrt(copies.size)
    chance *= np.bincount(distinct.target, chance)[distinct.target] ** -float(options.balance)
    target = taught.target[~held][copies.first]
    *hidden, last = fit_layers(
        inputs, target, chance, len(fitted), options, lambda share: advance(_FITTING_SHARE * share)
    )
    last = _with_every_class(last, np.unique(target).tolist(), len(taught.classes))
    model = neural_model(
        *(FloatNet(space, (*hidden, last), _LIMIT), taught, held),
        method="trained",
        options=asdict(options),
        features=selection(dataset.schema, space, left_out),
    )
    advance(1.0)
    return replace(model, benign=dataset.benign)


def _as_benign_or_attack(dataset: Dataset) -> Dataset:
    if not 0 < dataset.attack.sum() < len(dataset):
        raise DataError(
            "a binary net needs both benign and attack rows; name the harmless class with --benign"
        )
    target = dataset.attack.astype(np.int32)
    return replace(dataset, target=target, classes=("benign", "attack"), benign=("benign",))


def _with_every_class(layer: FloatLayer, learnt: list[int], classes: int) -> FloatLayer:
    """A class with no rows gets an output that stays below the mean of the others."""
    weights = np.repeat(layer.weights.mean(axis=1, keepdims=True), classes, axis=1)
    bias = np.full(classes, layer.bias.mean() + _NEVER)
    weights[:, learnt], bias[learnt] = layer.weights, layer.bias
    return replace(layer, weights=weights, bias=bias)
