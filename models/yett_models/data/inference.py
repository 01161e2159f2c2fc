"""Deciding from a whole column's cells whether it is numeric, categorical, or of no use."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import cached_property
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.data import roles
from yett_models.data.columns import Column, Words, as_words, cells_of
from yett_models.data.labels import LABEL_NAMES, USUAL_BENIGN
from yett_models.data.matching import not_a_number
from yett_models.data.scales import fit_feature
from yett_models.data.spelling import category_key, name_key, quote, resembles_number, tidy
from yett_models.data.table import Batch
from yett_models.errors import DataError
from yett_models.schema import Feature

MAX_CATEGORIES = 1000
EMPTY = "is empty"

# With fewer rows, distinct or consecutive values may well be chance.
_ROWS_TO_JUDGE_BY = 50
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_SPELT = {
    roles.ADDRESS: r"\d{1,3}(\.\d{1,3}){3}(:\d+)?|([\da-f]{2}[:-]){5}[\da-f]{2}"
    r"|([\da-f]{1,4}:){7}[\da-f]{1,4}|[\da-f:]{0,40}::[\da-f:.]{0,40}",
    roles.TIMESTAMP: r"(\d{1,4}([-/.])\d\d?\2\d{2,4}|\d{4}[-/]\d\d?[-/]\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d+|{_MONTH} +\d\d?,? \d+)([ t:].*)?"
    r"|\d\d?:\d\d(:\d\d)?(\.\d+)?( ?[ap]m)?",
}
_LABEL_LIKE = LABEL_NAMES[0] | LABEL_NAMES[1] | {"category", "subcategory", "type", "result"}
_EPOCH_SECONDS = (9e8, 4e9)  # the years 1998 to 2096


class Gathered:
    """One column of the training rows, in the batches that it was read in."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.parts: list[Column] = []
        self._first_text: DataError | None = None

    def add(self, batch: Batch, position: int) -> None:
        column = batch.columns[position]
        self.parts.append(column)
        if self._first_text is not None or not isinstance(column, Words):
            return
        if (row := column.first_text()) is not None:
            self._first_text = not_a_number(batch.locate(row, position), column.cell(row))

    @property
    def numeric(self) -> bool:
        return self._first_text is None

    @property
    def fault(self) -> DataError | None:
        """Why training refuses this column: it is mostly numbers, and has some text."""
        return None if self.numeric or not self._mostly_numbers() else self._first_text

    def numbers(self) -> Floats:
        return np.concatenate([p.numbers() if isinstance(p, Words) else p for p in self.parts])

    def equals(self, other: "Gathered") -> bool:
        if self._first_text is None and other._first_text is None:
            return np.array_equal(self.numbers(), other.numbers(), equal_nan=True)
        return all(cells_of(a) == cells_of(b) for a, b in zip(self.parts, other.parts, strict=True))

    @cached_property
    def _spellings(self) -> Counter[str]:
        """How often each cell occurs, missing ones aside."""
        counts: Counter[str] = Counter()
        for part in self.parts:
            for word, count in as_words(part).counts().items():
                counts[tidy(word)] += count
        del counts[""]
        return counts

    def feature(self) -> Feature:
        if self.numeric:
            return fit_feature(self.name, self.numbers())
        if fault := self.fault:
            raise fault
        return Feature(self.name, categories=tuple(islice(self.categories(), MAX_CATEGORIES)))

    def categories(self) -> dict[str, int]:
        """The rows of each category, under its usual spelling and with the commonest first."""
        counts: Counter[str] = Counter()
        spelt: dict[str, str] = {}
        for word, count in self._spellings.most_common():
            counts[category_key(word)] += count
            spelt.setdefault(category_key(word), word)
        commonest = sorted(counts, key=lambda key: (-counts[key], key))
        return {spelt[key]: counts[key] for key in commonest}

    def _mostly_numbers(self) -> bool:
        cells = self._spellings
        numbers = sum(count for word, count in cells.items() if resembles_number(word))
        # A dash in a numeric column is a missing number, and so counts for neither side.
        return 2 * numbers >= cells.total() - cells["-"]

    def reason_to_leave_out(self, target: NDArray[np.int32], first: bool) -> str | None:
        reason = self._judge_numbers(first) if self._first_text is None else self._judge_text()
        return reason or (roles.GIVE_AWAY if self._mirrors(target) else None)

    def _judge_numbers(self, first: bool) -> str | None:
        numbers = self.numbers()
        numbers = numbers[~np.isnan(numbers)]
        if not len(numbers):
            return EMPTY
        if re.search("time|date|epoch|seen", name_key(self.name)):
            for unit in (1, 1e3, 1e6, 1e9):
                if (
                    _EPOCH_SECONDS[0]
                    < numbers.min() / unit
                    <= numbers.max() / unit
                    < _EPOCH_SECONDS[1]
                ):
                    return roles.TIMESTAMP
        if len(numbers) < _ROWS_TO_JUDGE_BY:
            return None
        if first and _counts_rows(numbers):
            return roles.IDENTIFIER
        if re.search(r"[\W_](id|ID|Id)$|[a-z]I[dD]$", self.name) and len(
            np.unique(numbers)
        ) > 0.9 * len(numbers):
            return roles.IDENTIFIER
        return None

    def _judge_text(self) -> str | None:
        cells = self._spellings
        some = list(islice(cells, 1000))
        for reason, pattern in _SPELT.items():
            if 2 * sum(bool(re.fullmatch(pattern, word, re.I)) for word in some) > len(some):
                return reason
        unique = cells.total() >= _ROWS_TO_JUDGE_BY and len(cells) > 0.9 * cells.total()
        return roles.IDENTIFIER if unique and not self._mostly_numbers() else None

    def _mirrors(self, target: NDArray[np.int32]) -> bool:
        """Whether this looks like a second label, and is a finer or coarser form of the first."""
        if name_key(self.name) not in _LABEL_LIKE and (
            self._first_text is None or USUAL_BENIGN.isdisjoint(map(category_key, self._spellings))
        ):
            return False
        seen: dict[str, int] = {}
        cells = np.concatenate(
            [
                as_words(part).map(lambda word: seen.setdefault(category_key(word), len(seen)), int)
                for part in self.parts
            ]
        )
        cells, target = cells[target >= 0], target[target >= 0]
        kinds, classes = len(np.unique(cells)), len(np.unique(target))
        pairs = len(np.unique(cells * (int(target.max(initial=0)) + 1) + target))
        return min(kinds, classes) > 1 and pairs in (kinds, classes) and 2 * kinds <= len(cells)


def unfit_columns(
    columns: Sequence[Gathered], target: NDArray[np.int32], first: str, kept: Container[str]
) -> dict[str, str]:
    """The reason to leave out each column whose cells give one. `first` opens the table."""
    by_name = {column.name: column for column in columns}
    reasons = {}
    for name, column in by_name.items():
        if name in kept:
            continue
        reason = column.reason_to_leave_out(target, first=name == first)
        original = by_name.get(re.sub(r"\.\d+$", "", name), column)
        if not reason and original is not column and column.equals(original):
            reason = f"repeats {quote(original.name)}"
        if reason:
            reasons[name] = reason
    return reasons


def _counts_rows(numbers: Floats) -> bool:
    """Whether these count up by one, with the gaps that a split or a filter leaves."""
    if not np.isfinite(numbers).all():
        return False
    steps = np.diff(numbers)
    return bool(np.mean((steps >= 1) & (steps % 1 == 0)) > 0.95 and np.mean(steps == 1) > 0.05)
