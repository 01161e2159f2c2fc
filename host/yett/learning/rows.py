"""A stream of rows, cut where the loop asks and not where its files' chunks end."""

import zlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from yett_models.codes import Codes
from yett_models.data import Chunk
from yett_models.data.columns import Words, as_words, from_arrow
from yett_models.data.spelling import category_key

_SKIP_ROWS = 16384


class Rows(NamedTuple):
    """`labels` is blank for a row that has none, and None if labels are not read at all."""

    records: Codes
    labels: Words | None

    def take(self, rows: slice) -> "Rows":
        labels = self.labels and Words(self.labels.distinct, self.labels.index[rows])
        return Rows(self.records[rows], labels)

    def digest(self, before: int = 0) -> int:
        """A checksum of all the rows so far, which is the same however they were cut."""
        content = self.records
        if self.labels is not None:
            names = self.labels.map(lambda name: zlib.crc32(category_key(name).encode()), "<u4")
            content = np.hstack([content, names[:, np.newaxis].view("<u2")])
        return zlib.crc32(np.ascontiguousarray(content, "<u2").data, before)


def _join(parts: list[Rows]) -> Rows:
    records = np.concatenate([part.records for part in parts])
    columns = [part.labels for part in parts if part.labels is not None]
    if not columns:
        return Rows(records, None)
    # One numbering for all the parts.
    names = Words.of(name for column in columns for name in column.distinct)
    places = np.split(names.index, np.cumsum([len(column.distinct) for column in columns])[:-1])
    index = [place[column.index] for place, column in zip(places, columns, strict=True)]
    return Rows(records, Words(names.distinct, np.concatenate(index)))


class RowStream:
    """`done` is the share of the input that has been taken."""

    def __init__(self, chunks: Iterable[Chunk], *, labelled: bool) -> None:
        self._chunks: Iterator[Chunk] = iter(chunks)
        self._labelled = labelled
        self._held: list[Rows] = []
        self._read = self.taken = 0
        self._share_per_row = 0.0

    @property
    def done(self) -> float:
        return self.taken * self._share_per_row

    def peek(self, count: int) -> Rows | None:
        """The next `count` rows, fewer at the end of the stream, and None after it."""
        while self._read - self.taken < count and (chunk := next(self._chunks, None)) is not None:
            self._read += len(chunk)
            self._share_per_row = chunk.done / max(self._read, 1)
            self._held.append(Rows(chunk.records, self._labels(chunk)))
        if self._read == self.taken:
            return None
        if len(self._held) > 1:
            self._held = [_join(self._held)]
        return self._held[0].take(slice(count))

    def take(self, count: int) -> Rows | None:
        if rows := self.peek(count):
            self.taken += len(rows.records)
            rest = self._held.pop().take(slice(count, None))
            self._held = [rest] if len(rest.records) else []
        return rows

    def skip(self, count: int) -> int:
        """Pass over rows, and give their digest."""
        digest = 0
        while count and (rows := self.take(min(count, _SKIP_ROWS))):
            digest, count = rows.digest(digest), count - len(rows.records)
        return digest

    def _labels(self, chunk: Chunk) -> Words | None:
        if not self._labelled:
            return None
        if chunk.labels is None:
            return Words([""], np.zeros(len(chunk), np.int32))
        return as_words(from_arrow(chunk.labels))
