"""A Keras model, live or saved, as a float net.

Keras' own loader imports the modules that a file names, and runs the bytecode of Lambda layers. So
it never sees the file: to run the original, it is given known layers and plain weights.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MAX_RECORD_CODES, Floats
from yett_models.errors import ModelError, YettError
from yett_models.image import sides
from yett_models.keras_file import read_contents, unsupported
from yett_models.keras_loading import load_keras
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.folding import Folding
from yett_models.neural.integer import check_sizes
from yett_models.neural.keras_chain import LIBRARIES, MODELS, NO_SHAPE, Chain, Step, read_chain
from yett_models.neural.keras_layers import (
    IDLE,
    OPERATIONS,
    WEIGHTED,
    activation,
    check_options,
    fold,
)
from yett_models.neural.keras_weights import read_weights
from yett_models.neural.layers import Pool
from yett_models.scaling.integer import Scale
from yett_models.scaling.space import Axis, Space

_BATCH = 512


@dataclass(frozen=True, eq=False)
class KerasNet:
    """It takes inputs of `sizes`, and its `layers` get each times `gain`, plus `offset`. They lack
    the original's `ending`, such as a softmax. `model` gives the original."""

    sizes: tuple[int, ...]
    gain: Floats
    offset: Floats
    layers: tuple[FloatLayer | Pool, ...]
    ending: str | None
    model: Callable[[], Any]

    @classmethod
    def of(cls, model: Any) -> Self:
        _check_own_layers(model)
        kind = type(model).__name__
        with _understanding("Keras describes it in an unknown way"):
            chain = _chain({"class_name": kind, "config": model.get_config()})
            weights = [_live_weights(model, step) for step in chain.steps]
            return cls._folded(_sized(chain, weights), weights, lambda: model)

    @classmethod
    def open(cls, path: Path) -> Self:
        contents = read_contents(path)
        if not contents.suffix:
            raise ModelError("a net imports from .keras or .h5; save it as model.save('net.keras')")
        with _understanding("it is cut short or corrupt"):
            chain = _chain(contents.description)
            weights = read_weights(contents, chain.steps)
            chain = _sized(chain, weights)
            return cls._folded(chain, weights, partial(_rebuilt, chain, weights))

    @classmethod
    def _folded(cls, chain: Chain, weights: list[list[Floats]], model: Callable[[], Any]) -> Self:
        if not any(step.kind in ("Dense", "Conv1D", "Conv2D") for step in chain.steps):
            raise ModelError("it has no dense or convolutional layer")
        net = Folding(chain.sizes)
        ending = fold(net, chain.steps, weights)
        layers = net.finish()
        sizes = [
            (n.window.fan_in * isinstance(n, FloatLayer), n.channels, n.outputs) for n in layers
        ]
        check_sizes(prod(chain.sizes), sizes)
        return cls(chain.sizes, net.gain, net.offset, layers, ending, model)

    def float_net(self, typical: Floats, divide_by: float = 1.0) -> FloatNet:
        """For values like these rows, which the original takes once they are divided. A missing
        one gives the first layer a zero."""
        gain, finite = self.gain / divide_by, np.isfinite(typical)
        ends = np.nan_to_num(typical, nan=0, posinf=0, neginf=0) * gain + self.offset
        widths = 2 * np.abs(ends).max(axis=0, where=finite, initial=0)
        lines = zip(-self.offset / gain, gain, widths, strict=True)
        axes = [Axis(n, Scale.LINEAR, 0, *line, 0.0) for n, line in enumerate(lines)]
        return FloatNet(Space.of(axes), self.layers)

    def outputs(self, values: Floats) -> Floats:
        """The original's own, from Keras."""
        model, inputs = self.model(), values.reshape(-1, *self.sizes).astype(np.float32)
        batches = np.split(inputs, range(_BATCH, len(inputs), _BATCH))
        outputs = [np.asarray(model(batch, training=False)) for batch in batches]
        return np.concatenate(outputs).reshape(len(values), -1).astype(np.float64)

    def classes(self, values: Floats) -> NDArray[np.intp]:
        outputs = self.outputs(values)
        if outputs.shape[1] > 1:
            return outputs.argmax(axis=1)
        return (outputs[:, 0] > (0.5 if self.ending else 0)).astype(np.intp)


def _chain(description: dict[str, Any]) -> Chain:
    sizes, steps = read_chain(description, {*OPERATIONS, *IDLE})
    steps = [step for step in steps if step.kind not in IDLE]
    for step in steps:
        check_options(step)
    return Chain(sizes, steps)


def _sized(chain: Chain, weights: list[list[Floats]]) -> Chain:
    """In Keras 2, a Normalization that was adapted first leaves the input's width open."""
    sizes = chain.sizes
    if not sizes and weights and weights[0] and chain.steps[0].kind == "Normalization":
        sizes = weights[0][0].shape
    if not sizes:
        raise ModelError(NO_SHAPE)
    if prod(sizes) > MAX_RECORD_CODES:
        raise ModelError(
            f"its input of {sides(sizes)} is {prod(sizes):,} values, and a record holds "
            f"{MAX_RECORD_CODES:,}"
        )
    return chain._replace(sizes=sizes)


@contextmanager
def _understanding(failure: str) -> Iterator[None]:
    """A description may lack any entry, or hold anything in it."""
    try:
        yield
    except YettError:
        raise
    except Exception as error:  # h5py, zipfile and NumPy each have their own
        raise ModelError(f"{failure} ({type(error).__name__}: {str(error)[:100]})") from error


def _check_own_layers(model: Any) -> None:
    """A subclass may describe itself as its parent does, and yet compute something else."""
    if type(model).__module__.split(".")[0] not in LIBRARIES:
        raise unsupported(model.name, type(model).__name__, "it is a custom class")
    for layer in model.layers if type(model).__name__ in MODELS else ():
        _check_own_layers(layer)


def _live_weights(model: Any, step: Step) -> list[Floats]:
    layer = reduce(lambda holder, place: holder.get_layer(place.name), step.path, model)
    return [np.array(each, np.float64) for each in layer.get_weights() if step.kind in WEIGHTED]


def _rebuilt(chain: Chain, weights: list[list[Floats]]) -> Any:
    keras = load_keras()
    layers = []
    for step in chain.steps:
        config = step.config | {"activation": activation(step)}
        names = [name for name in OPERATIONS[step.kind].options.split() if name in config]
        options = {name: config[name] for name in names}
        if step.kind == "BatchNormalization":
            (options["axis"],) = np.ravel(options["axis"]).tolist()
        layers.append(getattr(keras.layers, step.kind)(**options))
    model = keras.Sequential([keras.Input(chain.sizes), *layers])
    for layer, own in zip(layers, weights, strict=True):
        layer.set_weights(own[: len(layer.weights)])
        if hasattr(layer, "finalize_state"):
            layer.finalize_state()
    return model
