"""Training a lattice ensemble, from labelled rows to a model."""

import logging
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from yett_models.codes import MAX_RECORD_CODES
from yett_models.data.spelling import name_key, quote
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.lattice.floating import FloatLattice
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.quantise import quantisation_cost, quantise
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_axes import fit_axis
from yett_models.lattice.training_network import Network
from yett_models.lattice.training_rows import BATCH_ROWS, Batches, DistinctRows, split_rows
from yett_models.lattice.training_wiring import choose_wiring
from yett_models.model import Model
from yett_models.schema import Schema
from yett_models.thresholds import choose_threshold, detection_figures

log = logging.getLogger(__name__)

_MIN_BATCHES, _MAX_BATCHES = 300, 20_000
_BATCHES_PER_ROOT_ROW = 16
# The calibrators' prior counts for this much of one row, so it fades as the table grows.
_SMOOTHING = 0.5
_WIRING_SHARE, _DESCENT_SHARE = 0.1, 0.85


def train_lattice(
    dataset: Dataset, options: LatticeOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Fit, quantise and choose the threshold. `progress` gets the share done, from 0 to 1."""
    advance = progress or (lambda _: None)
    schema = dataset.schema
    if not 0 < len(schema) <= MAX_RECORD_CODES:
        raise DataError(f"training takes 1 to {MAX_RECORD_CODES:,} features, not {len(schema):,}")
    directions = _directions(schema, options.monotonic)
    fitted, held = split_rows(dataset, options.validation, options.seed)
    validation = dataset.take(held)
    _warn_of_a_goal_too_fine(validation, options)
    load_tensorflow()

    rows = DistinctRows.of(dataset.records[fitted], dataset.attack[fitted])
    ports, columns = choose_wiring(rows.records, rows.attack, options)
    floating = _fit(
        schema,
        rows,
        columns,
        directions,
        options,
        lambda share: advance(_WIRING_SHARE + _DESCENT_SHARE * share),
    )
    parameters = quantise(floating, schema, dataset.values[fitted], ports, steps=options.steps)
    parameters = _with_threshold(parameters, validation, options)
    provenance = _provenance(parameters, dataset, validation, options)
    advance(1.0)
    return Model(
        schema, parameters, label=dataset.label, benign=dataset.benign, provenance=provenance
    )


def _directions(schema: Schema, monotonic: Mapping[str, int]) -> dict[int, int]:
    """The direction of each monotonic feature, by record column."""
    by_key = {name_key(name): column for column, name in enumerate(schema.names)}
    directions: dict[int, int] = {}
    for name, direction in monotonic.items():
        key = name_key(str(name))
        column = schema.names.index(name) if name in schema.names else by_key.get(key)
        problem = f"cannot make {quote(str(name))} monotonic"
        if column is None:
            closest = [schema.names[by_key[near]] for near in get_close_matches(key, by_key, 1)]
            hint = f" (closest: {quote(closest[0])})" if closest else ""
            raise DataError(f"{problem}: there is no such feature{hint}")
        if schema.features[column].categorical:
            raise DataError(f"{problem}: it is categorical, so its values have no order")
        if directions.setdefault(column, int(direction)) != direction:
            raise DataError(f"{problem}: it is named as both increasing and decreasing")
    return directions


def _warn_of_a_goal_too_fine(validation: Dataset, options: LatticeOptions) -> None:
    if options.recall is not None:
        errors, rows, kind = 1 - options.recall, validation.attack.sum(), "attack"
    elif options.false_positive_rate is not None:
        errors, rows, kind = options.false_positive_rate, (~validation.attack).sum(), "benign"
    else:
        return
    if 0 < errors * (rows + 1) < 1:
        log.warning(
            "only %d validation rows are %s rows, too few to measure an error rate of %.2g; "
            "new traffic may miss the goal",
            *(rows, kind, errors),
        )


def _fit(
    schema: Schema,
    rows: DistinctRows,
    columns: Integers,
    directions: dict[int, int],
    options: LatticeOptions,
    progress: Callable[[float], None],
) -> FloatLattice:
    wired, wiring = np.unique(columns, return_inverse=True)
    axes = [
        fit_axis(c, schema.features[c], rows.records[:, c], directions.get(c, 0), options)
        for c in wired.tolist()
    ]
    random = np.random.default_rng(options.seed)
    network = Network(axes, wiring.astype(np.int32), options, _SMOOTHING / len(rows), random)
    network.fit(Batches(rows, axes, random).draw, _batch_count(len(rows), options), progress)
    return network.floating()


def _batch_count(rows: int, options: LatticeOptions) -> int:
    if options.epochs is not None:
        return options.epochs * math.ceil(rows / BATCH_ROWS)
    return min(max(_BATCHES_PER_ROOT_ROW * math.isqrt(rows), _MIN_BATCHES), _MAX_BATCHES)


def _with_threshold(
    parameters: LatticeParameters, validation: Dataset, options: LatticeOptions
) -> LatticeParameters:
    # Chosen on integer scores, so that the goal holds for what the hardware runs.
    threshold = choose_threshold(
        parameters.judge(validation.records).score,
        validation.attack,
        recall=options.recall,
        false_positive_rate=options.false_positive_rate,
    )
    return replace(
        parameters,
        floating=replace(parameters.floating, threshold=threshold * parameters.unit),
        integer=replace(parameters.integer, threshold=threshold),
    )


def _provenance(
    parameters: LatticeParameters, dataset: Dataset, validation: Dataset, options: LatticeOptions
) -> dict[str, Any]:
    schema, read = dataset.schema, set(parameters.integer.column.flat)
    figures = detection_figures(parameters.judge(validation.records).attack, validation.attack)
    return {
        "method": "trained",
        "options": asdict(options),
        "rows": len(dataset),
        "validation": {"rows": len(validation), **figures},
        "quantisation": quantisation_cost(parameters, schema, validation.values, validation.attack),
        "features": {
            "selected": [name for column, name in enumerate(schema.names) if column in read],
            "left_out": [name for column, name in enumerate(schema.names) if column not in read],
        },
    }
