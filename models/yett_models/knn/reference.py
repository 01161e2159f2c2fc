"""The integer reference of the kNN engine. The gateware equals it bit for bit.

A verdict's score is the distance to the nearest reference, up to the largest that a score holds.
"""

from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import Codes
from yett_models.knn.integer import INDEX_BITS, MAX_SHIFT, IntegerKnn
from yett_models.knn.neighbours import Neighbours
from yett_models.scaling.integer import (
    Coordinates,
    Integers,
)
from yett_models.scaling.reference import coordinates
from yett_models.threads import map_rows
from yett_models.verdicts import SCORE_BITS, Verdicts

SQUARES_PER_THREAD = 1 << 22
# Each step runs over a block of references, so that it vectorises and stays in the cache.
_BLOCK = 256


def judge(knn: IntegerKnn, records: Codes) -> Verdicts:
    """Classify records, one per row."""
    index, distance = nearest(knn, coordinates(knn.scaling, knn.widths.coordinate, records))
    classes = knn.classes[index].astype(np.uint32)
    winner, votes = vote(classes)
    score = np.minimum(distance[:, 0], (1 << SCORE_BITS - 1) - 1).astype(np.int32)
    details = Neighbours(votes, index, classes, distance).details()
    return Verdicts.of(score, knn.attacks[winner], winner.astype(np.uint8), details)


def nearest(
    knn: IntegerKnn, points: Coordinates, count: int | None = None
) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The index and distance of each point's `count` nearest references: by default, K of them."""
    widths, count = knn.widths, count or knn.neighbours
    most_square = min((1 << widths.square) - 1, ((1 << widths.coordinate) - 1) ** 2 >> knn.shift)
    total = np.uint32 if most_square * knn.dimensions < 1 << 32 else np.uint64
    # A block's coordinates lie together, a dimension after another.
    padded = np.pad(knn.references.astype(np.uint16), [(0, -len(knn.references) % _BLOCK), (0, 0)])
    blocks = np.ascontiguousarray(padded.reshape(-1, _BLOCK, knn.dimensions).transpose(0, 2, 1))
    limits = np.array([most_square, (1 << widths.sum) - 1], total)
    search = partial(_nearest, blocks, len(knn.references), count, knn.shift, limits)
    per_thread = max(SQUARES_PER_THREAD // knn.references.size, 1)
    keys = map_rows(search, np.ascontiguousarray(points, np.uint16), per_thread)
    return (keys & (1 << INDEX_BITS) - 1).astype(np.uint32), (keys >> INDEX_BITS).astype(np.uint32)


@njit(cache=True, nogil=True)
def vote(classes: NDArray[np.uint32]) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The winner of each row of neighbours' classes, and its votes."""
    winner, votes = np.zeros(len(classes), np.uint32), np.zeros(len(classes), np.uint32)
    for row in range(len(classes)):
        for candidate in classes[row]:
            count = 0
            for other in classes[row]:
                count += other == candidate
            if count > votes[row]:
                winner[row], votes[row] = candidate, count
    return winner, votes


@njit(cache=True, nogil=True)
def _nearest(
    blocks: Coordinates, held: int, count: int, shift: int, limits: Integers, points: Coordinates
) -> NDArray[np.int64]:
    """A key is a distance above an index, so that the order of keys is the rule for ties."""
    keys = np.full((len(points), count), np.iinfo(np.int64).max)
    totals = np.empty(_BLOCK, limits.dtype)
    most_square, most_sum = np.uint32(limits[0]), limits[1]
    # The mask tells the compiler that the shift is small, so that the loop vectorises.
    small_shift = np.uint32(shift & MAX_SHIFT)
    for row in range(len(points)):
        best = keys[row]
        for number in range(len(blocks)):
            totals[:] = 0
            for dimension in range(points.shape[1]):
                own, others = points[row, dimension], blocks[number, dimension]
                for i in range(_BLOCK):
                    gap = np.uint32(np.int32(others[i]) - np.int32(own))
                    totals[i] += min(np.uint32(np.uint32(gap * gap) >> small_shift), most_square)
            least = totals[0]
            for i in range(_BLOCK):
                least = min(least, totals[i])
            if np.int64(min(least, most_sum)) >= best[-1] >> INDEX_BITS:
                continue
            for i in range(min(_BLOCK, held - number * _BLOCK)):
                key = np.int64(min(totals[i], most_sum)) << INDEX_BITS | number * _BLOCK + i
                if key < best[-1]:
                    place = count - 1
                    while place and key < best[place - 1]:
                        best[place] = best[place - 1]
                        place -= 1
                    best[place] = key
    return keys
