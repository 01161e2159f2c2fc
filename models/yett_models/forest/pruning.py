"""Pruning trees to a number of nodes, so that the least purity is lost.

Every place in a device's memory has one price. A leaf earns `weight² / total` for each class that
it keeps a score for, which is what that score takes off the squared error. Each subtree then keeps
whatever earns more than it costs, and the price is the lowest at which all trees fit.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.forest.growing import Grown
from yett_models.forest.shape import LEAF, Indices, Shape

_PRICE_OCTAVES = 64
_BISECTIONS = 20


def fitting_price(trees: Grown, nodes: int) -> float:
    """Zero if the trees fit as they are."""
    splits = trees.tests[:, 0] != LEAF
    if splits.sum() + np.count_nonzero(trees.weights[~splits]) <= nodes:
        return 0.0
    shape, earnings = Shape.of(splits), _earnings(trees)
    high = float(earnings.max()) * 2
    low = high / 2**_PRICE_OCTAVES
    for _ in range(_BISECTIONS):
        price = (low * high) ** 0.5
        places = _settle(splits, shape.right, earnings, price)[1]
        low, high = (low, price) if places[shape.roots].sum() <= nodes else (price, high)
    return high


def pruned(trees: Grown, price: float) -> Grown:
    """The subtrees that are worth their places. Leaves keep all their classes' weights."""
    if not price:
        return trees
    shape = Shape.of(trees.tests[:, 0] != LEAF)
    cut = shape.splits & ~_settle(shape.splits, shape.right, _earnings(trees), price)[0]
    size = len(cut) + 1
    opened = np.bincount(np.flatnonzero(cut) + 1, minlength=size)
    kept = np.cumsum(opened - np.bincount(shape.ends[cut], minlength=size))[:-1] == 0
    tests = np.where(cut[:, None], np.array([LEAF, 0, 0], np.int32), trees.tests)
    return Grown(tests[kept], trees.weights[kept])


def leaf_shares(trees: Grown, price: float) -> Floats:
    """Each leaf's shares among the classes that are worth a place in it."""
    leaves = trees.tests[:, 0] == LEAF
    weights = trees.weights[leaves]
    if price:
        kept = _earnings(trees)[leaves] > price
        kept[np.arange(len(kept)), weights.argmax(axis=1)] = True
        weights = weights * kept
    return weights / weights.sum(axis=1, keepdims=True)


def _earnings(trees: Grown) -> Floats:
    return trees.weights**2 / trees.weights.sum(axis=1, keepdims=True)


@njit(cache=True, nogil=True)
def _settle(
    splits: NDArray[np.bool_], right: Indices, earnings: Floats, price: float
) -> tuple[NDArray[np.bool_], NDArray[np.int64]]:
    """For each node at its best, whether it still splits, and the places that it takes."""
    stays, places, profit = splits.copy(), np.empty(len(splits), np.int64), np.empty(len(splits))
    for node in range(len(splits) - 1, -1, -1):
        most, earned, scores = 0.0, 0.0, 0
        for earning in earnings[node]:
            most = max(most, earning)
            if earning > price:
                earned, scores = earned + earning, scores + 1
        places[node] = max(scores, 1)
        profit[node] = max(earned, most) - price * places[node]
        if splits[node]:
            below = profit[node + 1] + profit[right[node]] - price
            stays[node] = below > profit[node]
            if stays[node]:
                profit[node], places[node] = below, 1 + places[node + 1] + places[right[node]]
    return stays, places
