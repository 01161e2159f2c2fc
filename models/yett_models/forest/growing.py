"""Growing one tree on 16-bit codes, by Gini impurity.

Codes sort in two passes of a radix sort, and a call costs microseconds. scikit-learn's trees would
need a float copy of the rows, and a millisecond each before they start.
"""

from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import MISSING, POSITIVE_INFINITY, Codes, Floats
from yett_models.forest.shape import LEAF, Indices

_FEW_ROWS = 48
_CODE_SHIFT = 32
_ROW_MASK = (1 << _CODE_SHIFT) - 1
_NO_SPLIT = (-1.0, 0, False)

# A row's code above its number.
Keys = NDArray[np.int64]
# How pure the two sides are, the threshold, and whether a missing code goes right.
Split = tuple[float, int, bool]


class Grown(NamedTuple):
    """Trees in pre-order. For each node, `tests` has the column, the threshold and whether a
    missing code goes right, and `weights` the weight of each class."""

    tests: Indices
    weights: Floats


@njit(cache=True, nogil=True)
def grow(
    columns: Codes,
    target: Indices,
    weight: Floats,
    classes: int,
    candidates: int,
    at_random: bool,
    least_impurity: float,
    seed: int,
) -> Grown:
    """`columns` has a row for each column. A node stays a leaf unless its impurity, in units of
    weight, is above `least_impurity`."""
    np.random.seed(seed)
    rows = np.flatnonzero(weight)
    keys, spare = np.empty(len(rows), np.int64), np.empty(len(rows), np.int64)
    tests, weights = np.empty((64, 3), np.int32), np.empty((64, classes))
    order, left = np.arange(len(columns)), np.empty(classes)
    count, waiting = 0, [(0, len(rows))]
    while waiting:
        start, end = waiting.pop()
        if count == len(tests):
            tests, weights = np.vstack((tests, tests)), np.vstack((weights, weights))
        own, totals = rows[start:end], weights[count]
        totals[:] = 0
        for row in own:
            totals[target[row]] += weight[row]
        mixed = np.count_nonzero(totals) > 1
        mixed = mixed and totals.sum() - _squares(totals) / totals.sum() > least_impurity
        best, column, tried = _NO_SPLIT, LEAF, 0
        for place in range(len(order) if mixed else 0):
            other = np.random.randint(place, len(order))
            order[place], order[other] = order[other], order[place]
            codes, held = columns[order[place]], keys[: len(own)]
            if not _gather(codes, own, held):
                continue
            held = _parted_at_random(held, spare) if at_random else _sorted(held, spare)
            split = _best_split(held, target, weight, totals, left)
            if split[0] > best[0]:
                best, column = split, order[place]
            tried += 1
            if tried == candidates:
                break
        tests[count, 0], tests[count, 1], tests[count, 2] = column, best[1], best[2]
        count += 1
        if column != LEAF:
            middle = start + _partition(columns[column], own, best[1], best[2], spare)
            waiting.append((middle, end))
            waiting.append((start, middle))
    return Grown(tests[:count].copy(), weights[:count].copy())


@njit(cache=True, nogil=True)
def _squares(totals: Floats) -> float:
    squares = 0.0
    for total in totals:
        squares += total * total
    return squares


@njit(cache=True, nogil=True)
def _gather(codes: Codes, rows: Keys, keys: Keys) -> bool:
    """Fill `keys`, and say whether the codes differ."""
    first, differences = codes[rows[0]], 0
    for place, row in enumerate(rows):
        keys[place] = np.int64(codes[row]) << _CODE_SHIFT | row
        differences |= codes[row] ^ first
    return differences != 0


@njit(cache=True, nogil=True)
def _parted_at_random(keys: Keys, spare: Keys) -> Keys:
    """As `_sorted`, with each code moved to its side of a random threshold, so that no other
    threshold can be chosen."""
    low, high, gaps = POSITIVE_INFINITY, MISSING, 0
    for key in keys:
        code = key >> _CODE_SHIFT
        low, high = min(low, POSITIVE_INFINITY if code == MISSING else code), max(high, code)
        gaps += code == MISSING
    threshold = np.random.randint(low, high) if low < high else high
    gap, left, right = 0, gaps, len(keys) - 1
    for key in keys:
        if key >> _CODE_SHIFT == MISSING:
            spare[gap] = key
            gap += 1
        else:
            above = key >> _CODE_SHIFT > threshold
            spare[right if above else left] = threshold + above << _CODE_SHIFT | key & _ROW_MASK
            left, right = left + (not above), right - above
    return spare[: len(keys)]


@njit(cache=True, nogil=True)
def _sorted(keys: Keys, spare: Keys) -> Keys:
    if len(keys) <= _FEW_ROWS:
        for end in range(1, len(keys)):
            key, place = keys[end], end
            while place and keys[place - 1] > key:
                keys[place] = keys[place - 1]
                place -= 1
            keys[place] = key
        return keys
    spare = spare[: len(keys)]
    for shift in (_CODE_SHIFT, _CODE_SHIFT + 8):
        starts = np.zeros(257, np.uint32)
        for key in keys:
            starts[(key >> shift & 255) + 1] += 1
        for digit in range(256):
            starts[digit + 1] += starts[digit]
        for key in keys:
            spare[starts[key >> shift & 255]] = key
            starts[key >> shift & 255] += 1
        keys, spare = spare, keys
    return keys


@njit(cache=True, nogil=True, error_model="numpy")
def _best_split(keys: Keys, target: Indices, weight: Floats, totals: Floats, left: Floats) -> Split:
    """A threshold lies midway between two codes. With no missing code to learn from, one would
    follow the heavier side."""
    gaps = np.searchsorted(keys, MISSING + 1 << _CODE_SHIFT)
    best = _NO_SPLIT
    for gaps_right in range(2 if gaps else 1):
        left[:] = 0
        on_left, on_right, left_squares, right_squares = 0.0, totals.sum(), 0.0, _squares(totals)
        for place in range(gaps * gaps_right, len(keys) - 1 + gaps_right):
            row, code = keys[place] & _ROW_MASK, keys[place] >> _CODE_SHIFT
            moved, before = weight[row], left[target[row]]
            left[target[row]] = before + moved
            left_squares += moved * (2 * before + moved)
            right_squares -= moved * (2 * (totals[target[row]] - before) - moved)
            on_left, on_right = on_left + moved, on_right - moved
            last = place + 1 == len(keys)
            above = POSITIVE_INFINITY if last else keys[place + 1] >> _CODE_SHIFT
            if last or MISSING != code != above:
                purity = left_squares / on_left + (right_squares / on_right if on_right > 0 else 0)
                if purity > best[0]:
                    right = gaps_right == 1 if gaps else on_right > on_left
                    best = (purity, above if last else (code + above) // 2, right)
    return best


@njit(cache=True, nogil=True)
def _partition(codes: Codes, rows: Keys, threshold: int, missing_right: bool, spare: Keys) -> int:
    """Put the rows that go left first, and count them. Both sides stay in order, for the cache."""
    lefts = rights = 0
    for row in rows:
        right = missing_right if codes[row] == MISSING else codes[row] > threshold
        rows[lefts] = spare[rights] = row
        lefts, rights = lefts + (not right), rights + right
    rows[lefts:] = spare[:rights]
    return lefts
