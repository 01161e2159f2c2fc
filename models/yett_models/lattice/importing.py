"""Converting a user's own TensorFlow Lattice model."""

import logging
import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from yett_models.codes import UNSEEN, Floats
from yett_models.data.roles import expected_label
from yett_models.data.sources import open_tables
from yett_models.data.spelling import name_key
from yett_models.data.unlabelled import read_values, unnamed_inputs
from yett_models.errors import DataError, ModelError
from yett_models.keras_file import unsupported
from yett_models.lattice.floating import FloatLattice
from yett_models.lattice.importing_file import SavedKeras, open_keras
from yett_models.lattice.importing_inputs import Input, describe_input
from yett_models.lattice.importing_parts import Score, Sigmoid
from yett_models.lattice.importing_trace import trace
from yett_models.lattice.integer import MAX_LATTICES, MIN_RANK
from yett_models.lattice.quantise import quantisation_cost, quantise
from yett_models.model import Model
from yett_models.schema import Schema

log = logging.getLogger(__name__)

FilePath = str | os.PathLike[str]

_PROBES = 20_000
_BATCH = 8192
_GOOD_AGREEMENT = 0.99
# The original computes in single precision.
_TOLERANCE = 1e-3
_AUTOMATIC_NAME = re.compile(r"input(_layer)?(_\d+)?")


def import_lattice(
    path: FilePath,
    *,
    data: Sequence[FilePath] = (),
    threshold: float | None = None,
    features: Sequence[str] = (),
    vocabularies: Mapping[str, Sequence[str]] | None = None,
    label: str | None = None,
    benign: Sequence[str] = (),
) -> Model:
    """Convert and quantise a saved model whose higher outputs mean an attack.

    `threshold` is in the units of that output. `features` names the input columns in order, and
    `vocabularies` the categories behind the indices of a categorical one. The rows of `data` fit
    the tables and measure the agreement; generated probes do if there are none. `label` and
    `benign` are kept in the model, for `detect`.
    """
    try:
        saved = open_keras(path)
        score = trace(saved.model)
        _check_ensemble(score)
        names = list(features) or _names(saved.model, data, label)
        inputs = _inputs(saved.model, score, names, vocabularies or {})
        model = _convert(saved, score, inputs, _read(data, inputs) if data else None, threshold)
    except ModelError as error:
        raise ModelError(f"cannot import {path}: {error}") from error
    return replace(
        model,
        label=label,
        benign=tuple(benign),
        provenance={"method": "imported", "source": Path(path).name} | model.provenance,
    )


def _check_ensemble(score: Score) -> None:
    if len(score.terms) > MAX_LATTICES:
        raise ModelError(f"it has {len(score.terms)} lattices, and the limit is {MAX_LATTICES}")
    for term in score.terms:
        if term.interpolation != score.terms[0].interpolation:
            raise unsupported(term.layer, "Lattice", "the lattices must share one interpolation")


def _names(model: Any, data: Sequence[FilePath], label: str | None) -> list[str]:
    names = [name.removeprefix("tfl_input_") for name in model.input_names]
    width = sum(tensor.shape[1] for tensor in model.inputs)
    if len(names) == width and not any(map(_AUTOMATIC_NAME.fullmatch, names)):
        return names
    if data:
        table, _ = next(open_tables(data))
        label_column = expected_label(table, label or "label")
        names = [name for column, name in enumerate(table.names) if column != label_column]
        if len(names) != width:
            raise ModelError(
                f"its {width} inputs have no names, and the data has {len(names)} features; "
                "name the inputs in order with --features"
            )
        return names
    return unnamed_inputs(width)


def _inputs(
    model: Any, score: Score, names: list[str], vocabularies: Mapping[str, Sequence[str]]
) -> list[Input]:
    layers = [
        name.removeprefix("tfl_input_")
        for name, tensor in zip(model.input_names, model.inputs, strict=True)
        for _ in range(tensor.shape[1])
    ]
    keys = list(map(name_key, names))
    if len(set(keys)) != len(layers) or len(names) != len(layers):
        raise ModelError(f"it has {len(layers)} inputs, and --features must name each one once")
    for name in vocabularies:
        if name_key(name) not in keys:
            raise ModelError(f"it has no input {name!r} to give a vocabulary")
    given = {name_key(name): vocabulary for name, vocabulary in vocabularies.items()}
    premade = [part for part in (model, *model.layers) if hasattr(part, "model_config")]
    own = {
        feature.name: feature.vocabulary_list
        for part in premade
        for feature in part.model_config.feature_configs
        if feature.num_buckets
    }
    axes = [axis for term in score.terms for axis in term.axes]
    return [
        describe_input(
            name, [a for a in axes if a.column == column], given.get(key) or own.get(layer)
        )
        for column, (name, key, layer) in enumerate(zip(names, keys, layers, strict=True))
    ]


def _read(data: Sequence[FilePath], inputs: list[Input]) -> Floats:
    """The values of the data's first rows. Labels are not needed."""
    schema = Schema(tuple(source.feature() for source in inputs))
    values = read_values(data, schema)
    for feature, column in zip(schema.features, values.T, strict=True):
        if feature.categorical and np.mean(column == UNSEEN) > 0.5:
            raise DataError(
                f"most values of {feature.name!r} in the data are none of the model's categories; "
                f"list those in order with --vocabulary {feature.name}=FIRST,SECOND,..."
            )
    return values


def _convert(
    saved: SavedKeras,
    score: Score,
    inputs: list[Input],
    rows: Floats | None,
    threshold: float | None,
) -> Model:
    random = np.random.default_rng(0)
    probes = np.stack([source.probes(random, _PROBES) for source in inputs], axis=1)
    values = probes if rows is None else rows
    typical = probes if rows is None else np.r_[probes[: len(rows) // 4], rows]
    schema = Schema(tuple(s.feature(v) for s, v in zip(inputs, typical.T, strict=True)))

    expected = _predict(saved.model, inputs, probes)
    if not np.isfinite(expected).all():
        raise ModelError("its output is not a number, as happens when training diverges")
    reason = "given"
    if threshold is None:
        threshold, reason = _natural_threshold(score, saved.loss, expected)
    level = score.sum_for(threshold)
    if not math.isfinite(level):
        raise ModelError(
            f"its output never crosses the threshold {threshold:g}; give another with --threshold"
        )
    exact = _ensemble(score, inputs, level)
    error = np.abs(score.output(exact.scores(schema, probes)) - expected).max()
    if error > _TOLERANCE * (np.ptp(expected) + _TOLERANCE * 10 * np.abs(expected).max()):
        raise ModelError(f"the converted model differs from the original by up to {error:.3g}")
    parameters = quantise(_ensemble(score, inputs, level, schema), schema, typical)
    parameters = replace(parameters, floating=exact)

    called = (expected if rows is None else _predict(saved.model, inputs, rows)) >= threshold
    if called.all() or not called.any():
        log.warning("every row tried gets the same verdict at the threshold %g", threshold)
    agreement = float(np.mean(parameters.judge(schema.encode(values)).attack == called))
    if agreement < _GOOD_AGREEMENT:
        log.warning("only %.1f%% of verdicts equal the original's", 100 * agreement)
    provenance = {
        "output_threshold": threshold,
        "threshold_reason": reason,
        "original": {
            "compared_on": "generated probes" if rows is None else "data",
            "rows": len(values),
            "agreement": agreement,
            "max_float_error": float(error),
        },
        "quantisation": quantisation_cost(parameters, schema, values),
    }
    return Model(schema, parameters, provenance=provenance)


def _predict(model: Any, inputs: list[Input], values: Floats) -> Floats:
    columns = np.stack([s.original(v) for s, v in zip(inputs, values.T, strict=True)], axis=1)
    ends = np.cumsum([tensor.shape[1] for tensor in model.inputs])[:-1]
    outputs = []
    for batch in np.array_split(columns, 1 + len(columns) // _BATCH):
        parts = zip(np.split(batch, ends, axis=1), model.inputs, strict=True)
        with np.errstate(over="ignore"):
            tensors = [part.astype(tensor.dtype.as_numpy_dtype) for part, tensor in parts]
        # A model that was built on a dictionary of inputs takes them by name.
        by_name = isinstance(model.input, dict)
        place = {id(tensor): given for tensor, given in zip(model.inputs, tensors, strict=True)}
        given = {k: place[id(t)] for k, t in model.input.items()} if by_name else tensors
        outputs.append(np.ravel(model(given)))
    return np.concatenate(outputs).astype(np.float64)


def _natural_threshold(score: Score, loss: str, outputs: Floats) -> tuple[float, str]:
    loss = loss.lower().replace("_", "")
    if score.after and isinstance(score.after[-1], Sigmoid):
        return 0.5, "the model ends in a sigmoid"
    if '"fromlogits": true' in loss or "hinge" in loss:
        return 0.0, "the model's loss takes logits"
    if "crossentropy" in loss or loss == '"bce"':
        return 0.5, "the model's loss takes probabilities"
    # A fit by squared error overshoots its targets a little.
    near_unit_range = outputs.min() > -0.25 and outputs.max() < 1.25
    if near_unit_range or "squarederror" in loss or loss == '"mse"':
        return 0.5, "the model's output looks like a probability"
    return 0.0, "the model's output looks like a logit"


def _ensemble(
    score: Score, inputs: Sequence[Any], threshold: float, tables_for: Schema | None = None
) -> FloatLattice:
    """Smaller lattices get spare axes, along which nothing changes."""
    rank = max(MIN_RANK, *(len(term.axes) for term in score.terms))
    features = tables_for.features if tables_for else [None] * len(inputs)
    calibrators, vertices = [], []
    for term in score.terms:
        row = [inputs[axis.column].calibrator(axis, features[axis.column]) for axis in term.axes]
        spare = replace(row[0], outputs=np.zeros_like(row[0].outputs), missing=0.0)
        calibrators.append((*row, *[spare] * (rank - len(row))))
        vertices.append(term.vertices.repeat(1 << rank - len(row)))
    interpolation = score.terms[0].interpolation
    return FloatLattice(interpolation, tuple(calibrators), np.array(vertices), threshold)
