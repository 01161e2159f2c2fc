"""Working out from a text table's first lines its separator, its header and where data starts."""

import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice, takewhile
from typing import NamedTuple

from yett_models.data.labels import LABEL_NAMES
from yett_models.data.spelling import is_text, name_key, resembles_number
from yett_models.data.table import SAMPLE_ROWS, check_width
from yett_models.errors import DataError

log = logging.getLogger(__name__)

_SEPARATORS = ",\t;|"
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_OTHER_FORMATS = {
    "an ARFF file": r"(\s*%.*\n)*\s*@relation\s",
    "a Zeek log": r"#separator |#fields\t",
    "JSON": r'\s*(\[\s*)?(\{\s*["}]|\[\s*[-\d"])',
    "HTML or XML": r"\s*<(!doctype|html|\?xml)",
    "a Git LFS pointer": r"version https://git-lfs",
}
# Neither 1,234 nor 1.234 shows which mark is the decimal one.
_SURE_DECIMAL_COMMA = re.compile(
    r"\s*[-+]?(0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,}))(e[-+]?\d+)?\s*", re.I
)


class Row(NamedTuple):
    line: int
    last_line: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(bool(cell.strip()) for cell in self.cells)


class QuotingError(Exception):
    def __init__(self, line: int) -> None:
        self.line = line

    def within(self, source: str) -> DataError:
        return DataError(
            f"{source}, line {self.line}: a quote is not closed properly, "
            f"or a cell is longer than {csv.field_size_limit():,} characters"
        )


@dataclass(frozen=True)
class Layout:
    """Rows have `fields` cells. The sample, by column, lacks the empty columns that end them.

    `heading` is the header as it was written, with its line end.
    """

    separator: str
    fields: int
    header: list[str] | None
    first_line: int
    sample: list[list[str]]
    decimal_comma: bool
    heading: str


def is_blank(cell: str) -> bool:
    """Dashes count as blank, so that a rule under the header is not a row."""
    return not cell.strip().strip("-")


def split_rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank, with the lines that each takes."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if not all(map(is_blank, cells)):
                yield Row(line, first_line + reader.line_num - 1, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise QuotingError(line) from error


def repeats_header(cells: list[str], header: list[str] | None) -> bool:
    if header is None or len(cells) < len(header):
        return False
    # A byte-order mark, left where two files were joined, hides the quotes after it.
    pairs = zip(cells, header, strict=False)
    return all(name_key(cell).strip('"') == name_key(name) for cell, name in pairs)


def find_layout(source: str, head: str) -> Layout:
    _refuse_other_formats(source, head)
    separator, rows = _find_separator(source, head)
    fields = _usual_width(rows)
    check_width(source, fields)
    opening = _Opening(rows, fields)
    if (header_row := opening.header()) is not None:
        header, first_line = list(header_row.cells), header_row.last_line + 1
        while not header[-1].strip():
            header.pop()
        fields = max(fields, len(header))  # so that a short row is reported, and not the header
    else:
        header, first_line = None, opening.first_data_row().line
        if first_line > rows[0].line:
            log.warning("%s: the text above line %d was skipped as a title", source, first_line)
    body = [
        row.cells
        for row in rows
        if row.line >= first_line and len(row.cells) == fields
        if not repeats_header(row.cells, header)
    ]
    sample = [[cells[column] for cells in body] for column in range(fields)]
    # A separator at the end of each line makes a column with no name and no content.
    while len(sample) > (len(header) if header else fields - 1) and not "".join(sample[-1]).strip():
        sample.pop()
    if header_row is not None and header is not None:
        if len(header_row.cells) < len(sample):
            raise DataError(
                f"{source}, line {header_row.line}: the header has {len(header)} names, "
                f"and the rows below have {len(sample)} fields"
            )
        header += [""] * (len(sample) - len(header))
    decimal_comma = separator != "," and any(
        _SURE_DECIMAL_COMMA.fullmatch(cell) for cells in body for cell in cells
    )
    above = head.split("\n", first_line - 1)[header_row.line - 1 : -1] if header_row else []
    heading = "".join(line + "\n" for line in above)
    return Layout(separator, fields, header, first_line, sample, decimal_comma, heading)


def _find_separator(source: str, head: str) -> tuple[str, list[Row]]:
    separator, rows = max(
        ((separator, _first_rows(head, separator)) for separator in _SEPARATORS),
        key=lambda candidate: _regularity(candidate[1]),
    )
    if not rows or not re.search(rf"[^\s{_SEPARATORS}]", head):
        try:
            next(split_rows(head, separator), None)
        except QuotingError as error:
            raise error.within(source) from error
        raise DataError(f"{source} is empty")
    return separator, rows


def _refuse_other_formats(source: str, head: str) -> None:
    if control := _CONTROL_CHARACTER.search(head):
        line = 1 + head.count("\n", 0, control.start())
        raise DataError(
            f"{source} is binary, or not UTF-8 text (line {line} has the byte "
            f"{ord(control[0]):#04x}); give CSV in UTF-8, plain or in gzip or zip, or Parquet"
        )
    for name, opening in _OTHER_FORMATS.items():
        if re.match(opening, head, re.IGNORECASE):
            raise DataError(f"{source} is {name}, which Yett does not read; give CSV or Parquet")


def _first_rows(head: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(QuotingError):  # a wrong separator, or a fault that the reader will report
        rows.extend(islice(split_rows(head, separator), SAMPLE_ROWS))
    return rows


def _usual_width(rows: list[Row]) -> int:
    widths = Counter(len(row.cells) for row in rows)
    return max(widths, key=lambda width: (width > 1, widths[width], width))


def _regularity(rows: list[Row]) -> tuple[int, float, int]:
    """The right separator gives many rows of one width, and cuts no number in two."""
    width = _usual_width(rows) if rows else 0
    if width < 2:
        return 0, 0, width
    regular = [row.cells for row in rows if len(row.cells) == width]
    return len(regular), sum(map(resembles_number, regular[-1])) / width, width


class _Opening:
    """Tells titles, the header and data apart, by how a row differs from the later ones."""

    def __init__(self, rows: list[Row], fields: int) -> None:
        self._rows, self._fields = rows, fields
        regular = [row.cells for row in rows if len(row.cells) == fields]
        columns = list(zip(*regular[len(regular) // 2 :], strict=True))
        self._used = sum(any(map(str.strip, cells)) for cells in columns)
        self._numeric = [
            column
            for column, cells in enumerate(columns)
            if sum(map(resembles_number, cells)) >= max(1, sum(map(is_text, cells)))
        ]

    def header(self) -> Row | None:
        rows = dropwhile(self._is_title, self._rows)
        header = next(rows, self._rows[0])
        if not self._is_header(header):
            return None
        # A row of group names above the header names fewer columns than the header does.
        for row in takewhile(self._is_header, rows if self._numeric else []):
            if len({*row.cells, ""}) <= len({*header.cells, ""}):
                break
            header = row
        return header

    def first_data_row(self) -> Row:
        """With no header, a sparse row may be data with many cells missing."""

        def is_title(row: Row) -> bool:
            return self._is_title(row) and row.filled <= 2 and not self._recurring(row)

        return next(dropwhile(is_title, self._rows), self._rows[0])

    def _is_title(self, row: Row) -> bool:
        short = row.filled <= 2 and len(row.cells) < self._fields
        first = next(cell for cell in row.cells if cell.strip())
        return (short or 2 * row.filled <= self._used) and is_text(first)

    def _is_header(self, row: Row) -> bool:
        cells = row.cells
        if LABEL_NAMES[0].intersection(map(name_key, cells)) and not self._recurring(row):
            return True
        counting = [str(n) for n in range(len(cells))]
        if len(cells) > 4 and cells in (counting, ["", *counting[:-1]]):
            return True
        if self._numeric:
            named = sum(is_text(cells[n]) for n in self._numeric if n < len(cells))
            return 2 * named > len(self._numeric)
        return 2 * self._recurring(row) < row.filled and not any(map(resembles_number, cells))

    def _recurring(self, row: Row) -> int:
        """How many of this row's texts come again in their columns, as categories do."""
        others = [other.cells for other in self._rows if other.cells != row.cells]
        return sum(
            is_text(cell) and any(cells[n : n + 1] == [cell] for cells in others)
            for n, cell in enumerate(row.cells)
        )
