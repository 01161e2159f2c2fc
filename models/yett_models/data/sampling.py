"""Seeded choices of rows that keep each class's share."""

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]


def held_out(target: NDArray[np.integer], share: float, random: np.random.Generator) -> Flags:
    """Flag `share` of each class, to within a row.

    A class of two rows or more has rows on both sides, and a lone row is not flagged.
    """
    counts = np.unique(target, return_counts=True)[1]
    # Rounding the running total keeps the classes' roundings from adding up.
    quota = np.diff(np.floor(counts.cumsum() * share + 0.5), prepend=0)
    quota = np.minimum(np.maximum(quota, 1), counts - 1)
    rank = np.arange(len(target)) - np.repeat(counts.cumsum() - counts, counts)
    flags = np.empty(len(target), np.bool_)
    flags[_shuffled_by_class(target, random)] = rank < np.repeat(quota, counts)
    return flags


def fold_numbers(
    target: NDArray[np.integer], folds: int, random: np.random.Generator
) -> NDArray[np.uint16]:
    """Deal the rows out, so that folds differ by at most one row, in all and in each class."""
    numbers = np.empty(len(target), np.uint16)
    numbers[_shuffled_by_class(target, random)] = np.arange(len(target)) % folds
    return numbers


def _shuffled_by_class(
    target: NDArray[np.integer], random: np.random.Generator
) -> NDArray[np.intp]:
    shuffled = random.permutation(len(target))
    return shuffled[np.argsort(target[shuffled], kind="stable")]
