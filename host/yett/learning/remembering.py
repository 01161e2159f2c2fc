"""The exemplars that keep a model from forgetting its classes."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from yett.class_counts import class_places
from yett.outputs import FilePath
from yett_models.data import read_dataset
from yett_models.data.spelling import quote
from yett_models.errors import DataError, ModelError
from yett_models.exemplars import Exemplars
from yett_models.forest.parameters import ForestParameters
from yett_models.learning.options import LearnOptions
from yett_models.model import Model

log = logging.getLogger(__name__)


def is_learnt(model: Model) -> bool:
    """Whether its forest was grown from exemplars and a stream's labels."""
    return model.provenance.get("method") == "learnt"


def remember(
    model: Model, data: Sequence[FilePath], label: str | None, options: LearnOptions
) -> Model:
    """The model with these rows added to its exemplars."""
    dataset = read_dataset(data, schema=model.schema, label=label or model.label)
    places = class_places(dataset.classes, model)
    for name in dataset.classes:
        if name not in places:
            raise DataError(
                f"the rows to remember have the class {quote(name)}, which the model lacks; "
                "give rows like those that it was trained on"
            )
    target = np.array([places[name] for name in dataset.classes], np.int32)[dataset.target]
    rows = Exemplars(dataset.records, target, np.ones(len(target)))
    rows = rows.thinned(options.buffer, options.seed)
    if old := model.exemplars:
        # A command that is run each day gives the same rows each day.
        held = set(zip(map(bytes, old.records), old.target, strict=True))
        new = [row not in held for row in zip(map(bytes, rows.records), rows.target, strict=True)]
        parts = zip(vars(old).values(), vars(rows).values(), strict=True)
        rows = Exemplars(*(np.concatenate([own, added[new]]) for own, added in parts))
    return replace(model, exemplars=rows)


def check_remembered(model: Model) -> None:
    """A retrained forest knows only the classes that have rows. A learnt model may have lost some
    to the learner's doubts, and there is no table to take others from, so it may go on."""
    assert model.exemplars
    assert isinstance(model.parameters, ForestParameters)
    known = np.flatnonzero(model.parameters.forest.integer.known)
    if not len(lost := np.setdiff1d(known, model.exemplars.target)):
        return
    names = ", ".join(quote(model.classes[place]) for place in lost)
    problem = (
        f"the model remembers no row of {names}, and would forget what it knows of "
        f"{'them' if len(lost) > 1 else 'it'}; give labelled rows with --remember DATA"
    )
    if not is_learnt(model):
        raise ModelError(problem)
    log.warning("%s", problem)
