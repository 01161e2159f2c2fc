"""Recording in a model what it was trained on."""

from dataclasses import replace
from pathlib import Path

from yett_models.dataset import Dataset
from yett_models.model import Model


def with_data(model: Model, dataset: Dataset) -> Model:
    """Model files get shared, so sources are named without their folders."""
    data = {
        "sources": [Path(source).name for source in dataset.sources],
        "classes": list(dataset.classes),
        "left_out": dataset.left_out,
    }
    return replace(model, provenance=model.provenance | {"data": data})
