"""From coded rows to a forest that fits a number of nodes. Training and learning both end here."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import MAX_SEED
from yett_models.codes import Codes, Floats
from yett_models.errors import DataError
from yett_models.forest.floating import FloatForest
from yett_models.forest.growing import Grown, grow
from yett_models.forest.options import ForestOptions
from yett_models.forest.parameters import Forest
from yett_models.forest.pruning import fitting_price, leaf_shares, pruned
from yett_models.forest.quantise import quantise, threshold_values
from yett_models.schema import Schema
from yett_models.threads import THREADS

_ROWS_FOR_THREADS = 4096
# No tree is expected to end with more than this many times its share of the nodes.
_SLACK = 2


def fit_forest(
    schema: Schema,
    records: Codes,
    target: NDArray[np.integer],
    classes: int,
    options: ForestOptions,
    weight: Floats | None = None,
    *,
    copies: NDArray[np.integer] | None = None,
    progress: Callable[[float], None] | None = None,
) -> Forest:
    """A forest whose sums are the mean of its trees' class probabilities.

    It knows only the classes in `target`. A row has its `weight` however a bootstrap draws it, and
    one that stands for many `copies` is drawn as all of those would be.
    """
    weight = np.ones(len(target)) if weight is None else np.asarray(weight, np.float64)
    _check(schema, records, target, classes, weight)
    present, dense = np.unique(target, return_inverse=True)
    trees = _grow(records, dense.astype(np.int32), weight, copies, options, progress)
    return forest_of(
        schema, trees, np.isin(np.arange(classes), present), options.trees, options.nodes
    )


def forest_of(
    schema: Schema, trees: Grown, known: NDArray[np.bool_], count: int, nodes: int
) -> Forest:
    """Prune `count` trees to a number of nodes. They have a column for each `known` class."""
    price = fitting_price(trees, nodes)
    trees = pruned(trees, price)
    shares = leaf_shares(trees, price)
    scores = np.zeros((len(shares), len(known)))
    scores[:, known] = shares / count
    column, threshold = trees.tests[:, 0], trees.tests[:, 1].astype(np.uint16)
    floating = FloatForest(
        threshold_values(schema, column, threshold), scores, np.zeros(len(known))
    )
    return quantise(column, threshold, trees.tests[:, 2] != 0, floating, known)


def _check(
    schema: Schema, records: Codes, target: NDArray[np.integer], classes: int, weight: Floats
) -> None:
    if not len(target):
        raise DataError("there are no labelled rows to grow a forest on")
    if records.shape != (len(target), len(schema)) or weight.shape != target.shape:
        raise DataError(f"each row needs {len(schema)} codes, a class and a weight")
    if not 0 <= target.min() <= target.max() < classes:
        raise DataError(f"a row's class must be from 0 to {classes - 1}")
    if not 0 < weight.min() <= weight.max() < np.inf:
        raise DataError("each row needs a positive weight")


def _grow(
    records: Codes,
    target: NDArray[np.int32],
    weight: Floats,
    copies: NDArray[np.integer] | None,
    options: ForestOptions,
    progress: Callable[[float], None] | None,
) -> Grown:
    columns, classes = np.ascontiguousarray(records.T, np.uint16), int(target.max()) + 1
    candidates = options.candidates or round(math.sqrt(len(columns)))
    at_random, weight = options.splitting == "random", weight / weight.mean()
    means = 1.0 if copies is None else copies

    def tree(number: int, price: float) -> Grown:
        random, drawn = np.random.default_rng([options.seed, number]), weight
        if not at_random and (draws := random.poisson(means, len(weight))).any():
            drawn = weight * draws / means
        # A split takes places, and can earn no more than the impurity that it removes.
        seed = random.integers(MAX_SEED)
        return grow(columns, target, drawn, classes, candidates, at_random, price, seed)

    # The first tree shows what cannot survive pruning, and the others never grow that.
    first = tree(0, 0.0)
    price = fitting_price(first, _SLACK * options.nodes // options.trees)
    trees = [pruned(first, price)]
    with ThreadPoolExecutor(THREADS) as pool:
        each: Callable[..., Iterable[Grown]] = pool.map if len(target) >= _ROWS_FOR_THREADS else map
        for grown in each(lambda n: pruned(tree(n, price), price), range(1, options.trees)):
            trees.append(grown)
            if progress:
                progress(len(trees) / options.trees)
    return Grown(*map(np.concatenate, zip(*trees, strict=True)))
