"""The nearest references in floats, by the integer reference's rule for ties."""

from functools import partial

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.knn.reference import SQUARES_PER_THREAD
from yett_models.threads import map_rows


def float_nearest(references: Floats, points: Floats, count: int) -> NDArray[np.intp]:
    """The indices of each point's `count` nearest references, nearest first."""
    search = partial(_nearest, np.ascontiguousarray(references.T), count)
    per_thread = max(SQUARES_PER_THREAD // references.size, 1)
    return map_rows(search, np.ascontiguousarray(points), per_thread)


# scikit-learn expands the square, which loses exact ties, and it orders ties as they fall.
@njit(cache=True, nogil=True)
def _nearest(by_dimension: Floats, count: int, points: Floats) -> NDArray[np.intp]:
    found = np.empty((len(points), count), np.intp)
    totals = np.empty(by_dimension.shape[1])
    for row in range(len(points)):
        totals[:] = 0
        for dimension in range(len(by_dimension)):
            own, others = points[row, dimension], by_dimension[dimension]
            for i in range(len(totals)):
                totals[i] += (others[i] - own) ** 2
        best = found[row]
        for i in range(len(totals)):
            if i < count or totals[i] < totals[best[-1]]:
                place = min(i, count - 1)
                while place and totals[i] < totals[best[place - 1]]:
                    best[place] = best[place - 1]
                    place -= 1
                best[place] = i
    return found
