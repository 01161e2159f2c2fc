"""Working out from a text table's first lines its separator, its header and where data starts."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from yett_models.data.labels import LABEL_NAMES
from yett_models.data.spelling import is_text, name_key, resembles_number
from yett_models.data.table import SAMPLE_ROWS, check_width
from yett_models.errors import DataError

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
    """Rows have `fields` cells. The sample, by column, lacks the empty columns that end them."""

    separator: str
    fields: int
    header: list[str] | None
    first_line: int
    sample: list[list[str]]
    decimal_comma: bool


def split_rows(text: str, separator: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that are not blank, with the lines that each takes."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(line, first_line + reader.line_num - 1, cells)
            line = first_line + reader.line_num
    except csv.Error as error:
        raise QuotingError(line) from error


def repeats_header(cells: list[str], header: list[str] | None) -> bool:
    return (
        header is not None
        and all(
            name_key(cell).strip('"') == name_key(name)
            for cell, name in zip(cells, header, strict=False)
        )
        and len(cells) >= len(header)
    )


def find_layout(source: str, head: str) -> Layout:
    _refuse_other_formats(source, head)
    separator, rows = max(
        ((separator, _first_rows(head, separator)) for separator in _SEPARATORS),
        key=lambda candidate: _regularity(candidate[1]),
    )
    if not rows:
        try:
            next(split_rows(head, separator), None)
        except QuotingError as error:
            raise error.within(source) from error
        raise DataError(f"{source} is empty")
    fields = _usual_width(rows)
    check_width(source, fields)
    regular = [row for row in rows if len(row.cells) == fields]
    start, named = _find_start(rows, regular[len(regular) // 2 :])
    header = rows[start].cells if named else None
    first_line = rows[start].last_line + 1 if named else rows[start].line
    if header is not None:
        while not header[-1].strip():
            header = header[:-1]
        if start + 1 < len(rows) and len(header) > fields:
            fields = len(header)  # so that the first short row is the one reported
    body = [
        row.cells
        for row in regular
        if row.line >= first_line and len(row.cells) == fields
        if not repeats_header(row.cells, header)
    ]
    sample = [[cells[column] for cells in body] for column in range(fields)]
    while len(sample) > len(header or "?") and not any(map(str.strip, sample[-1])):
        if header is None and fields - len(sample) == 1:
            break
        sample.pop()
    if header is not None:
        if len(rows[start].cells) < len(sample):
            raise DataError(
                f"{source}, line {rows[start].line}: the header has {len(header)} names, "
                f"and the rows below have {len(sample)} fields"
            )
        header = header + [""] * (len(sample) - len(header))
    decimal_comma = separator != "," and any(
        _SURE_DECIMAL_COMMA.fullmatch(cell) for cells in body for cell in cells
    )
    return Layout(separator, fields, header, first_line, sample, decimal_comma)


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


def _find_start(rows: list[Row], body: list[Row]) -> tuple[int, bool]:
    """The first row after any titles, and whether it is a header. `body` is typical data."""
    columns = list(zip(*(row.cells for row in body), strict=True))
    numeric = [
        column
        for column, cells in enumerate(columns)
        if sum(map(resembles_number, cells)) >= max(1, sum(map(is_text, cells)))
    ]
    used = sum(any(map(str.strip, cells)) for cells in columns)

    def is_title(row: Row) -> bool:
        sparse = 2 * row.filled <= used or (row.filled <= 2 and len(row.cells) < len(columns))
        return sparse and is_text(next(cell for cell in row.cells if cell.strip()))

    def is_header(row: Row) -> bool:
        cells = row.cells
        if LABEL_NAMES[0].intersection(map(name_key, cells)) and not recurs(row):
            return True
        counting = [str(n) for n in range(len(cells))]
        if len(cells) > 4 and cells in (counting, ["", *counting[:-1]]):
            return True
        if numeric:
            return 2 * sum(is_text(cells[n]) for n in numeric if n < len(cells)) > len(numeric)
        return not recurs(row) and not any(map(resembles_number, cells))

    def recurs(row: Row) -> bool:
        others = (other.cells for other in rows if other.cells != row.cells)
        return any(
            a == b and is_text(a) for o in others for a, b in zip(o, row.cells, strict=False)
        )

    start = next((n for n, row in enumerate(rows) if not is_title(row)), 0)
    if not is_header(rows[start]):
        # With no header below it, a sparse row of full width is data.
        return next(
            n for n, row in enumerate(rows) if n == start or len(row.cells) == len(columns)
        ), False
    # A row of group names above the header names fewer columns than the header does.
    while (
        numeric
        and start + 1 < len(rows)
        and is_header(rows[start + 1])
        and len({*rows[start + 1].cells} - {""}) > len({*rows[start].cells} - {""})
    ):
        start += 1
    return start, True
