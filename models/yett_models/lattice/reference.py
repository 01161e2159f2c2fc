"""The integer reference of the lattice engine. The gateware equals it bit for bit.

Simplex: with the fractions sorted, largest first, and `t` the vertices along that path,
a lattice gives `t[0] + (sum(r[k] * (t[k+1] - t[k])) >> FRACTION_BITS)`.

Hypercube: from the last axis to the first, each pair of vertices `a, b` becomes
`a + (r * (b - a) >> FRACTION_BITS)`.

Both round down, so a monotonic lattice stays monotonic.
"""

from functools import partial

import numpy as np
from numba import njit

from yett_models.codes import MISSING, Codes
from yett_models.errors import DataError
from yett_models.lattice.integer import FRACTION_BITS, MAX_RANK, MAX_SHIFT, IntegerLattice, Integers
from yett_models.threads import map_rows
from yett_models.verdicts import Verdicts

# Each step runs over a block of records, so that it vectorises and stays in the cache.
_BLOCK = 512
_RECORDS_PER_THREAD = 8192


def judge(lattice: IntegerLattice, records: Codes) -> Verdicts:
    """Score records, one per row."""
    if records.ndim != 2 or records.shape[1] <= lattice.column.max():
        raise DataError(f"records need at least {lattice.column.max() + 1} codes each")
    fields = np.stack([lattice.column, lattice.shift, lattice.base, lattice.last], axis=-1)
    score = partial(
        _scores,
        fields.astype(np.int32),
        np.ascontiguousarray(lattice.table, np.uint16),
        lattice.vertices.astype(np.int32),
        lattice.interpolation == "simplex",
    )
    scores = map_rows(score, np.ascontiguousarray(records, np.uint16), _RECORDS_PER_THREAD)
    return Verdicts.of(scores, scores >= lattice.threshold)


@njit(cache=True, nogil=True)
def _scores(
    fields: Integers, table: Codes, vertices: Integers, simplex: bool, records: Codes
) -> Integers:
    lattices, rank = fields.shape[:2]
    scores = np.zeros(len(records), np.int32)
    for start in range(0, len(records), _BLOCK):
        rows = slice(start, start + _BLOCK)
        columns = _transpose(records[rows])
        fractions = np.empty((rank, columns.shape[1]), np.uint16)
        work = np.empty((1 << rank, columns.shape[1]), np.int32)
        for lattice in range(lattices):
            for axis in range(rank):
                field = fields[lattice, axis]
                _calibrate(columns[field[0]], field, table[lattice, axis], fractions[axis])
            if simplex:
                _add_simplex(fractions, vertices[lattice], work, scores[rows])
            else:
                _add_hypercube(fractions, vertices[lattice], work, scores[rows])
    return scores


@njit(cache=True)
def _transpose(records: Codes) -> Codes:
    columns = np.empty(records.shape[::-1], np.uint16)
    for column in range(records.shape[1]):
        for row in range(records.shape[0]):
            columns[column, row] = records[row, column]
    return columns


@njit(cache=True)
def _calibrate(codes: Codes, field: Integers, table: Codes, fractions: Codes) -> None:
    # The mask tells the compiler that the shift is small, so that the loop vectorises.
    shift, base, last = field[1] & MAX_SHIFT, field[2], field[3]
    for i in range(len(codes)):
        step = min(max(np.int32((codes[i] >> shift) - base), np.int32(1)), last)
        fractions[i] = 0 if codes[i] == MISSING else step
    for i in range(len(codes)):
        fractions[i] = table[fractions[i]]


@njit(cache=True)
def _add_simplex(keys: Codes, vertices: Integers, work: Integers, scores: Integers) -> None:
    rank, count = keys.shape
    # A key holds the fraction above its axis's bit, so sorting the keys also orders the path.
    for axis in range(rank):
        key, bit = keys[axis], 1 << (rank - 1 - axis)
        for i in range(count):
            key[i] = key[i] << MAX_RANK | bit
    for end in range(1, rank):
        for upper in range(end, 0, -1):
            first, second = keys[upper - 1], keys[upper]
            for i in range(count):
                first[i], second[i] = max(first[i], second[i]), min(first[i], second[i])
    corner, previous, following, total = work[0], work[1], work[2], work[3]
    corner[:] = 0
    previous[:] = vertices[0]
    total[:] = 0
    for step in range(rank):
        key = keys[step]
        if step == rank - 1:
            following[:] = vertices[-1]
        else:
            for i in range(count):
                corner[i] |= key[i] & ((1 << MAX_RANK) - 1)
            for i in range(count):
                following[i] = vertices[np.uint32(corner[i])]
        for i in range(count):
            total[i] += (key[i] >> MAX_RANK) * (following[i] - previous[i])
        previous, following = following, previous
    origin = vertices[0]
    for i in range(count):
        scores[i] += origin + (total[i] >> FRACTION_BITS)


@njit(cache=True)
def _add_hypercube(fractions: Codes, vertices: Integers, work: Integers, scores: Integers) -> None:
    rank, count = fractions.shape
    for corner in range(1 << rank):
        work[corner] = vertices[corner]
    for level in range(rank):
        fraction = fractions[rank - 1 - level]
        for corner in range(0, 1 << rank, 2 << level):
            low, high = work[corner], work[corner + (1 << level)]
            for i in range(count):
                low[i] += np.int32(fraction[i] * (high[i] - low[i])) >> FRACTION_BITS
    result = work[0]
    for i in range(count):
        scores[i] += result[i]
