"""Following a Keras graph from its inputs to its output, to find the sum of lattices in it.

A tensor becomes an array of objects without the batch axis, so layers that only move values
about are NumPy calls. An element is a `Raw` input, a `Curve` of one, or a `Score`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.keras_file import unsupported
from yett_models.lattice.importing_parts import Buckets, Curve, Raw, Score, Sigmoid, Term
from yett_models.lattice.integer import MAX_RANK
from yett_models.lattice.tensorflow import load_tensorflow

Symbols = NDArray[Any]


class _Refusal(Exception):
    """Why the layer at hand cannot be converted."""


def trace(model: Any) -> Score:
    """The model's output. Input columns are numbered in the order of `model.inputs`."""
    inputs, columns = [], 0
    for tensor in model.inputs:
        shape = tuple(tensor.shape[1:])
        if len(shape) != 1 or shape[0] is None:
            raise unsupported(tensor.name, "InputLayer", f"its shape is {shape}, not (features,)")
        inputs.append(_symbols([Raw(columns + index) for index in range(shape[0])]))
        columns += shape[0]
    outputs = np.concatenate([np.ravel(output) for output in _graph(model, inputs)])
    if len(outputs) != 1:
        raise ModelError(
            f"it has {len(outputs)} outputs, and a detector has one; "
            "end it with Linear, Average or an RTL layer that averages"
        )
    if not isinstance(outputs[0], Score):
        raise ModelError("it has no lattice")
    return outputs[0]


def _graph(model: Any, inputs: list[Symbols]) -> list[Symbols]:
    tf, _, _ = load_tensorflow()
    known = {id(tensor): symbols for tensor, symbols in zip(model.inputs, inputs, strict=True)}

    def resolve(value: Any) -> Any:
        if not hasattr(value, "_keras_history"):
            return value
        if id(value) not in known:
            node = value.node
            arguments, keywords = tf.nest.map_structure(resolve, (node.call_args, node.call_kwargs))
            outputs = tf.nest.flatten(_apply(node.layer, *arguments, **keywords))
            known.update(zip(map(id, tf.nest.flatten(node.outputs)), outputs, strict=True))
        return known[id(value)]

    return [resolve(output) for output in model.outputs]


def _apply(layer: Any, /, *arguments: Any, **keywords: Any) -> Any:
    tf, keras, _ = load_tensorflow()
    if isinstance(layer, keras.Model):
        given = arguments[0]
        by_name = isinstance(given, dict) and set(given) == set(layer.input_names)
        inputs = [given[name] for name in layer.input_names] if by_name else tf.nest.flatten(given)
        return _graph(layer, inputs)
    kind = type(layer).__name__
    try:
        if kind == "TFOpLambda":
            return _FUNCTIONS[layer.symbol](*arguments, **keywords)
        if kind not in _LAYERS:
            raise _Refusal
        return _LAYERS[kind](layer, arguments[0])
    except _Refusal as refusal:
        raise unsupported(layer.name, kind, str(refusal)) from None


def _symbols(items: list[Any]) -> Symbols:
    return np.fromiter(items, object, len(items))


def _split(layer: Any, units: list[Any]) -> Any:
    return [_symbols([unit]) for unit in units] if layer.split_outputs else _symbols(units)


def _piecewise_linear(layer: Any, inputs: Symbols | list[Symbols]) -> Any:
    if isinstance(inputs, list):
        raise _Refusal("mark missing values with missing_input_value, not with a second tensor")
    keypoints = layer.keypoints_inputs().numpy().astype(np.float64)
    outputs = layer.keypoints_outputs().numpy().astype(np.float64)
    units: list[Curve | Score] = []
    for unit, source in enumerate(np.broadcast_to(inputs, layer.units)):
        curve = Curve(getattr(source, "column", -1), keypoints[:, unit], outputs[:, unit])
        if isinstance(source, Raw):
            if layer.impute_missing:
                marked = float(layer.missing_output[0, unit])
                curve = replace(curve, marker=float(layer.missing_input_value), marked=marked)
            units.append(curve)
        elif not isinstance(source, Score):
            raise _Refusal("it calibrates another calibrator's output")
        elif not curve.rising:
            raise _Refusal("a calibration of the output must be monotonic, and rise")
        else:
            units.append(replace(source, after=(*source.after, curve)))
    return _split(layer, units)


def _categorical(layer: Any, inputs: Symbols) -> Any:
    if not all(isinstance(source, Raw) for source in inputs):
        raise _Refusal("it must read the model's inputs")
    default = None if layer.default_input_value is None else int(layer.default_input_value)
    kernel = layer.kernel.numpy().astype(np.float64)
    sources = enumerate(np.broadcast_to(inputs, layer.units))
    return _split(layer, [Buckets(source.column, kernel[:, u], default) for u, source in sources])


def _parallel(layer: Any, inputs: Symbols | list[Symbols]) -> Any:
    parts = inputs if isinstance(inputs, list) else np.split(inputs, len(inputs))
    outputs = [_apply(*pair) for pair in zip(layer.calibration_layers, parts, strict=True)]
    return np.concatenate(outputs) if layer.single_output else outputs


def _lattice(layer: Any, inputs: Symbols | list[Symbols]) -> Symbols:
    if type(layer).__name__ != "Lattice":
        raise _Refusal("Kronecker-factored lattices have no table of vertices")
    sizes = list(layer.lattice_sizes)
    if max(sizes) > 2:
        raise _Refusal(f"it has lattice size {max(sizes)}, and the core has 2 vertices per axis")
    if len(sizes) > MAX_RANK:
        raise _Refusal(f"it has rank {len(sizes)}, and the core takes at most {MAX_RANK}")
    joined = np.concatenate(inputs, axis=-1) if isinstance(inputs, list) else inputs
    kernel = layer.kernel.numpy().astype(np.float64)
    scores = []
    for axes, vertices in zip(joined.reshape(layer.units, len(sizes)), kernel.T, strict=True):
        calibrators = tuple(_axis(source, layer.clip_inputs) for source in axes)
        scores.append(Score((Term(layer.name, layer.interpolation, calibrators, vertices),)))
    return _symbols(scores)


def _axis(source: Raw | Curve | Buckets | Score, clips: bool) -> Curve | Buckets:
    if isinstance(source, Score):
        raise _Refusal("it reads another lattice, and the core has one layer of lattices")
    if not clips and (isinstance(source, Raw) or not source.within_lattice):
        raise _Refusal("its inputs can leave the range 0 to 1, and clip_inputs is off")
    if isinstance(source, Raw):
        return Curve(source.column, np.arange(2.0), np.arange(2.0))
    return source.clipped()


def _random_tiny_lattices(layer: Any, inputs: Any) -> Any:
    tf, _, _ = load_tensorflow()
    flat = np.concatenate(tf.nest.flatten(inputs))
    groups: dict[str, list[Score]] = {"unconstrained": [], "increasing": []}
    for monotonicities, wiring in layer._rtl_structure:
        scores = _lattice(layer._lattice_layers[str(monotonicities)], flat[np.array(wiring)])
        groups["increasing" if max(monotonicities) else "unconstrained"].extend(scores)
    if layer.separate_outputs:
        return {key: _symbols(scores) for key, scores in groups.items() if scores}
    joint = _symbols(groups["unconstrained"] + groups["increasing"])
    return _reduce(joint, mean=True, keepdims=True) if layer.average_outputs else joint


def _weighted(scores: Symbols, weights: Floats, bias: float = 0.0) -> Score:
    if not all(isinstance(score, Score) and not score.after for score in scores):
        raise _Refusal("only the outputs of lattices can be summed")
    pairs = list(zip(scores, weights, strict=True))
    terms = [replace(t, vertices=t.vertices * weight) for s, weight in pairs for t in s.terms]
    return Score(tuple(terms), bias + sum(score.bias * weight for score, weight in pairs))


def _linear(layer: Any, inputs: Symbols) -> Symbols:
    if layer.units != 1 or layer.clip_value_min is not None:
        raise _Refusal("it must have one unit, and no bounds on its inputs")
    bias = float(layer.bias) if layer.use_bias else 0.0
    return _symbols([_weighted(inputs, layer.kernel.numpy()[:, 0].astype(np.float64), bias)])


def _merge(inputs: list[Symbols], *, mean: bool) -> Symbols:
    rows = np.stack(np.broadcast_arrays(*inputs), axis=-1)
    sums = [_reduce(row, mean=mean).item() for row in rows.reshape(-1, len(inputs))]
    return _symbols(sums).reshape(rows.shape[:-1])


def _reduce(
    input_tensor: Symbols, axis: Any = -1, keepdims: bool = False, *, mean: bool, **_: Any
) -> Symbols:
    if input_tensor.ndim != 1 or axis not in (1, -1, [1], [-1]):
        raise _Refusal("it must sum one row's lattices")
    count = len(input_tensor)
    total = _weighted(input_tensor, np.full(count, 1 / count if mean else 1.0))
    return _symbols([total]).reshape((1,) * keepdims)


def _sigmoid(x: Symbols, **_: Any) -> Symbols:
    if not all(isinstance(score, Score) for score in x.flat):
        raise _Refusal("a sigmoid may only follow the lattices")
    return _symbols([replace(s, after=(*s.after, Sigmoid())) for s in x.flat]).reshape(x.shape)


def _concatenate(values: list[Symbols], axis: int, **_: Any) -> Symbols:
    if axis == 0:
        raise _Refusal("it joins rows, not columns")
    return np.concatenate(values, axis=axis - (axis > 0))


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "identity": lambda input, **_: input,
    "concat": _concatenate,
    "math.sigmoid": _sigmoid,
    "math.reduce_sum": lambda *given, **named: _reduce(*given, mean=False, **named),
    "math.reduce_mean": lambda *given, **named: _reduce(*given, mean=True, **named),
}

_LAYERS: dict[str, Callable[[Any, Any], Any]] = {
    "PWLCalibration": _piecewise_linear,
    "CategoricalCalibration": _categorical,
    "ParallelCombination": _parallel,
    "Lattice": _lattice,
    "KroneckerFactoredLattice": _lattice,
    "RTL": _random_tiny_lattices,
    "Linear": _linear,
    "Add": lambda _, inputs: _merge(inputs, mean=False),
    "Average": lambda _, inputs: _merge(inputs, mean=True),
    "Concatenate": lambda layer, inputs: _concatenate(inputs, layer.axis),
    "Reshape": lambda layer, inputs: inputs.reshape(layer.target_shape),
    "Flatten": lambda _, inputs: inputs.ravel(),
    "Activation": lambda layer, x: _sigmoid(x) if layer.activation.__name__ == "sigmoid" else x,
}
