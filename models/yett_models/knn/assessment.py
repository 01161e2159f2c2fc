"""How well a trial fit does on rows held back from it, and what prototypes and integers cost."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.dataset import Dataset
from yett_models.knn.integer import MAX_REFERENCES
from yett_models.knn.parameters import KnnParameters
from yett_models.knn.reference import coordinates, nearest, vote
from yett_models.knn.rows import Copies, ranks_within
from yett_models.thresholds import detection_figures

# Each is compared with every training row, so a limit keeps the time linear.
MAX_HELD_ROWS = 10_000


def held_back(dataset: Dataset, share: float, seed: int) -> NDArray[np.bool_]:
    """That share of each class, and never its last row."""
    share = min(share, MAX_HELD_ROWS / len(dataset))
    order = np.random.default_rng(seed).permutation(len(dataset))
    target, counts = dataset.target[order], np.bincount(dataset.target)
    held = np.empty(len(dataset), np.bool_)
    held[order] = ranks_within(target) < np.minimum(np.rint(counts * share), counts - 1)[target]
    return held


def assess(parameters: KnnParameters, fitted: Dataset, held: Dataset) -> dict[str, Any]:
    """The entries of the provenance that give measured figures."""
    called = parameters.judge(held.records).class_index
    floating = parameters.float_classes(held.schema, held.values)
    figures = class_figures(called, held)
    result = {
        "validation": {"rows": len(held), **figures},
        "quantisation": {
            "agreement": float(np.mean(called == floating)),
            "float_accuracy": float(np.mean(floating == held.target)),
            "integer_accuracy": figures["class_accuracy"],
        },
    }
    if len(parameters.rows) < len(fitted):
        result["all_rows"] = class_figures(classes_by_all_rows(parameters, fitted, held), held)
    return result


def class_figures(called: NDArray[np.integer], truth: Dataset) -> dict[str, float]:
    """`balanced_accuracy` is the mean over the classes. Given benign and attack rows, `accuracy`,
    `recall` and `false_positive_rate` are about telling those apart."""
    right, counts = called == truth.target, np.bincount(truth.target)
    recalls = np.bincount(truth.target, right)[counts > 0] / counts[counts > 0]
    figures = {"class_accuracy": float(right.mean()), "balanced_accuracy": float(recalls.mean())}
    if 0 < truth.attack.sum() < len(truth):
        figures |= detection_figures(~np.isin(truth.classes, truth.benign)[called], truth.attack)
    return figures


def classes_by_all_rows(
    parameters: KnnParameters, fitted: Dataset, asked: Dataset
) -> NDArray[np.uint32]:
    """What the integer model would answer if it held every row of `fitted`."""
    knn = parameters.integer
    points, queries = (
        coordinates(knn.scaling, knn.widths.coordinate, each.records) for each in (fitted, asked)
    )
    # Only the first K copies of a point can ever be neighbours.
    useful = np.flatnonzero(ranks_within(Copies.of(points).group) < knn.neighbours)
    distinct = Copies.of(queries)
    rows, distances = [], []
    for part in np.array_split(useful, -(-len(useful) // MAX_REFERENCES)):
        holding = replace(knn, references=points[part], classes=fitted.target[part].astype("u1"))
        index, distance = nearest(holding, queries[distinct.first])
        rows.append(part[index])
        distances.append(distance)
    best = np.argsort(np.hstack(distances), axis=1, kind="stable")[:, : knn.neighbours]
    classes = fitted.target[np.take_along_axis(np.hstack(rows), best, axis=1)]
    return vote(classes.astype(np.uint32))[0][distinct.group]
