"""Choosing a class from a score for each."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Scores = NDArray[np.int32]


@njit(cache=True, nogil=True)
def decide(totals: Scores, known: NDArray[np.intp]) -> tuple[NDArray[np.uint8], Scores]:
    """For each row, the first of the greatest among the `known` columns, and its lead over the
    next, or its score if there is no other."""
    winner, lead = np.empty(len(totals), np.uint8), np.empty(len(totals), np.int32)
    for row in range(len(totals)):
        best = known[0]
        second = totals[row, known[1]] if len(known) > 1 else 0
        for place in range(1, len(known)):
            total = totals[row, known[place]]
            if total > totals[row, best]:
                best, second = known[place], totals[row, best]
            else:
                second = max(second, total)
        winner[row], lead[row] = best, totals[row, best] - second
    return winner, lead
