"""Sharing the rows of a job among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numba import config
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

# The cores that this process may use, unless NUMBA_NUM_THREADS says otherwise.
THREADS: int = config.NUMBA_NUM_THREADS


def map_rows(
    job: Callable[[NDArray[Any]], NDArray[Any]], rows: NDArray[Any], least_per_thread: int
) -> NDArray[Any]:
    """`job(rows)`, for a job that treats each row alone and gives up the interpreter's lock."""
    # Numba's own thread pools abort the process after a fork, or when two threads use them.
    threads = min(THREADS, len(rows) // least_per_thread)
    if threads <= 1:
        return job(rows)
    with ThreadPoolExecutor(threads) as pool:
        return np.concatenate(list(pool.map(job, np.array_split(rows, threads))))


def one_blas_thread() -> threadpool_limits:
    """For many small matrix products. BLAS's threads gain nothing on them, and while they wait for
    one that another program has displaced, the work takes tens of times as long."""
    return threadpool_limits(1, "blas")
