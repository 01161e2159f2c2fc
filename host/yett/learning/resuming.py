"""Whether a saved state is this run's, and what a new run takes over from one that is not."""

import logging
from dataclasses import replace
from pathlib import Path

from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.rows import RowStream
from yett.learning.state import Call, State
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
    asked = [replace(query, earlier=True) for query in saved.queries.asked]
    queries = Queries(asked, saved.queries.mirrored)
    answers = {place: query.answer for place, query in enumerate(queries.asked) if query.answer}
    course.call_benign([n for n in saved.course.learner.options.benign if n in answers.values()])
    if answers and not (saved.call.finished and call.given in saved.call.written[-1:]):
        log.info("learning again from %d answers of earlier runs", len(answers))
        course.teach(*queries.lesson(list(answers)), spent=0)
    return queries
