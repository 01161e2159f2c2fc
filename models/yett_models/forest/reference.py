"""The integer reference of the forest engine. The gateware equals it bit for bit.

A verdict's score is the winner's lead over the next known class, or its sum if there is no other.
Its details are the sums, a signed word for each class.
"""

from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import CODE_BITS, MISSING, Codes
from yett_models.deciding import decide
from yett_models.errors import DataError
from yett_models.forest.integer import IntegerForest
from yett_models.forest.shape import Indices
from yett_models.threads import map_rows
from yett_models.verdicts import Verdicts

_WALKS_PER_THREAD = 1 << 16
# A tree takes this many rows in turn, so that both stay in the cache.
_BLOCK = 256


def judge(forest: IntegerForest, attacks: NDArray[np.bool_], records: Codes) -> Verdicts:
    """Classify records, one per row."""
    totals = sums(forest, records)
    winner, lead = decide(totals, np.flatnonzero(forest.known))
    return Verdicts.of(lead, attacks[winner], winner, totals.view(np.uint32))


def sums(forest: IntegerForest, records: Codes) -> NDArray[np.int32]:
    """A row for each record, with a column for each class."""
    if records.ndim != 2 or records.shape[1] <= forest.column.max():
        raise DataError(f"records need at least {forest.column.max() + 1} codes each")
    shape = forest.shape
    tests = forest.missing_right.astype(np.int32) << CODE_BITS | forest.threshold
    nodes = np.column_stack([forest.column, tests, shape.right]).astype(np.int32)
    job = partial(_sums, nodes, shape.roots, forest.scores, forest.base)
    per_thread = max(_WALKS_PER_THREAD // len(shape.roots), 1)
    return map_rows(job, np.ascontiguousarray(records, np.uint16), per_thread)


@njit(cache=True, nogil=True)
def _sums(
    nodes: Indices, roots: Indices, scores: NDArray[np.int16], base: Indices, records: Codes
) -> NDArray[np.int32]:
    totals = np.empty((len(records), len(base)), np.int32)
    totals[:] = base
    rows, at = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    for start in range(0, len(records), _BLOCK):
        block, found = records[start : start + _BLOCK], totals[start : start + _BLOCK]
        for root in roots:
            at[:] = root
            for row in range(len(block)):
                rows[row] = row
            # Rows step down together and without branches, so that their loads overlap.
            walking = len(block) if nodes[root, 0] >= 0 else 0
            while walking:
                still = np.uint32(0)
                for row in rows[:walking]:
                    node = at[row]
                    code, test = block[row, np.uint32(nodes[node, 0])], nodes[node, 1]
                    right = (code > np.uint16(test)) | (code == MISSING) & (test >> CODE_BITS)
                    at[row] = node + 1 + (nodes[node, 2] - node - 1) * right
                    rows[still] = row
                    still = np.uint32(still + (nodes[at[row], 0] >= 0))
                walking = int(still)
            for row in range(len(block)):
                leaf = np.uint32(nodes[at[row], 2])
                for each in range(len(base)):
                    found[row, each] += scores[leaf, each]
    return totals
