"""Reading separated text in blocks of whole lines.

Arrow parses a block in which every line is one regular row, or empty. Any other block goes
through the `csv` module, which is slower but knows each row's line.
"""

import io
import logging
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import compress, islice
from typing import IO, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import csv

from yett_models.data.columns import Words, from_arrow
from yett_models.data.labels import MAX_CLASSES
from yett_models.data.layout import (
    QuotingError,
    Row,
    find_layout,
    is_blank,
    repeats_header,
    split_rows,
)
from yett_models.data.spelling import (
    MISSING_WORDS,
    category_key,
    is_text,
    name_key,
    parse_number,
    quote,
)
from yett_models.data.table import Batch, Lines, Table, reading
from yett_models.errors import DataError

log = logging.getLogger(__name__)

BLOCK_CHARACTERS = 1 << 20
MAX_LINE_CHARACTERS = 1 << 20

_PARSERS = 2
_WORDS = pa.dictionary(pa.int32(), pa.string())
_DECIMAL_COMMA = re.compile(r"\s*[-+]?\d+,\d+(e[-+]?\d+)?\s*", re.IGNORECASE)
_GROUPED_BY_POINT = re.compile(r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*")
_ARROW_NULLS = sorted(MISSING_WORDS | set(map(str.upper, MISSING_WORDS)))
_PLAIN_NUMBER = re.compile(
    r" *-?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?|nan) *", re.I | re.ASCII
)
_TOTALS = {"total", "totals", "total:", "grandtotal"}


class _Block(NamedTuple):
    text: str
    lines: range
    done: float
    last: bool = False


class TextTable(Table):
    unit = "line"

    def __init__(self, source: str, stream: IO[bytes], done: Callable[[], float]) -> None:
        self.source = source
        self._position, self._done = done, 0.0
        # Escapes keep labels apart that replacement characters would merge.
        self._text = io.TextIOWrapper(stream, "utf-8-sig", "backslashreplace")
        self._head = self._read(MAX_LINE_CHARACTERS)
        self.layout = find_layout(source, self._head)
        super().__init__(source, self.layout.header, self.layout.sample)
        self._textual = {
            n
            for n, cells in enumerate(self.sample)
            if self.layout.decimal_comma or _needs_text(cells)
        }
        self._endings: set[str] = set()

    def done(self) -> float:
        return self._done

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        try:
            for batch in self._parse(wanted):
                if len(batch):
                    self._note_endings(batch)
                    yield _with_decimal_points(batch) if self.layout.decimal_comma else batch
        except QuotingError as error:
            raise error.within(self.source) from error

    def _read(self, characters: int) -> str:
        with reading(self.source):
            return self._text.read(characters)

    def _parse(self, wanted: Sequence[int]) -> Iterator[Batch]:
        """Arrow works ahead on threads, while the caller uses the batches before."""
        with ThreadPoolExecutor(_PARSERS) as parsers:
            jobs = (
                (block, parsers.submit(self._parse_regular, block, wanted))
                for block in self._blocks()
            )
            waiting = deque(islice(jobs, _PARSERS))
            while waiting:
                block, job = waiting.popleft()
                batch = job.result()
                waiting.extend(islice(jobs, 1))
                if batch is None:
                    split = self._last_rows if block.last else self._split
                    batch = self._gather(block, split(block.text, block.lines.start), wanted)
                self._done = block.done
                yield batch

    def _blocks(self) -> Iterator[_Block]:
        line = self.layout.first_line
        pending = "".join(self._head.split("\n", line - 1)[line - 1 :])
        while True:
            end = self._end_of_block(pending)
            text, pending = pending[:end], pending[end:]
            if text:
                lines = range(line, line + text.count("\n"))
                yield _Block(text, lines, self._position())
                line = lines.stop
            if len(pending) > MAX_LINE_CHARACTERS:
                raise DataError(
                    f"{self.source}, line {line} is longer than {MAX_LINE_CHARACTERS:,} characters"
                )
            if not (more := self._read(BLOCK_CHARACTERS)):
                yield _Block(pending, range(line, line + 1), self._position(), last=True)
                return
            pending += more

    def _end_of_block(self, text: str) -> int:
        """Where the last row starts. It waits for more text, as it may be the file's last."""
        separator = self.layout.separator
        end = text.rfind("\n", 0, len(text.rstrip(f" \n{separator}"))) + 1
        if len(text) - end > MAX_LINE_CHARACTERS:  # a long run of blank rows
            end = text.rfind("\n") + 1
        if '"' in text and text.count('"', 0, end) % 2:
            try:
                deque(split_rows(text[:end], separator), maxlen=0)
            except QuotingError as error:  # a quoted cell runs over the line end
                end = len(text) - len(text.split("\n", error.line - 1)[-1])
                if len(text) - end > MAX_LINE_CHARACTERS:
                    return text.rfind("\n") + 1  # it never closes, as parsing will report
        return end

    def _parse_regular(self, block: _Block, wanted: Sequence[int]) -> Batch | None:
        """Arrow's reading of a block, or None if it holds anything but one data row a line."""
        layout, (text, lines, _, last) = self.layout, block
        # Arrow takes a quote after a space as text, and closes an open one at the block's end.
        if last or ('"' in text and (f'{layout.separator} "' in text or text.count('"') % 2)):
            return None
        types = {str(n): _WORDS if n in self._textual else pa.float64() for n in wanted}
        try:
            table = csv.read_csv(
                pa.py_buffer(text.encode()),
                csv.ReadOptions(
                    column_names=list(map(str, range(layout.fields))),
                    block_size=1 << 25,
                    use_threads=False,
                ),
                csv.ParseOptions(delimiter=layout.separator),
                csv.ConvertOptions(
                    column_types=types, include_columns=list(types), null_values=_ARROW_NULLS
                ),
            )
        except pa.ArrowInvalid:
            return None
        places: Sequence[int] = lines
        if table.num_rows != len(lines):  # Arrow skips empty lines
            places = list(compress(lines, text.split("\n")))
        if table.num_rows != len(places) or not places:
            return None
        columns = {n: from_arrow(table[str(n)]) for n in wanted}
        batch = Batch(self, columns, places, Lines(text, lines.start, places, places))
        return None if self._may_hold_other_rows(batch) else batch

    def _may_hold_other_rows(self, batch: Batch) -> bool:
        """Whether some row is blank, or the header again, in every column that was read."""
        suspect = np.ones(len(batch), np.bool_)
        for n, column in batch.columns.items():
            name = self.layout.header[n] if self.layout.header else ""
            if isinstance(column, Words):
                key = name_key(name)
                other = [is_blank(word) or name_key(word) == key for word in column.distinct]
                suspect &= np.array(other)[column.index]
            elif (number := parse_number(name)) is not None:
                suspect &= np.isnan(column) | (column == number)
            else:
                suspect &= np.isnan(column)
            if not suspect.any():
                return False
        return True

    def _split(self, text: str, line: int) -> list[Row]:
        rows = split_rows(text, self.layout.separator, line)
        return [row for row in rows if not repeats_header(row.cells, self.layout.header)]

    def _gather(self, block: _Block, rows: list[Row], wanted: Sequence[int]) -> Batch:
        for row in rows:
            if len(row.cells) not in (self.layout.fields, len(self.names)):
                raise DataError(
                    f"{self.source}, line {row.line} has {len(row.cells)} "
                    f"field{'s' * (len(row.cells) > 1)}, where the table has {self.layout.fields}"
                )
        words = {n: Words.of([row.cells[n] for row in rows]) for n in wanted}
        self._textual.update(n for n in wanted if _needs_text(words[n].distinct))
        first, last = [row.line for row in rows], [row.last_line for row in rows]
        return Batch(self, dict(words), first, Lines(block.text, block.lines.start, first, last))

    def _note_endings(self, batch: Batch) -> None:
        column = batch.columns.get(self.layout.fields - 1)
        if column is None or len(self._endings) > MAX_CLASSES:
            return
        if isinstance(column, Words):
            self._endings.update(map(category_key, column.distinct))
        else:
            self._endings.update(["0", ""] if np.isnan(column).any() else ["0"])

    def _last_rows(self, text: str, line: int) -> list[Row]:
        """The row that ends the file, unless it is cut short or sums the others."""
        try:
            rows = self._split(text, line)
        except QuotingError as error:
            if "\n" in text.rstrip():
                raise
            log.warning("%s, line %d is cut short, and was skipped", self.source, error.line)
            return []
        if not rows:
            return rows
        last = rows[-1]
        first_cell = name_key(next(cell for cell in last.cells if cell.strip()))
        if first_cell in _TOTALS and first_cell not in map(name_key, self.sample[0][:-1]):
            problem = "holds totals"
        elif last.line == last.last_line and (
            len(last.cells) < len(self.names)
            or (not text.endswith("\n") and self._ends_midway(last.cells[-1]))
        ):
            problem = "is cut short"
        else:
            return rows
        log.warning("%s, line %d %s, and was skipped", self.source, last.line, problem)
        return rows[:-1]

    def _ends_midway(self, cell: str) -> bool:
        """Whether a last cell is new to its column, and the start of one seen there."""
        key = category_key(cell)
        return (
            (is_text(cell) or not cell.strip())
            and key not in self._endings
            and any(ending.startswith(key) for ending in self._endings)
        )


def _needs_text(cells: Sequence[str]) -> bool:
    """Whether Arrow would fail to read these cells as numbers."""
    return not all(cell in _ARROW_NULLS or _PLAIN_NUMBER.fullmatch(cell) for cell in cells)


def with_decimal_point(cell: str) -> str:
    return cell.replace(",", ".") if _DECIMAL_COMMA.fullmatch(cell) else cell


def _with_decimal_points(batch: Batch) -> Batch:
    columns = dict(batch.columns)
    for n, column in batch.columns.items():
        if isinstance(column, Words):
            grouped = column.map(lambda cell: bool(_GROUPED_BY_POINT.fullmatch(cell)), bool)
            columns[n] = Words(list(map(with_decimal_point, column.distinct)), column.index)
            if grouped.any():
                row = int(grouped.argmax())
                raise DataError(
                    f"{batch.locate(row, n)}: {quote(column.cell(row))} is ambiguous in a table "
                    "with decimal commas; save it without thousands separators"
                )
    return replace(batch, columns=columns)
