"""Grouping rows: equal ones, and those of a class."""

from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Rows = NDArray[np.intp]


class Copies(NamedTuple):
    """`group` numbers each row so that equal rows agree. Each group has its `first` row, and a
    `size` in rows."""

    group: Rows
    first: Rows
    size: Rows

    @classmethod
    def of(cls, *parts: NDArray[Any]) -> Self:
        """The parts lie side by side, and hold numbers of at most 16 bits."""
        rows = np.ascontiguousarray(np.column_stack([p.astype(np.uint16) for p in parts]))
        # Arrow hashes, where NumPy would sort.
        items = pa.Array.from_buffers(
            pa.binary(rows[0].nbytes), len(rows), [None, pa.py_buffer(rows)]
        )
        group = np.from_dlpack(items.dictionary_encode().indices).astype(np.intp)
        _, first, count = np.unique(group, return_index=True, return_counts=True)
        return cls(group, first, count)


def ranks_within(groups: NDArray[np.integer]) -> Rows:
    """For each entry, how many of its group come before it."""
    order = np.argsort(groups, kind="stable")
    ranks = np.empty(len(groups), np.intp)
    ranks[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return ranks


def entropy(groups: NDArray[np.integer], weights: NDArray[np.float64] | None = None) -> float:
    totals = np.bincount(groups, weights)
    shares = totals[totals > 0] / totals.sum()
    return float(-shares @ np.log(shares))
