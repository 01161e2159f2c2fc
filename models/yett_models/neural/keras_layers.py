"""What each Keras layer does, as operations on a `Folding`."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from yett_models.checks import require_whole
from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.image import sides
from yett_models.neural.folding import Folding
from yett_models.neural.keras_chain import Step
from yett_models.neural.window import MAX_SIDE, Pair

Weights = Sequence[Floats]

# They keep the order of the outputs, so the last one may be left off.
ENDINGS = ("softmax", "log_softmax", "sigmoid")
# They do nothing once training is over.
IDLE = {
    *("Identity", "ActivityRegularization", "GaussianNoise", "GaussianDropout", "AlphaDropout"),
    *("Dropout", "SpatialDropout1D", "SpatialDropout2D", "RandomFlip", "RandomRotation"),
    *("RandomTranslation", "RandomZoom", "RandomContrast", "RandomBrightness"),
}
WEIGHTED = {"Dense", "Conv1D", "Conv2D", "BatchNormalization", "Normalization"}

_ALLOWED: dict[str, tuple[Any, ...]] = {
    "data_format": (None, "channels_last"),
    "dilation_rate": (1, [1], [1, 1]),
    "groups": (1,),
    "max_value": (None,),
    "negative_slope": (0,),
    "threshold": (0,),
    "invert": (False,),
    "lora_rank": (None, 0),
    "quantization_config": (None,),
}
_LEAST_DEVIATION = 1e-7  # Keras' own


class Operation(NamedTuple):
    """`options` are those that bear on a layer's outputs."""

    apply: Callable[[Folding, Step, Weights], None]
    options: str = ""


def activation(step: Step) -> str:
    given = step.config.get("activation") or "linear"
    if isinstance(given, dict):
        name = given["config"] if given["class_name"] == "function" else given["class_name"]
        return f"custom {name}"
    named = {"ReLU": "relu", "Softmax": "softmax"}.get(step.kind, str(given))
    return named.removesuffix("_v2")


def check_options(step: Step) -> None:
    for option, allowed in _ALLOWED.items():
        if step.config.get(option, allowed[0]) not in allowed:
            raise step.refusal(f"it has {option}={step.config[option]!r}")
    if "_from_" in str(step.config.get("dtype")):
        raise step.refusal("it is already quantised; import the float model")
    if (name := activation(step)) not in ("linear", "relu", *ENDINGS):
        raise step.refusal(f"its activation is {name}, and the core has only relu")


def _pair(step: Step, option: str) -> Pair:
    """A layer over one axis works along an image one pixel high."""
    given = step.config[option]
    down, across = (1, *given)[-2:]
    return down, across


def _check_axes(net: Folding, step: Step) -> None:
    if len(net.sizes) != int(step.kind[-2]) + 1:
        raise ModelError(f"it cannot take an input of {sides(net.sizes)}")


def _same(step: Step) -> bool:
    return {"same": True, "valid": False, "causal": False}[step.config["padding"]]


def _kernel(net: Folding, step: Step, weights: Weights, shape: list[int]) -> tuple[Floats, Floats]:
    wanted = [tuple(shape), (shape[-1],)][: 1 + step.config.get("use_bias", True)]
    if [each.shape for each in weights] != wanted:
        raise ModelError(f"its weights do not suit its input of {sides(net.sizes)}")
    kernel = weights[0].reshape((1, 1, *shape)[-4:])
    return kernel, weights[1] if len(wanted) > 1 else np.zeros(shape[-1])


def _dense(net: Folding, step: Step, weights: Weights) -> None:
    shape = [net.sizes[-1], step.config["units"]]
    net.convolve(*_kernel(net, step, weights, shape), (1, 1), same=False)


def _convolution(net: Folding, step: Step, weights: Weights) -> None:
    _check_axes(net, step)
    shape = [*step.config["kernel_size"], net.sizes[-1], step.config["filters"]]
    if step.config["padding"] == "causal":
        net.pad(((0, 0), (shape[0] - 1, 0)))
    net.convolve(*_kernel(net, step, weights, shape), _pair(step, "strides"), _same(step))


def _pool(net: Folding, step: Step, _: Weights) -> None:
    _check_axes(net, step)
    net.pool(_pair(step, "pool_size"), _pair(step, "strides"), _same(step))


def _global_pool(net: Folding, step: Step, _: Weights) -> None:
    _check_axes(net, step)
    height, width, channels = (1, *net.padded_sizes())[-3:]
    net.pool((height, width), (1, 1), same=False)
    if not step.config.get("keepdims"):
        net.reshape([channels])


def _padding(net: Folding, step: Step, _: Weights) -> None:
    _check_axes(net, step)
    top, bottom, left, right = (0, 0, *np.ravel(step.config["padding"]).tolist())[-4:]
    for each in (top, bottom, left, right):
        require_whole("padding", each, 0, MAX_SIDE)
    net.pad(((top, bottom), (left, right)))


def _along(net: Folding, step: Step, numbers: Any) -> Floats:
    """Numbers for the layer's `axis`, which counts the batch, shaped to broadcast."""
    sizes, axis = (1, *net.padded_sizes()), step.config["axis"]
    axes = {n % len(sizes) for n in np.ravel([] if axis is None else axis).tolist()}
    kept = [size if n in axes else 1 for n, size in enumerate(sizes)]
    given = np.asarray(numbers, np.float64)
    return given if given.size == 1 else given.reshape(kept)


def _batch_normalisation(net: Folding, step: Step, weights: Weights) -> None:
    parts = [_along(net, step, each) for each in weights]
    gamma = parts.pop(0) if step.config["scale"] else 1.0
    beta = parts.pop(0) if step.config["center"] else 0.0
    mean, variance = parts[:2]
    scale = gamma / np.sqrt(variance + step.config["epsilon"])
    net.affine(scale, beta - mean * scale)


def _normalisation(net: Folding, step: Step, weights: Weights) -> None:
    given = step.config.get("mean"), step.config.get("variance")
    mean, variance = (_along(net, step, n) for n in (weights[:2] if given[0] is None else given))
    scale = 1 / np.maximum(np.sqrt(variance), _LEAST_DEVIATION)
    net.affine(scale, -mean * scale)


def _rescaling(net: Folding, step: Step, _: Weights) -> None:
    net.affine(step.config["scale"], step.config["offset"])


def _reshape(net: Folding, step: Step, _: Weights) -> None:
    net.reshape(step.config.get("target_shape", [-1]))


def _softmax(net: Folding, step: Step, _: Weights) -> None:
    if np.ravel(step.config["axis"]).tolist() not in ([-1], [len(net.sizes)]):
        raise ModelError(f"it has axis={step.config['axis']!r}, and only the last holds classes")


def _activation_alone(net: Folding, step: Step, _: Weights) -> None:
    """`fold` applies every layer's activation."""


_CONVOLUTION = Operation(_convolution, "filters kernel_size strides padding use_bias activation")
_POOL = Operation(_pool, "pool_size strides padding")
_BY_AXES = {
    "Conv": _CONVOLUTION,
    "MaxPooling": _POOL,
    "GlobalMaxPooling": Operation(_global_pool, "keepdims"),
    "ZeroPadding": Operation(_padding, "padding"),
}
OPERATIONS = {f"{kind}{axes}D": each for kind, each in _BY_AXES.items() for axes in (1, 2)} | {
    "Dense": Operation(_dense, "units use_bias activation"),
    "BatchNormalization": Operation(_batch_normalisation, "axis epsilon center scale"),
    "Normalization": Operation(_normalisation, "axis mean variance"),
    "Rescaling": Operation(_rescaling, "scale offset"),
    "Flatten": Operation(_reshape),
    "Reshape": Operation(_reshape, "target_shape"),
    "Activation": Operation(_activation_alone, "activation"),
    "ReLU": Operation(_activation_alone),
    "Softmax": Operation(_softmax),
}


def fold(net: Folding, steps: Sequence[Step], weights: Sequence[Weights]) -> str | None:
    """Apply every step, and give the name of the ending that was left off, if there is one."""
    ending: Step | None = None
    for step, own in zip(steps, weights, strict=True):
        name = activation(step)
        if ending and (step.kind not in ("Flatten", "Reshape", "Activation") or name != "linear"):
            raise ending.refusal(f"its {activation(ending)} is not at the end of the net")
        if not all(np.isfinite(each).all() for each in own):
            raise ModelError(f"layer {step.name!r} has weights that are not finite")
        try:
            with np.errstate(all="ignore"):
                OPERATIONS[step.kind].apply(net, step, own)
            if name == "relu":
                net.relu()
        except ModelError as error:
            raise ModelError(f"in layer {step.name!r} ({step.kind}): {error}") from error
        if name in ENDINGS:
            ending = step
            _check_classes(net)
            if name != "sigmoid" and net.sizes[-1] == 1:
                raise step.refusal(f"a {name} of one output never changes; use a sigmoid")
    _check_classes(net)
    return activation(ending) if ending else None


def _check_classes(net: Folding) -> None:
    if prod(net.padded_sizes()[:-1]) > 1:
        raise ModelError(
            f"its output is {sides(net.sizes)}, and a verdict needs one score for each class; "
            "flatten or pool it before the last layer"
        )
