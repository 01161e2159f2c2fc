"""Choosing the dimensions, where the columns give more than a model may hold."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.dataset import Dataset
from yett_models.rows import Copies, entropy, ranks_within
from yett_models.scaling.axes import column_axes
from yett_models.scaling.rules import ScalingRule
from yett_models.scaling.space import FILLED, Axis, Space
from yett_models.schema import Schema

_SAMPLE_ROWS = 8192
_BINS = 16
_SHORTLIST = 4
# What a dimension keeps of its worth when a chosen one mirrors it.
_ECHO = 0.02


def fit_space(
    dataset: Dataset, rule: ScalingRule, most: int, seed: int
) -> tuple[Space, list[Axis]]:
    """The space, and the dimensions that found no room in it."""
    axes = [
        axis
        for column, feature in enumerate(dataset.schema.features)
        for axis in column_axes(column, feature, dataset.values[:, column], rule)
    ]
    if len(axes) <= most:
        return Space.of(axes), []
    chosen = _most_telling(axes, _sample(dataset, seed), most)
    left_out = [axis for number, axis in enumerate(axes) if number not in chosen]
    return Space.of([axes[number] for number in sorted(chosen)]), left_out


def selection(schema: Schema, space: Space, left_out: Sequence[Axis] = ()) -> dict[str, list[str]]:
    """The provenance's account of which columns and dimensions a model reads."""
    read = set(space.column.tolist())
    return schema.selection(read) | {
        "dimensions_left_out": [
            axis.name(schema.features[axis.column]) for axis in left_out if axis.column in read
        ],
    }


def _sample(dataset: Dataset, seed: int) -> Dataset:
    """Distinct rows, taken from the classes in turn, so that a rare one has its say."""
    rows = np.random.default_rng(seed).permutation(Copies.of(dataset.records, dataset.target).first)
    turn = ranks_within(dataset.target[rows])
    return dataset.take(rows[np.argsort(turn, kind="stable")[:_SAMPLE_ROWS]])


def _most_telling(axes: list[Axis], sample: Dataset, count: int) -> set[int]:
    """One by one, the dimension that says most about the class and repeats the others least."""

    def places(axis: Axis) -> Floats:
        end = axis.width / FILLED / 2
        values = sample.values[:, axis.column]
        return axis.places(sample.schema.features[axis.column], values, end).clip(-end, end)

    worth = np.array([_information(places(axis), sample.target) for axis in axes])
    shortlist = np.argsort(-worth, kind="stable")[: _SHORTLIST * count]
    with np.errstate(invalid="ignore", divide="ignore"):
        correlation = np.asarray(np.corrcoef([places(axes[number]) for number in shortlist]))
    alike = np.nan_to_num(correlation) ** 2
    chosen: list[int] = []
    repeated = np.zeros(len(shortlist))
    for _ in range(count):
        merit = worth[shortlist] * (1 + _ECHO - repeated)
        merit[chosen] = -np.inf
        chosen.append(int(merit.argmax()))
        repeated = np.maximum(repeated, alike[chosen[-1]])
    return set(shortlist[chosen].tolist())


def _information(places: Floats, target: NDArray[np.int32]) -> float:
    """Mutual information. Importing scikit-learn for it would take longer than most training."""
    bins = ((places - places.min()) / (np.ptp(places) or 1) * (_BINS - 1)).round().astype(np.intp)
    return entropy(bins) + entropy(target) - entropy(target * _BINS + bins)
