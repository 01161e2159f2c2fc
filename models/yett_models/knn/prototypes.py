"""Choosing which rows become references, where there are more than a model may hold.

Each class starts with enough rows to win a vote, and some more are drawn at random. The rest are
added greedily: of a few candidates, those that most improve the votes of the training rows around
them, or else come nearest to rows that no reference is near.
"""

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.errors import DataError
from yett_models.knn.options import KnnOptions
from yett_models.knn.prototypes_jury import Jury
from yett_models.rows import Copies, Rows, ranks_within
from yett_models.scaling.integer import Coordinates

_JURORS_PER_REFERENCE = 16
_FEWEST_JURORS, _MOST_JURORS = 1 << 15, 1 << 17
_CANDIDATES = 64
_ROUNDS = 256
# Greed alone, from a bare start, piles references up in a few places.
_DRAWN_SHARE = 1 / 4
# A class with 16 times the rows weighs 8 times as much.
_RARITY = 1 / 4


def choose_prototypes(points: Coordinates, classes: NDArray[np.uint8], options: KnnOptions) -> Rows:
    """The rows to hold. Those with most copies come first, and so win ties."""
    copies = Copies.of(points, classes)
    # More than K copies of a row could never vote together.
    held = np.minimum(copies.size, options.neighbours)
    if held.sum() > options.references:
        held = _choose(points[copies.first], classes[copies.first], copies.size, held, options)
    rows = np.flatnonzero(ranks_within(copies.group) < held[copies.group])
    return rows[np.argsort(-copies.size[copies.group[rows]], kind="stable")]


def _choose(
    points: Coordinates, classes: NDArray[np.uint8], counts: Rows, most: Rows, options: KnnOptions
) -> Rows:
    """How many copies to hold of each distinct row, up to its `most`."""
    random = np.random.default_rng(options.seed)
    held = _founders(points, classes, most, options)
    jurors, weights = _jurors(classes, _weights(points, classes, counts), options, random)
    others = np.flatnonzero(held[jurors] == 0)
    luck = random.exponential(size=len(others)) / weights[others]
    count = int((options.references - held.sum()) * _DRAWN_SHARE)
    held[jurors[others[np.argsort(luck)[:count]]]] = 1

    jury = Jury(points[jurors], classes[jurors], weights, options.neighbours)
    first = np.repeat(np.arange(len(held)), held)
    for rows in np.array_split(first, len(first) // _CANDIDATES + 1):
        for distances, number in zip(jury.distances(points[rows]), classes[rows], strict=True):
            jury.admit(distances, number)

    per_round = min(max(options.references // _ROUNDS, 1), _CANDIDATES // 2)
    spare, room = (most - held)[jurors], options.references - int(held.sum())
    while room:
        need = np.cumsum(jury.needs() * (spare > 0))
        drawn = np.searchsorted(need, (1 - random.random(_CANDIDATES)) * need[-1])
        drawn = np.unique(drawn)
        rows = jurors[drawn]
        distances = jury.distances(points[rows])
        best = np.argsort(-jury.gains(distances, classes[rows]), kind="stable")
        for place in best[: min(per_round, room)]:
            jury.admit(distances[place], classes[rows[place]])
            held[rows[place]] += 1
            spare[drawn[place]] -= 1
            room -= 1
    return held


def _founders(
    points: Coordinates, classes: NDArray[np.uint8], most: Rows, options: KnnOptions
) -> Rows:
    """For each class, a majority of K rows, close together so that they vote together."""
    present = np.unique(classes)
    if len(present) > options.references:
        raise DataError(
            f"there are {len(present)} classes, and room for only {options.references} "
            "references; raise --references"
        )
    each = min(options.neighbours // 2 + 1, options.references // len(present))
    held = np.zeros(len(points), np.intp)
    for number in present:
        rows = np.flatnonzero(classes == number)
        own = points[rows].astype(np.float32)
        middle = own[np.square(own - own.mean(axis=0)).sum(axis=1).argmin()]
        rows = rows[np.argsort(np.square(own - middle).sum(axis=1), kind="stable")[:each]]
        np.add.at(held, np.repeat(rows, most[rows])[:each], 1)
    return held


def _weights(points: Coordinates, classes: NDArray[np.uint8], counts: Rows) -> Floats:
    """A point weighs the root of its copies, so that a flood does not drown rare attacks. Where its
    copies differ in class, they share that weight in their true proportion."""
    point = Copies.of(points).group
    weights = counts / np.sqrt(np.bincount(point, counts))[point]
    return weights / np.bincount(classes, weights)[classes] ** _RARITY


def _jurors(
    classes: NDArray[np.uint8], weights: Floats, options: KnnOptions, random: np.random.Generator
) -> tuple[Rows, Floats]:
    """A sample that keeps the weighty rows and rare classes, and weights that make up for it."""
    size = min(max(_JURORS_PER_REFERENCE * options.references, _FEWEST_JURORS), _MOST_JURORS)
    if len(classes) <= size:
        return np.arange(len(classes)), weights
    # Priority sampling: a light row that is drawn stands for those that were not.
    priority = weights / (1 - random.random(len(weights)))
    order = np.argsort(-priority)
    rows = np.sort(order[:size])
    return rows, np.maximum(weights[rows], priority[order[size]])
