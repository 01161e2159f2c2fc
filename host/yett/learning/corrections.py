"""Taking back answers that have been learnt."""

from dataclasses import replace

import numpy as np

from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett_models.data.spelling import category_key
from yett_models.exemplars import Exemplars
from yett_models.learning.learner import Learner


def take_back(course: Course, queries: Queries, wrong: dict[int, str]) -> list[int]:
    """Start the learner afresh from the live model's exemplars, less the queries in `wrong` that
    have those classes. Returns the answered queries that it does not know, and must be taught."""
    model, records = course.model, queries.mirrored.records
    assert model.exemplars
    keys = list(map(category_key, model.classes))
    rows, target, weight = vars(model.exemplars).values()
    held = [(row.tobytes(), keys[place]) for row, place in zip(rows, target, strict=True)]
    mistaken = {(records[place].tobytes(), category_key(name)) for place, name in wrong.items()}
    kept = np.array([each not in mistaken for each in held])
    if kept.any():
        model = replace(model, exemplars=Exemplars(rows[kept], target[kept], weight[kept]))
    course.learner = Learner.start(model, course.learner.options)
    known = set(held) - mistaken
    return [
        place
        for place, query in enumerate(queries.asked)
        if query.answer
        if place in wrong or (records[place].tobytes(), category_key(query.answer)) not in known
    ]
