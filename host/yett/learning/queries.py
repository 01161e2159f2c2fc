"""The queries put to an analyst, each with its record and any answer."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from yett.learning.loop import some_of
from yett_models.archive import part_of, within
from yett_models.codes import Codes
from yett_models.mirroring import Mirrored
from yett_models.model import Model, Tensors
from yett_models.verdicts import Verdicts

MAX_PENDING = 10_000
SKIPPED = ""

# Letters alone, and no vowels: a spreadsheet takes them for neither a number nor a word.
_LETTERS = str.maketrans("0123456789abcdef", "bcdfghjkmnpqrstv")
_NAME_LETTERS = 10


@dataclass
class Query:
    """`name` follows from the row and its record, so that two inputs' queries stay apart. `answer`
    is a class, `SKIPPED`, or None while it is pending. An `earlier` query is from a past run,
    and a `counted` one has had a label in this one."""

    name: str
    row: int
    verdict: str
    reasons: int
    answer: str | None = None
    earlier: bool = False
    counted: bool = False


class Queries:
    """`pending` has the places in `asked` that have no answer. `unasked` counts the records that
    were mirrored while `MAX_PENDING` queries were waiting. `declared` has the classes that
    answers brought in, and whether each is harmless."""

    def __init__(
        self,
        asked: Iterable[Query] = (),
        mirrored: Mirrored | None = None,
        unasked: int = 0,
        declared: dict[str, bool] | None = None,
    ) -> None:
        self.asked, self.unasked, self.declared = list(asked), unasked, declared or {}
        self.pending = {place for place, query in enumerate(self.asked) if query.answer is None}
        self._earlier = {query.name: query for query in self.asked if query.earlier}
        self._parts = [mirrored or Mirrored.join([], 0)]

    @property
    def mirrored(self) -> Mirrored:
        """An entry for each of `asked`."""
        if len(self._parts) > 1:
            self._parts = [Mirrored.join(self._parts, 0)]
        return self._parts[0]

    def add(self, mirrored: Mirrored, model: Model, *, earlier: bool = False) -> None:
        rows = []
        for n, position in enumerate(mirrored.position.tolist()):
            name = query_name(position, mirrored.records[n])
            if again := self._earlier.get(name):
                again.earlier = again.answer is not None
            elif len(self.pending) >= MAX_PENDING and not earlier:
                self.unasked += 1
            else:
                verdict = model.classes[mirrored.verdicts.class_index[n]]
                self.pending.add(len(self.asked))
                query = Query(name, position + 1, verdict, int(mirrored.reasons[n]), None, earlier)
                self.asked.append(query)
                if earlier:
                    self._earlier[name] = query
                rows.append(n)
        if rows:
            self._parts.append(some_of(mirrored, np.array(rows)))

    def answer(self, place: int, name: str) -> None:
        self.asked[place].answer = name
        self.pending.discard(place)

    def lesson(self, places: list[int]) -> tuple[Mirrored, list[str]]:
        """The records and the answers of these queries."""
        answers = [self.asked[place].answer or SKIPPED for place in places]
        return some_of(self.mirrored, np.array(places)), answers

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        tensors = self.mirrored._asdict()
        tensors |= within("verdicts", tensors.pop("verdicts")._asdict())
        asked = [list(vars(query).values()) for query in self.asked]
        return {"asked": asked, "unasked": self.unasked, "declared": self.declared}, tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        verdicts = Verdicts(**part_of("verdicts", tensors))
        mirrored = Mirrored(tensors["position"], tensors["reasons"], verdicts, tensors["records"])
        asked = [Query(*cells) for cells in settings["asked"]]
        return cls(asked, mirrored, settings["unasked"], settings["declared"])


def query_name(position: int, record: Codes) -> str:
    digest = hashlib.sha256(position.to_bytes(8) + record.astype("<u2").tobytes()).hexdigest()
    return digest[:_NAME_LETTERS].translate(_LETTERS)
