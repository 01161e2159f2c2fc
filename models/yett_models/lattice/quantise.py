"""From a float lattice ensemble to the integer one that the hardware runs."""

import logging
import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MISSING, NEGATIVE_INFINITY, POSITIVE_INFINITY, Floats
from yett_models.errors import ModelError
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import (
    FRACTION_BITS,
    MAX_SHIFT,
    MAX_STEPS,
    VERTEX_BITS,
    IntegerLattice,
    Integers,
)
from yett_models.lattice.parameters import LatticeParameters
from yett_models.schema import Feature, Schema
from yett_models.verdicts import SCORE_BITS, Verdicts

log = logging.getLogger(__name__)

# The entry that stands for 1.0. The vertices make up for its being one short.
_FULL = (1 << FRACTION_BITS) - 1
WIDEST_STEP = 1 << MAX_SHIFT
# A table is halved for as long as that adds no more error than rounding its entries does.
_ROUNDING_VARIANCE = 1 / 12
# A categorical table spends a step each on missing, unseen, and later categories.
RESERVED_CATEGORY_STEPS = 3


class _Table(NamedTuple):
    """`outputs` are those of steps 1 and up, still as floats."""

    shift: int
    base: int
    outputs: Floats


def quantise(
    floating: FloatLattice,
    schema: Schema,
    values: Floats | None = None,
    ports: Sequence[int] | Integers | None = None,
    *,
    steps: int = MAX_STEPS,
) -> LatticeParameters:
    """Give each calibrator a table of at most `steps` entries, and round the vertices.

    `values` are typical rows. With them, tables are most exact where the rows lie.
    """
    calibrators = [calibrator for row in floating.calibrators for calibrator in row]
    numbers = [np.r_[c.keypoints, c.outputs, c.missing] for c in calibrators]
    if not np.isfinite(np.r_[*numbers, floating.vertices.ravel(), floating.threshold]).all():
        raise ModelError("the float model has weights that are infinite or not numbers")

    @cache
    def seen(column: int) -> NDArray[np.intp] | None:
        return None if values is None else _histogram(schema.features[column], values[:, column])

    tables = [
        _categorical_table(c, schema.features[c.column], steps)
        if schema.features[c.column].categorical
        else _numeric_table(c, schema.features[c.column], seen(c.column), steps)
        for c in calibrators
    ]
    entries = np.zeros((len(tables), 1 + max(len(table.outputs) for table in tables)))
    for row, calibrator, table in zip(entries, calibrators, tables, strict=True):
        row[: 1 + len(table.outputs)] = calibrator.missing, *table.outputs

    inputs = (len(floating.calibrators), len(floating.calibrators[0]))

    def by_input(field: list[int]) -> Integers:
        return np.array(field, np.int32).reshape(inputs)

    vertices = _stretched_vertices(floating)
    unit = float(np.abs(vertices).max() or 1) / ((1 << (VERTEX_BITS - 1)) - 1)
    score_limit = (1 << (SCORE_BITS - 1)) - 1
    integer = IntegerLattice(
        interpolation=floating.interpolation,
        column=by_input([calibrator.column for calibrator in calibrators]),
        shift=by_input([table.shift for table in tables]),
        base=by_input([table.base for table in tables]),
        last=by_input([len(table.outputs) for table in tables]),
        table=np.rint(entries.clip(0, 1) * _FULL).astype(np.uint16).reshape(*inputs, -1),
        vertices=np.rint(vertices / unit).astype(np.int16),
        threshold=math.ceil(np.clip(floating.threshold / unit, -score_limit, score_limit)),
        ports=np.array([] if ports is None else ports, np.int32),
    )
    return LatticeParameters(floating, integer, unit)


def quantisation_cost(
    parameters: LatticeParameters,
    schema: Schema,
    values: Floats,
    attack: NDArray[np.bool_] | None = None,
) -> dict[str, float]:
    """How the integer model differs from the float one on these rows, in the float's units."""
    scores = parameters.floating.scores(schema, values)
    return score_cost(parameters, scores, parameters.judge(schema.encode(values)), attack)


def score_cost(
    parameters: LatticeParameters,
    scores: Floats,
    verdicts: Verdicts,
    attack: NDArray[np.bool_] | None,
) -> dict[str, float]:
    """The same, from float scores and integer verdicts that these lattices gave."""
    called = scores >= parameters.floating.threshold
    error = np.abs(verdicts.score * parameters.unit - scores)
    cost = {
        "agreement": float(np.mean(called == verdicts.attack)),
        "mean_score_error": float(error.mean()),
        "max_score_error": float(error.max()),
    }
    if attack is not None:
        cost["float_accuracy"] = float(np.mean(called == attack))
        cost["integer_accuracy"] = float(np.mean(verdicts.attack == attack))
    return cost


def _histogram(feature: Feature, values: Floats) -> NDArray[np.intp]:
    counts = np.bincount(feature.encode(values), minlength=POSITIVE_INFINITY + 1)
    counts[MISSING] = 0
    return counts


def _categorical_table(calibrator: Calibrator, feature: Feature, steps: int) -> _Table:
    unseen = calibrator.outputs[0]
    needed = int(np.flatnonzero(calibrator.outputs != unseen).max(initial=0))
    held = min(needed, steps - RESERVED_CATEGORY_STEPS)
    if held < needed:
        log.warning(
            "a table holds %d categories of %r; the other %d count as unseen",
            *(held, feature.name, needed - held),
        )
    # Codes past the last step are clamped to it, so it must stand for an unseen category.
    return _Table(0, 0, np.append(calibrator.outputs[: 1 + held], unseen))


def _numeric_table(
    calibrator: Calibrator, feature: Feature, seen: NDArray[np.intp] | None, steps: int
) -> _Table:
    """The smallest table whose weighted squared error is within rounding of the best one's."""
    slopes = np.flatnonzero(np.diff(calibrator.outputs))
    if not slopes.size:
        return _Table(0, 0, calibrator.outputs[:1])
    keypoints = calibrator.keypoints[slopes[0] : slopes[-1] + 2]
    keypoints = keypoints if calibrator.companded else feature.position(keypoints)
    keypoints = np.rint(keypoints.clip(NEGATIVE_INFINITY, POSITIVE_INFINITY)).astype(np.intp)
    # The codes over which the calibrator moves, and a flat step of any width on either side.
    start = max(keypoints[0] // WIDEST_STEP - 1, 0) * WIDEST_STEP
    stop = min((keypoints[-1] // WIDEST_STEP + 2) * WIDEST_STEP, POSITIVE_INFINITY + 1)
    outputs = calibrator(feature, feature.value(np.arange(start, stop)))

    if seen is None:
        # Keypoints are mostly quantiles, and so the best guess at where rows lie.
        seen = np.bincount(keypoints, minlength=POSITIVE_INFINITY + 1)
    # The root keeps a flood of equal rows from taking a step away from its rarer neighbours.
    weights = np.sqrt(seen[start:stop])
    weights[[0, -1]] += np.sqrt([seen[:start].sum(), seen[stop:].sum()])
    # Good-Turing: new codes will turn up about as often as codes seen only once did.
    weights += (1 + np.count_nonzero(seen == 1)) / len(weights)
    moments = weights / weights.sum() * np.vander(outputs * _FULL, 3, increasing=True).T

    fits = []
    for shift in range(MAX_SHIFT + 1):
        fits.append(_best_window(moments, shift, int(start) >> shift, steps - 1))
        moments = moments[:, ::2] + moments[:, 1::2] if shift < MAX_SHIFT else moments
    least = min(error for error, _ in fits)
    table = next(table for error, table in fits[::-1] if error <= least + _ROUNDING_VARIANCE)
    for direction in (1, -1):
        if (direction * np.diff(calibrator.outputs) >= 0).all():
            # Averages of a monotonic curve are monotonic, but for their last bits.
            ordered = direction * np.maximum.accumulate(direction * table.outputs)
            return table._replace(outputs=ordered)
    return table


def _best_window(moments: Floats, shift: int, first: int, size: int) -> tuple[float, _Table]:
    """Slide `size` steps over the candidates; the end steps take all that lies beyond them.

    `moments` has the sums of weight, weight * output and weight * output**2 of each candidate.
    """
    if first == 0:
        # The base is unsigned, so the lowest candidate can only share step 1.
        moments, first = np.c_[moments[:, :2].sum(axis=1), moments[:, 2:]], 1
    size = min(size, moments.shape[1])
    below, above = moments.cumsum(axis=1), moments[:, ::-1].cumsum(axis=1)[:, ::-1]
    within = _spread(moments).cumsum()
    lows = np.arange(moments.shape[1] - size + 1)
    highs = lows + size - 1
    errors = _spread(below)[lows] + within[highs - 1] - within[lows] + _spread(above)[highs]
    low, high = lows[errors.argmin()], highs[errors.argmin()]
    weight, total, _ = np.c_[below[:, low], moments[:, low + 1 : high], above[:, high]]
    return float(errors.min()), _Table(shift, first + int(low) - 1, total / weight / _FULL)


def _spread(moments: Floats) -> Floats:
    weight, total, squares = moments
    return squares - total**2 / weight


def _stretched_vertices(floating: FloatLattice) -> Floats:
    """Vertices that reach the float ones at a fraction of `_FULL`, and are as monotonic."""
    stretch = (_FULL + 1) / _FULL
    vertices = np.asarray(floating.vertices, np.float64)
    if floating.interpolation == "simplex":
        return vertices[:, :1] + (vertices - vertices[:, :1]) * stretch
    rank = len(floating.calibrators[0])
    original = vertices.reshape(-1, *[2] * rank)
    cubes = original.copy()
    for axis in range(1, rank + 1):
        low, high = np.moveaxis(cubes, axis, 0)
        high += (high - low) * (stretch - 1)
    for axis in range(1, rank + 1):
        rises = np.diff(original, axis=axis).reshape(len(cubes), -1)
        low, high = np.moveaxis(cubes, axis, 0)
        rising, falling = (rises >= 0).all(axis=1), (rises <= 0).all(axis=1)
        high[rising] = np.maximum(low, high)[rising]
        low[falling] = np.maximum(low, high)[falling]
    return cubes.reshape(vertices.shape)
