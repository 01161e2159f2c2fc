"""Labels from an analyst: queries go out to a file, and answers come back from it at any time."""

import logging

from yett.learning.answers import Answers, interpret
from yett.learning.corrections import take_back
from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.query_cells import header, query_cells
from yett.learning.query_file import QueryFile
from yett.outputs import FilePath
from yett_models.data.columns import Words
from yett_models.errors import DataError
from yett_models.schema import Schema

log = logging.getLogger(__name__)

_PROBLEMS_SHOWN = 5


def open_queries(path: FilePath, schema: Schema) -> QueryFile:
    """For a new run, which must not add lines to some other table."""
    file = QueryFile(path, header(schema))
    try:
        file.read()
        if not file.shares_features:
            raise DataError(f"{path} holds queries on another model's features")
    except DataError as error:
        raise DataError(f"{error}; mend it, or name another file with --queries") from error
    return file


class Analyst:
    """`problems` are those that the file has now. None of them stops a run."""

    def __init__(self, file: QueryFile, queries: Queries, course: Course, classes: int) -> None:
        self.problems: list[str] = []
        self._file, self._queries, self._course, self._most_classes = file, queries, course, classes
        self._unreadable: list[str] = []
        self._understood: tuple[int, bool] | None = None

    def collect(self, *, ended: bool) -> bool:
        """Teach any new answers, and tell whether there were some. Until the stream has `ended`, a
        line that fits no query may be about a row that is still to come."""
        asked = self._queries.asked
        try:
            if self._file.read():
                self._unreadable, self._understood = [], None
        except DataError as error:
            self._unreadable = [f"{error}; until that is mended, the file is left alone"]
            self._report(self._unreadable)
        if self._unreadable or self._understood == (len(asked), ended):
            return False
        self._understood = len(asked), ended
        answers = interpret(self._file.lines, asked, self._course.classes, self._most_classes)
        problems = answers.problems + answers.strays * ended
        self._report([f"{self._file.path}, {problem}" for problem in problems])
        return self._take(answers)

    def post(self) -> None:
        """Add the pending queries that the file lacks: new ones, and those that a save dropped."""
        asked, present = self._queries.asked, self._file.asked
        places = [
            place
            for place in sorted(self._queries.pending)
            if asked[place].name not in present and str(asked[place].row) not in present
        ]
        records, schema = self._queries.mirrored.records[places], self._course.model.schema
        rows = query_cells([asked[n] for n in places], records, schema) if places else []
        try:
            self._file.append(rows)
        except OSError as error:
            self._report([f"cannot add to {self._file.path} for now: {error.strerror}"])

    def _take(self, answers: Answers) -> bool:
        asked, course = self._queries.asked, self._course
        fresh = {n: name for n, name in answers.given.items() if asked[n].answer != name}
        course.call_benign(answers.benign)
        wrong = {place: old for place in fresh if (old := asked[place].answer)}
        first = [n for n in fresh if fresh[n] and n not in wrong and not asked[n].earlier]
        for place, name in fresh.items():
            self._queries.answer(place, name)
        places = [place for place in fresh if fresh[place]]
        if wrong:
            places = take_back(course, self._queries, wrong)
            log.info("learning takes back %d changed answer%s", len(wrong), "s" * (len(wrong) > 1))
        if places:
            course.teach(*self._queries.lesson(places), spent=len(first))
        if first:
            verdicts = Words.of(asked[place].verdict for place in first)
            truth, positions = Words.of(fresh[n] for n in first), self._queries.mirrored.position
            course.history.score(positions[first], truth, verdicts.index, verdicts.distinct)
        return bool(fresh)

    def _report(self, problems: list[str]) -> None:
        known = set(self.problems)
        new, self.problems = [each for each in problems if each not in known], problems
        for problem in new[:_PROBLEMS_SHOWN]:
            log.warning("%s", problem)
        if (more := len(new) - _PROBLEMS_SHOWN) > 0:
            log.warning("%s has %d more such problems; --json lists them", self._file.path, more)
