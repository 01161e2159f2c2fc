"""What the lines of an analyst's file say, and what is wrong with them."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from typing import NamedTuple

from yett.learning.queries import SKIPPED, Query
from yett.learning.query_file import Line
from yett.verdict_file import as_text
from yett_models.data.labels import benign_classes
from yett_models.data.spelling import category_key, quote, tidy

_NEW = re.compile(r"new(\s+benign)?\s*:(.*)", re.IGNORECASE | re.DOTALL)
_SKIP = "skip"
_CLASSES_LISTED = 8


class Known(NamedTuple):
    """The `classes` so far, of which there may be `most`. `harmless` may name others, too. Answers
    brought in the `declared` ones, and may change the kind of no other."""

    classes: Sequence[str]
    most: int
    harmless: Collection[str] = ()
    declared: Collection[str] = ()


class Answers(NamedTuple):
    """`given` has a class or `SKIPPED`, by the query's place, and `declared` tells whether each new
    class is harmless. `strays` are about lines that belong to no query."""

    given: dict[int, str]
    declared: dict[str, bool]
    problems: list[str]
    strays: list[str]


class _Wrong(Exception):
    pass


class _Stray(_Wrong):
    pass


def interpret(lines: Sequence[Line], queries: Sequence[Query], known: Known) -> Answers:
    answers, index = Answers({}, {}, [], []), _Index(queries)

    @contextmanager
    def reporting(line: Line) -> Iterator[None]:
        try:
            yield
        except _Wrong as wrong:
            kind = answers.strays if isinstance(wrong, _Stray) else answers.problems
            kind.append(f"line {line.number}: {wrong}")

    placed: list[tuple[int, Line]] = []
    for line in lines:
        if category_key(line.answer):
            with reporting(line):
                placed.append((index.place(line), line))
    # An answer whose line is gone still stands, and so does the kind that it gave its class.
    present = {place for place, _ in placed}
    standing = {query.answer for place, query in enumerate(queries) if place not in present}
    known = known._replace(declared=set(known.declared) - standing)
    names = _Names(known, [line for _, line in placed])
    found: dict[int, dict[str, Line]] = defaultdict(dict)
    # Lines that name a new class go first, so that any other line may use it.
    for place, line in sorted(placed, key=lambda each: not _NEW.fullmatch(each[1].answer)):
        with reporting(line):
            meaning = names.meaning(line.answer)
            found[place].setdefault(meaning, line)
    for place, meanings in sorted(found.items()):
        first, *others = meanings.values()
        if others:
            answers.problems.append(
                f"lines {first.number} and {others[0].number} answer row {queries[place].row} "
                f"with {quote(first.answer)} and {quote(others[0].answer)}; remove one"
            )
        else:
            answers.given[place] = next(iter(meanings))
    answers.declared.update(names.declared)
    return answers


class _Index:
    """A query's name finds it. Without one its row does, unless two inputs' queries share that."""

    def __init__(self, queries: Sequence[Query]) -> None:
        self._queries = queries
        self._by_name = {query.name: place for place, query in enumerate(queries)}
        self._by_row: dict[int | None, list[int]] = defaultdict(list)
        for place, query in enumerate(queries):
            self._by_row[query.row].append(place)

    def place(self, line: Line) -> int:
        places = self._by_row.get(line.row_number, [])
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
    def __init__(self, known: Known, lines: Sequence[Line]) -> None:
        self.declared: dict[str, bool] = {}
        self._most = known.most
        self._known = {category_key(name): name for name in known.classes}
        self._harmless = dict.fromkeys(self._known, False)
        self._harmless |= dict.fromkeys(map(category_key, known.harmless), True)
        self._fixed = self._harmless.keys() - map(category_key, known.declared)
        self._claims: dict[tuple[str, bool], Line] = {}
        for line in lines:
            if new := _NEW.fullmatch(line.answer):
                self._claims.setdefault((category_key(new[2]), bool(new[1])), line)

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
        if key == _SKIP and key not in self._known:
            raise _Wrong("'skip' is an answer of its own; give the new class another name")
        if key not in self._known and benign_classes([*self._known.values(), name])[-1:] == (name,):
            self._harmless[key] = True  # a usual name, such as 'normal'
            self._fixed.add(key)
        if self._harmless.get(key) != benign:
            self._check_change(name, benign=benign)
        if key not in self._known:
            if len(self._known) >= self._most:
                raise _Wrong(
                    f"there is no room for {quote(name)}; {self._most} classes is the most"
                )
            self._known[key] = name
        if key not in self._fixed:
            self.declared[self._known[key]] = benign
        return self._known[key]

    def _check_change(self, name: str, *, benign: bool) -> None:
        key = category_key(name)
        if key in self._fixed:
            kind, right = ("an attack", name) if benign else ("harmless", f"new benign: {name}")
            raise _Wrong(
                f"{quote(name)} is known as {kind}, which this answer cannot change; answer "
                f"{quote(self._known.get(key, right))}, or give the new class another name"
            )
        if rival := self._claims.get((key, not benign)):
            raise _Wrong(
                f"this calls {quote(name)} {'harmless' if benign else 'an attack'}, but line "
                f"{rival.number} says {quote(rival.answer)}; make them agree"
            )
