"""What can be read off a kNN model: its sizes, its classes and its dimensions."""

from typing import Any

import numpy as np

from yett_models.knn.parameters import knn_parameters
from yett_models.model import Model


def describe(model: Model) -> dict[str, Any]:
    """The structure as a JSON object. `farthest` is the distance at which the sum saturates, and a
    dimension's `steps` are those of its coordinate that the references span."""
    parameters = knn_parameters(model)
    knn = parameters.integer
    counts = np.bincount(knn.classes, minlength=len(model.classes)).tolist()
    steps = np.ptp(knn.references, axis=0).tolist()
    return {
        "neighbours": int(knn.neighbours),
        "references": len(knn.references),
        "widths": list(map(int, knn.widths)),
        "shift": int(knn.shift),
        "unit": float(parameters.unit),
        "farthest": float(parameters.margin(np.array((1 << knn.widths.sum) - 1))),
        "references_by_class": dict(zip(model.classes, counts, strict=True)),
        "dimensions": [
            axis.describe(model.schema.features[axis.column]) | {"steps": spanned}
            for axis, spanned in zip(parameters.space.axes, steps, strict=True)
        ],
    }


def list_references(model: Model) -> list[dict[str, Any]]:
    """Each reference's index, its class, and its training row, counted from 1."""
    parameters = knn_parameters(model)
    pairs = zip(parameters.integer.classes.tolist(), parameters.rows.tolist(), strict=True)
    return [
        {"reference": index, "class": model.classes[number], "row": row + 1}
        for index, (number, row) in enumerate(pairs)
    ]
