"""Exemplars for a model that has none, such as an imported one."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yett.class_counts import class_places
from yett.outputs import FilePath
from yett_models.data import read_dataset
from yett_models.data.spelling import quote
from yett_models.errors import DataError
from yett_models.exemplars import Exemplars
from yett_models.learning.options import LearnOptions
from yett_models.model import Model

log = logging.getLogger(__name__)


def remember(
    model: Model, data: Sequence[FilePath], label: str | None, options: LearnOptions
) -> Model:
    if model.exemplars:
        log.warning("the model already remembers rows, so --remember is not used")
        return model
    dataset = read_dataset(data, schema=model.schema, label=label or model.label)
    places = class_places(dataset.classes, model)
    for name in dataset.classes:
        if name not in places:
            raise DataError(
                f"the rows to remember have the class {quote(name)}, which the model lacks; "
                "give rows like those that it was trained on"
            )
    for place, name in enumerate(model.classes):
        if place not in places.values():
            log.warning("no row to remember has the class %s, so it may be forgotten", quote(name))
    target = np.array([places[name] for name in dataset.classes], np.int32)[dataset.target]
    exemplars = Exemplars(dataset.records, target, np.ones(len(target)))
    return replace(model, exemplars=exemplars.thinned(options.buffer, options.seed))
