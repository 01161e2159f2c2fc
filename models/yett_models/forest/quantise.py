"""Between a forest's floats and its integers: thresholds as codes, and scores in fixed point."""

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import POSITIVE_INFINITY, Codes, Floats, expand
from yett_models.forest.floating import FloatForest
from yett_models.forest.integer import MAX_LEAF_SCORE, MAX_SUM, IntegerForest
from yett_models.forest.parameters import Forest
from yett_models.forest.shape import LEAF, Shape
from yett_models.schema import Schema


def threshold_values(schema: Schema, column: NDArray[np.integer], threshold: Codes) -> Floats:
    """The values at which codes pass each threshold."""
    codings = np.array([(f.exponent, f.offset, f.categorical) for f in schema.features])
    exponent, offset, categorical = codings[column].T
    between = threshold + 0.5
    with np.errstate(over="ignore"):
        values = np.ldexp(expand(between), exponent.astype(np.int32)) + offset
    values = np.where(threshold == POSITIVE_INFINITY, np.inf, values)
    return np.where(column == LEAF, 0.0, np.where(categorical, between, values))


def quantise(
    column: NDArray[np.integer],
    threshold: Codes,
    missing_right: NDArray[np.bool_],
    floating: FloatForest,
    known: NDArray[np.bool_],
    limit: float = np.inf,
) -> Forest:
    """Round the scores, as finely as a leaf and a sum allow once they are clipped to `limit`."""
    shape = Shape.of(column != LEAF)
    scores = floating.scores.clip(-limit, limit)
    sizes = np.abs(scores)
    first_leaves = np.concatenate([[0], np.cumsum(~shape.splits)])[shape.roots]
    reach = (np.maximum.reduceat(sizes, first_leaves).sum(axis=0) + np.abs(floating.base)).max()
    # Rounding can add a half for each tree, and for the base.
    room = MAX_SUM - (len(shape.roots) + 1) / 2
    unit = float(max(sizes.max() / MAX_LEAF_SCORE, reach / room)) or 1.0
    # With a power of two for the greatest score, votes and their halves and quarters stay exact.
    if greatest := float(sizes.max()):
        unit = greatest / 2 ** float(np.floor(np.log2(greatest / unit)))
    integer = IntegerForest(
        column.astype(np.int16),
        threshold,
        missing_right,
        np.rint(scores / unit).astype(np.int16),
        np.rint(floating.base / unit).astype(np.int32),
        known,
    )
    return Forest(integer, floating, unit)
