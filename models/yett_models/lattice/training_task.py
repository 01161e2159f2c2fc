"""What comes before and after the descent, for any model that ends in lattices."""

import logging
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from difflib import get_close_matches
from typing import Any, Self

from yett_models.codes import MAX_RECORD_CODES, Codes
from yett_models.data.spelling import name_key, quote
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training_rows import BATCH_ROWS, DistinctRows, split_rows
from yett_models.model import Model, Parameters
from yett_models.schema import Schema
from yett_models.thresholds import Flags, choose_threshold, detection_figures

log = logging.getLogger(__name__)

_MIN_BATCHES, _MAX_BATCHES = 300, 20_000
_BATCHES_PER_ROOT_ROW = 16
# The calibrators' prior counts for this much of one row, so it fades as the table grows.
_SMOOTHING = 0.5
_WIRING_SHARE, _DESCENT_SHARE = 0.1, 0.85


@dataclass(frozen=True, eq=False)
class Task:
    """`rows` are the distinct ones among the `fitted`. `directions` has that of each monotonic
    feature, by record column."""

    dataset: Dataset
    options: LatticeOptions
    directions: dict[int, int]
    fitted: Flags
    rows: DistinctRows
    validation: Dataset

    @classmethod
    def of(cls, dataset: Dataset, options: LatticeOptions) -> Self:
        """Whatever is wrong with the rows or the options shows before TensorFlow loads."""
        if not 0 < (features := len(dataset.schema)) <= MAX_RECORD_CODES:
            raise DataError(f"training takes 1 to {MAX_RECORD_CODES:,} features, not {features:,}")
        directions = _directions(dataset.schema, options.monotonic)
        fitted, held = split_rows(dataset, options.validation, options.seed)
        validation = dataset.take(held)
        _warn_of_a_goal_too_fine(validation, options)
        load_tensorflow()
        rows = DistinctRows.of(dataset.records[fitted], dataset.attack[fitted])
        return cls(dataset, options, directions, fitted, rows, validation)

    @property
    def smoothing(self) -> float:
        return _SMOOTHING / len(self.rows)

    @property
    def batches(self) -> int:
        rows = len(self.rows)
        if self.options.epochs is not None:
            return self.options.epochs * math.ceil(rows / BATCH_ROWS)
        return min(max(_BATCHES_PER_ROOT_ROW * math.isqrt(rows), _MIN_BATCHES), _MAX_BATCHES)

    def with_threshold(self, parameters: LatticeParameters, records: Codes) -> LatticeParameters:
        """`records` are the validation rows, as these lattices read them."""
        # Chosen on integer scores, so that the goal holds for what the hardware runs.
        threshold = choose_threshold(
            parameters.judge(records).score,
            self.validation.attack,
            recall=self.options.recall,
            false_positive_rate=self.options.false_positive_rate,
        )
        return replace(
            parameters,
            floating=replace(parameters.floating, threshold=threshold * parameters.unit),
            integer=replace(parameters.integer, threshold=threshold),
        )

    def model(self, parameters: Parameters, **more: Any) -> Model:
        """`more` ends its provenance."""
        dataset, held = self.dataset, self.validation
        figures = detection_figures(parameters.judge(held.records).attack, held.attack)
        provenance = {
            "method": "trained",
            "options": asdict(self.options),
            "rows": len(dataset),
            "validation": {"rows": len(held), **figures},
            **more,
        }
        return Model(
            dataset.schema,
            parameters,
            label=dataset.label,
            benign=dataset.benign,
            provenance=provenance,
        )


def share_done(descent: float) -> float:
    """Of all the work, once that share of the descent is done."""
    return _WIRING_SHARE + _DESCENT_SHARE * descent


def _directions(schema: Schema, monotonic: Mapping[str, int]) -> dict[int, int]:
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
