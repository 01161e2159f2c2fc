"""Taking back answers that have been learnt."""

from dataclasses import replace

import numpy as np

from yett.learning.kinds import with_kinds
from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.remembering import is_learnt
from yett_models.data.spelling import category_key
from yett_models.exemplars import Exemplars
from yett_models.learning.learner import Learner
from yett_models.learning.options import LearnOptions
from yett_models.learning.retraining import retrain
from yett_models.model import Model

_Row = tuple[bytes, str]


def take_back(course: Course, queries: Queries, wrong: dict[int, str]) -> list[int]:
    """Start the learner again from the run's first model, cleared of the classes that the queries
    in `wrong` had. Returns the answered queries that it does not know, and must be taught."""
    records, options = queries.mirrored.records, course.learner.options

    def row(place: int, name: str) -> _Row:
        return records[place].tobytes(), category_key(name)

    first = _without(course.first, {row(*each) for each in wrong.items()}, options)
    course.first = with_kinds(first, queries.declared)
    course.learner, course.classes = Learner.start(course.first, options), list(first.classes)
    known = set(_rows(first))
    return [
        place
        for place, query in enumerate(queries.asked)
        if query.answer and row(place, query.answer) not in known
    ]


def _rows(model: Model) -> list[_Row]:
    assert model.exemplars
    keys = list(map(category_key, model.classes))
    rows = zip(model.exemplars.records.astype(np.uint16), model.exemplars.target, strict=True)
    return [(record.tobytes(), keys[place]) for record, place in rows]


def _without(model: Model, wrong: set[_Row], options: LearnOptions) -> Model:
    """A run's first model may have the answers of earlier runs among its exemplars."""
    assert model.exemplars
    records, target, weight = vars(model.exemplars).values()
    kept = np.array([row not in wrong for row in _rows(model)])
    if kept.all() or not kept.any():
        return model
    emptied = np.setdiff1d(target, target[kept])
    if not is_learnt(model):  # no answer shaped its forest, or gave it a class
        kept |= np.isin(target, emptied)
        return replace(model, exemplars=Exemplars(records[kept], target[kept], weight[kept]))
    left = np.setdiff1d(np.arange(len(model.classes)), emptied)
    target = np.searchsorted(left, target[kept]).astype(np.int32)
    classes = tuple(model.classes[place] for place in left)
    return retrain(model, Exemplars(records[kept], target, weight[kept]), classes, options)
