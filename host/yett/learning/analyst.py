"""Labels from an analyst: queries go out to a file, and answers come back from it at any time."""

import logging

from yett.learning.answers import Answers, Known, interpret
from yett.learning.corrections import take_back
from yett.learning.kinds import harmless_classes
from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.query_cells import header, query_cells
from yett.learning.query_file import QueryFile
from yett.learning.recovery import Orphans
from yett.outputs import FilePath
from yett_models.codes import Codes
from yett_models.data.columns import Words
from yett_models.data.labels import benign_classes
from yett_models.data.spelling import quote
from yett_models.errors import DataError
from yett_models.mirroring import Mirrored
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
        self._orphans = Orphans(file.lines, queries)
        self._read()

    def ask(self, records: Codes, mirrored: Mirrored) -> None:
        """After a round of these `records`."""
        course = self._course
        self._orphans.adopt(course.totals.records - len(records), records, course.model)
        self._queries.add(mirrored, course.model)

    def collect(self, *, ended: bool) -> bool:
        """Teach any new answers, and tell whether there were some. Until the stream has `ended`, a
        line that fits no query may be about a row that is still to come."""
        asked = self._queries.asked
        self._read()
        if self._unreadable or self._understood == (len(asked), ended):
            return False
        self._understood = len(asked), ended
        answers = interpret(self._file.lines, asked, self._known())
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

    def _read(self) -> None:
        try:
            if self._file.read():
                self._unreadable, self._understood = [], None
                self._orphans = Orphans(self._file.lines, self._queries)
        except DataError as error:
            self._unreadable = [f"{error}; until that is mended, the file is left alone"]
            self._report(self._unreadable)

    def _known(self) -> Known:
        course = self._course
        harmless = [*harmless_classes(course.model), *course.learner.options.benign]
        harmless += set(benign_classes(course.classes)) - set(course.model.classes)
        return Known(course.classes, self._most_classes, harmless, self._queries.declared)

    def _take(self, answers: Answers) -> bool:
        queries, asked, course = self._queries, self._queries.asked, self._course
        fresh = {n: name for n, name in answers.given.items() if asked[n].answer != name}
        wrong = {place: old for place in fresh if (old := asked[place].answer)}
        for place, name in fresh.items():
            queries.answer(place, name)
        turned = self._declare(answers.declared)
        places = [place for place in fresh if fresh[place]]
        spent = [asked[n] for n in places if not (asked[n].earlier or asked[n].counted)]
        for query in spent:
            query.counted = True
        if wrong or turned:
            places = take_back(course, queries, wrong)
            log.info("answers have changed, so learning takes the old ones back")
        if places:
            course.teach(*queries.lesson(places))
        if fresh:
            course.spend(len(spent))
            self._score()
        return bool(fresh or turned)

    def _declare(self, declared: dict[str, bool]) -> bool:
        """Keep the new classes that have answers, and tell whether one has changed its kind."""
        queries, old = self._queries, self._queries.declared
        used = {query.answer for query in queries.asked}
        queries.declared = {name: kind for name, kind in (old | declared).items() if name in used}
        self._course.declare(dict.fromkeys(old, False) | queries.declared)
        turned = [name for name, kind in queries.declared.items() if old.get(name, kind) != kind]
        for name in turned:
            log.warning("%s is now %s", quote(name), "an attack" if old[name] else "harmless")
        return bool(turned)

    def _score(self) -> None:
        """By the answers as they stand."""
        asked, history = self._queries.asked, self._course.history
        history.clear_scores()
        if places := [n for n, query in enumerate(asked) if query.counted and query.answer]:
            mirrored, truth = self._queries.lesson(places)
            verdicts = Words.of(asked[place].verdict for place in places)
            history.score(mirrored.position, Words.of(truth), verdicts.index, verdicts.distinct)

    def _report(self, problems: list[str]) -> None:
        known = set(self.problems)
        new, self.problems = [each for each in problems if each not in known], problems
        for problem in new[:_PROBLEMS_SHOWN]:
            log.warning("%s", problem)
        if (more := len(new) - _PROBLEMS_SHOWN) > 0:
            log.warning("%s has %d more such problems; --json lists them", self._file.path, more)
