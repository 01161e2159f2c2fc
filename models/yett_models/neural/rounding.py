"""Choosing the units of a layer's inputs, and its whole weights, so that its sums change least."""

import numpy as np

from yett_models.codes import Floats
from yett_models.neural.calibration import BLOCK, Survey
from yett_models.neural.integer import MAX_WEIGHT

_LEAST_DAMPING = 0.01


def balanced_units(weights: Floats, survey: Survey, least: Floats) -> Floats:
    """Units of at least `least`, which repeat down the rows of `weights`.

    A larger unit makes an input coarser, and its weights larger and so finer. Each grows until the
    two errors are equal, or until one of its weights is the largest of its column.
    """
    by_unit = np.abs(weights).reshape(-1, len(least), weights.shape[1])
    greatest = by_unit.max(axis=0)
    steps = (greatest * least[:, np.newaxis]).max(axis=0) / MAX_WEIGHT
    variance = survey.variance.reshape(-1, len(least)).sum(axis=0)
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        most = np.where(greatest > 0, MAX_WEIGHT * steps / greatest, np.inf).min(axis=1)
        even = (variance * (steps @ steps) / np.square(by_unit).sum(axis=(0, 2))) ** (1 / 4)
    # Nothing is known of an input that never moved, so it gets all the range that is free.
    units = np.where(variance > 0, np.fmin(even, most), most)
    return np.where(np.isfinite(units), np.maximum(units, least), least)


def whole_weights(weights: Floats, survey: Survey, units: Floats) -> Floats:
    """Round rows in turn. Those still to come make up for each error, where their inputs move with
    its input (Frantar and others, "GPTQ"). `units` has an entry for each row.

    No weight changes its sign or leaves zero, so a monotonic net stays so.
    """
    whole = np.empty_like(weights)
    for start, covariance in zip(range(0, len(weights), BLOCK), survey.covariances, strict=True):
        rows = slice(start, start + BLOCK)
        in_steps = covariance / np.outer(units[rows], units[rows])
        # With few patches, much of the likeness between inputs is chance.
        damping = _LEAST_DAMPING + len(covariance) / survey.patches
        in_steps += np.diag(damping * in_steps.diagonal().clip(0) + 1)
        whole[rows] = _with_feedback(weights[rows], in_steps)
    return whole


def _with_feedback(weights: Floats, covariance: Floats) -> Floats:
    order = np.argsort(-covariance.diagonal(), kind="stable")
    factor = np.linalg.cholesky(np.linalg.inv(covariance[np.ix_(order, order)]))
    factor /= factor.diagonal()
    whole, errors = np.empty_like(weights), np.empty_like(weights)
    low, high = -MAX_WEIGHT * (weights < 0), MAX_WEIGHT * (weights > 0)
    for turn, row in enumerate(order):
        wanted = weights[row] - factor[turn, :turn] @ errors[:turn]
        whole[row] = np.rint(wanted).clip(low[row], high[row])
        errors[turn] = wanted - whole[row]
    return whole
