"""The queries put to an analyst, each with its record and any answer."""

import hashlib
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from yett.learning.loop import some_of
from yett_models.archive import part_of, within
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
    is a class, `SKIPPED`, or None while it is pending. An `earlier` query is from a past run."""

    name: str
    row: int
    verdict: str
    reasons: int
    answer: str | None = None
    earlier: bool = False


@dataclass(eq=False)
class Queries:
    """`mirrored` has an entry for each of `asked`. `unasked` counts the records that were mirrored
    while `MAX_PENDING` queries were waiting."""

    asked: list[Query] = field(default_factory=list)
    mirrored: Mirrored = field(default_factory=lambda: Mirrored.join([], 0))
    unasked: int = 0

    @property
    def pending(self) -> list[int]:
        return [place for place, query in enumerate(self.asked) if query.answer is None]

    def add(self, mirrored: Mirrored, model: Model) -> None:
        if not len(mirrored.position):
            return
        room = MAX_PENDING - len(self.pending)
        earlier = {query.name: query for query in self.asked if query.earlier}
        rows: list[int] = []
        for n, position in enumerate(mirrored.position.tolist()):
            name = _name(position, mirrored.records[n].astype("<u2").tobytes())
            if name in earlier:
                earlier[name].earlier = earlier[name].answer is not None
                continue
            if len(rows) >= room:
                self.unasked += 1
                continue
            verdict = model.classes[mirrored.verdicts.class_index[n]]
            self.asked.append(Query(name, position + 1, verdict, int(mirrored.reasons[n])))
            rows.append(n)
        if rows:
            self.mirrored = Mirrored.join([self.mirrored, some_of(mirrored, np.array(rows))], 0)

    def lesson(self, places: list[int]) -> tuple[Mirrored, list[str]]:
        """The records and the answers of these queries."""
        answers = [self.asked[place].answer or SKIPPED for place in places]
        return some_of(self.mirrored, np.array(places)), answers

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        tensors = self.mirrored._asdict()
        tensors |= within("verdicts", tensors.pop("verdicts")._asdict())
        asked = [list(vars(query).values()) for query in self.asked]
        return {"asked": asked, "unasked": self.unasked}, tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        verdicts = Verdicts(**part_of("verdicts", tensors))
        mirrored = Mirrored(tensors["position"], tensors["reasons"], verdicts, tensors["records"])
        return cls([Query(*cells) for cells in settings["asked"]], mirrored, settings["unasked"])


def _name(position: int, record: bytes) -> str:
    digest = hashlib.sha256(position.to_bytes(8) + record).hexdigest()
    return digest[:_NAME_LETTERS].translate(_LETTERS)
