"""What can be read off a forest model: its sizes, its classes and the columns that it reads."""

from typing import Any

import numpy as np

from yett_models.forest.parameters import Forest, forest_parameters
from yett_models.model import Model


def describe(model: Model) -> dict[str, Any]:
    """The structure as a JSON object. `nodes` are as a capacity counts them."""
    forests = [_forest(model, forest) for forest in forest_parameters(model).forests]
    return {
        "trees": sum(forest["trees"] for forest in forests),
        "nodes": sum(forest["nodes"] for forest in forests),
        "classes": len(model.classes),
        "exemplars": len(model.exemplars or ()),
        "forests": forests,
    }


def _forest(model: Model, forest: Forest) -> dict[str, Any]:
    trees, shape = forest.integer, forest.integer.shape
    depths = shape.depths[~shape.splits]
    known = np.flatnonzero(trees.known)
    favoured = np.bincount(trees.scores[:, known].argmax(axis=1), minlength=len(known))
    splits = np.bincount(trees.column[shape.splits], minlength=len(model.schema))
    return {
        "trees": len(shape.roots),
        "nodes": trees.nodes,
        "leaves": len(depths),
        "mean_depth": float(depths.mean()),
        "greatest_depth": int(depths.max()),
        "unit": float(forest.unit),
        "leaves_by_class": {model.classes[n]: int(favoured[at]) for at, n in enumerate(known)},
        "splits_by_column": {
            model.schema.features[column].name: int(splits[column])
            for column in np.argsort(-splits, kind="stable")
            if splits[column]
        },
    }
