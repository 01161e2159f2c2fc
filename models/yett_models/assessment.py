"""How well a trial fit does on rows held back from it, and what its integers cost."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.data.sampling import Flags, held_out
from yett_models.dataset import Dataset
from yett_models.model import Parameters
from yett_models.thresholds import detection_figures

# A kNN trial compares each with every training row, so a limit keeps the time linear.
MAX_HELD_ROWS = 10_000


def held_back(dataset: Dataset, share: float, seed: int) -> Flags:
    """That share of each class. A tiny table has no rows to spare."""
    rows = min(share * len(dataset), MAX_HELD_ROWS)
    if rows < 1:
        return np.zeros(len(dataset), np.bool_)
    return held_out(dataset.target, rows / len(dataset), np.random.default_rng(seed))


def assess(parameters: Parameters, held: Dataset) -> dict[str, Any]:
    """The entries of the provenance that give measured figures."""
    called = parameters.judge(held.records).class_index
    floating = parameters.float_classes(held.schema, held.values)
    figures = class_figures(called, held)
    return {
        "validation": {"rows": len(held), **figures},
        "quantisation": {
            "agreement": float(np.mean(called == floating)),
            "float_accuracy": float(np.mean(floating == held.target)),
            "integer_accuracy": figures["class_accuracy"],
        },
    }


def class_figures(called: NDArray[np.integer], truth: Dataset) -> dict[str, float]:
    """`balanced_accuracy` is the mean over the classes. Given benign and attack rows, `accuracy`,
    `recall` and `false_positive_rate` are about telling those apart."""
    right, counts = called == truth.target, np.bincount(truth.target)
    recalls = np.bincount(truth.target, right)[counts > 0] / counts[counts > 0]
    figures = {"class_accuracy": float(right.mean()), "balanced_accuracy": float(recalls.mean())}
    if 0 < truth.attack.sum() < len(truth):
        figures |= detection_figures(~np.isin(truth.classes, truth.benign)[called], truth.attack)
    return figures
