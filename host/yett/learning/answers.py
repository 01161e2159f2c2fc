"""What the lines of an analyst's file say, and what is wrong with them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from yett.learning.queries import SKIPPED, Query
from yett.learning.query_file import Line
from yett.verdict_file import as_text
from yett_models.data.spelling import category_key, quote, tidy

_NEW = re.compile(r"new(\s+benign)?\s*:(.*)", re.IGNORECASE | re.DOTALL)
_SKIP = "skip"
_CLASSES_LISTED = 8


class Answers(NamedTuple):
    """`given` has a class or `SKIPPED`, by the query's place, and `benign` the new classes that
    were called harmless. `strays` are about lines that belong to no query."""

    given: dict[int, str]
    benign: list[str]
    problems: list[str]
    strays: list[str]


class _Wrong(Exception):
    pass


class _Stray(_Wrong):
    pass


def interpret(
    lines: Sequence[Line], queries: Sequence[Query], classes: Sequence[str], most_classes: int
) -> Answers:
    answers = Answers({}, [], [], [])
    lines = [line for line in lines if category_key(line.answer)]
    index, names = _Index(queries), _Names(classes, most_classes)
    found: dict[int, dict[str, Line]] = defaultdict(dict)
    # Lines that name a new class go first, so that any other line may use it.
    for line in sorted(lines, key=lambda line: not _NEW.fullmatch(line.answer)):
        try:
            place, meaning = index.place(line), names.meaning(line.answer)
            found[place].setdefault(meaning, line)
        except _Wrong as wrong:
            kind = answers.strays if isinstance(wrong, _Stray) else answers.problems
            kind.append(f"line {line.number}: {wrong}")
    for place, meanings in sorted(found.items()):
        first, *others = meanings.values()
        if others:
            answers.problems.append(
                f"lines {first.number} and {others[0].number} answer row {queries[place].row} "
                f"with {quote(first.answer)} and {quote(others[0].answer)}; remove one"
            )
        else:
            answers.given[place] = next(iter(meanings))
    answers.benign.extend(names.benign)
    return answers


class _Index:
    """A query's name finds it. Without one its row does, unless two inputs' queries share that."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self._queries = queries
        self._by_name = {query.name: place for place, query in enumerate(queries)}
        self._by_row: dict[str, list[int]] = defaultdict(list)
        for place, query in enumerate(queries):
            self._by_row[str(query.row)].append(place)

    def place(self, line: Line) -> int:
        row = re.sub(r"[,.\s'](?=\d{3}\b)", "", line.row)  # digits that a spreadsheet grouped
        places = self._by_row.get(tidy(row), self._by_row.get(tidy(line.row), []))
        if line.query:
            if (place := self._by_name.get(line.query.casefold())) is None:
                raise _Stray(f"{quote(line.query)} is no query of this state, so it is left out")
            if line.row and place not in places:
                raise _Wrong(
                    f"query {line.query} is about row {self._queries[place].row}, and not "
                    f"{quote(line.row)}; put its row back"
                )
            return place
        if not places:
            raise _Stray(f"no query is about row {quote(line.row)}, so it is left out")
        if len(places) > 1:
            raise _Wrong(f"row {line.row} of several inputs was asked about; fill in its 'query'")
        return places[0]


class _Names:
    def __init__(self, classes: Sequence[str], most: int) -> None:
        self.benign: list[str] = []
        self._most = most
        self._known = {category_key(name): name for name in classes}

    def meaning(self, answer: str) -> str:
        # A verdict that looks like a formula is shown, and so copied, with an apostrophe.
        if as_text(answer[1:]) == answer:
            answer = answer[1:]
        key = category_key(answer)
        if key in self._known:
            return self._known[key]
        if new := _NEW.fullmatch(answer):
            return self._declare(tidy(new[2]), benign=bool(new[1]))
        if key == _SKIP:
            return SKIPPED
        known = list(self._known.values())
        hint = "there are " + ", ".join(map(quote, known[:_CLASSES_LISTED]))
        hint += ", ..." * (len(known) > _CLASSES_LISTED)
        for close in get_close_matches(key, self._known, n=1):
            hint = f"closest: {quote(self._known[close])}"
        raise _Wrong(
            f"{quote(answer)} is not a known class ({hint}); if it is a new one, answer "
            f"{quote(f'new: {answer}')}"
        )

    def _declare(self, name: str, *, benign: bool) -> str:
        key = category_key(name)
        if not key:
            raise _Wrong("the new class has no name; answer 'new: NAME'")
        if key not in self._known:
            if len(self._known) >= self._most:
                raise _Wrong(
                    f"there is no room for {quote(name)}; {self._most} classes is the most"
                )
            self._known[key] = name
        if benign:
            self.benign.append(self._known[key])
        return self._known[key]
