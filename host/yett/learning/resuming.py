"""Whether a saved state is this run's, and what a new run takes over from one that is not."""

import logging
from dataclasses import replace
from pathlib import Path

from yett.class_counts import class_places
from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.rows import RowStream
from yett.learning.state import Call, State
from yett_models.data.labels import benign_classes
from yett_models.errors import YettError

log = logging.getLogger(__name__)


def difference(saved: State, call: Call, stream: RowStream) -> str | None:
    """What sets the saved run apart. If nothing does, the stream is now where that run stopped."""
    old = saved.call
    if call.given not in (old.origin, old.given, *old.written):
        return "another model"
    for name, value in call.settings.items():
        if (before := old.settings.get(name)) != value:
            return f"other options ({name} was {before!r}, and is now {value!r})"
    if old.head != call.head or stream.skip(saved.course.totals.records) != old.digest:
        return "other data"
    return None


def refusal(saved: State, path: Path, difference: str) -> YettError:
    return YettError(
        f"{path} holds a run on {difference} that stopped after "
        f"{saved.course.totals.records:,} records; repeat its command to finish it, or give "
        "--restart to begin this one instead, which keeps an analyst's answers"
    )


def inherit(saved: State | None, call: Call, course: Course) -> Queries:
    """The last run's queries can still be answered, and no answer has to be given twice."""
    if saved is None or saved.course.model.schema.hash != course.model.schema.hash:
        return Queries()
    asked = [replace(query, earlier=True, counted=False) for query in saved.queries.asked]
    declared = saved.queries.declared
    # Answers have no say in the kind of another model's class, or of one that --benign names.
    fixed = set() if call.given in saved.call.written else set(class_places(declared, course.model))
    if named := call.settings["benign"]:
        fixed.update(benign_classes(declared, named))
    declared = {name: kind for name, kind in declared.items() if name not in fixed}
    queries = Queries(asked, saved.queries.mirrored, declared=declared)
    course.declare(declared)
    answers = {place: query.answer for place, query in enumerate(queries.asked) if query.answer}
    if answers and not (saved.call.finished and call.given in saved.call.written[-1:]):
        log.info("learning again from %d answers of earlier runs", len(answers))
        course.teach(*queries.lesson(list(answers)))
    return queries
