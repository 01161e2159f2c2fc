"""The analyst's CSV file. Lines are only ever added to it, so no answer can be overwritten."""

import csv
import io
import os
import re
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from yett.learning.query_cells import COLUMNS
from yett.outputs import FilePath
from yett_models.data.layout import QuotingError, repeats_header, split_rows
from yett_models.data.spelling import parse_number, tidy
from yett_models.data.table import reading
from yett_models.data.text import TextTable

# A file that changed less than this long ago may still be half saved.
_SETTLING_SECONDS = 0.2

_Stamp = tuple[int, int, int] | None


class Line(NamedTuple):
    """The cells that matter of one line. `query` is blank in a file that lacks that column.
    Only then does the line keep its `features`, those that the file has, in the model's order."""

    number: int
    row: str
    answer: str
    query: str
    features: Sequence[str] = ()

    @property
    def row_number(self) -> int | None:
        row = tidy(re.sub(r"[,.\s'](?=\d{3}\b)", "", self.row))  # a spreadsheet may group digits
        return int(row) if re.fullmatch(r"\d{1,18}", row) else None


class _Form(NamedTuple):
    """How the file was last saved. `places` has the place of each of our columns, if it is there,
    and `lead` is what must come before another line."""

    places: Sequence[int | None]
    fields: int
    lead: str = ""
    separator: str = ","
    decimal_comma: bool = False
    line_end: str = "\n"


class QueryFile:
    """`lines` are those of the last reading, and `asked` has the queries that the file holds."""

    def __init__(self, path: FilePath, header: Sequence[str]) -> None:
        self.path = Path(path)
        self.lines: list[Line] = []
        self.asked: set[str] = set()
        self._header = header
        self._form: _Form | None = None
        self._seen: _Stamp = (0, 0, 0)

    @property
    def shares_features(self) -> bool:
        """False if the file has other columns beside ours, and none is a feature of this model."""
        if self._form is None or self._form.fields <= len(COLUMNS):
            return True
        return any(place is not None for place in self._form.places[len(COLUMNS) :])

    def read(self) -> bool:
        """Returns whether there was anything new. A file that makes no sense raises `DataError`."""
        with reading(str(self.path)):
            if (stamp := self._stamp()) == self._seen:
                return False
            self._form, content = None, b""
            if stamp:
                age = max(time.time() - stamp[-1] / 1e9, 0)
                time.sleep(max(_SETTLING_SECONDS - age, 0))
                with suppress(FileNotFoundError):  # a spreadsheet saves by renaming
                    content = self.path.read_bytes()
            if self._stamp() != stamp:
                return False
        self._seen = stamp
        if content.strip():
            self._parse(content)
        else:
            width = len(self._header)
            self.lines, self._form = [], _Form(range(width), width, _csv([self._header], ",", "\n"))
        self.asked = {line.query.casefold() or line.row for line in self.lines}
        return True

    def append(self, rows: Sequence[Sequence[str]]) -> None:
        """In the form that the file has now. It adds nothing if the file could not be read or has
        changed since, so the rows stay out of `asked`."""
        form = self._form
        if form is None or self._stamp() != self._seen or (self._seen and not rows):
            return
        lines = [_arranged(row, form) for row in rows]
        content = (form.lead + _csv(lines, form.separator, form.line_end)).encode()
        with self.path.open("ab") as file:
            file.write(content)
            file.flush()
            status = os.fstat(file.fileno())
        # If nobody else wrote meanwhile, there is no need to read it again.
        if status.st_size == len(content) + (self._seen[1] if self._seen else 0):
            self._seen, self._form = _stamp_of(status), form._replace(lead="")
        self.asked.update(row[COLUMNS.index("query")] for row in rows)

    def _parse(self, content: bytes) -> None:
        table = TextTable(str(self.path), io.BytesIO(content), lambda: 1.0)
        layout, needed_by = table.layout, "a file of queries"
        wanted = [table.require("row", needed_by), table.require("answer", needed_by)]
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig", "backslashreplace").read()
        body = "".join(text.split("\n", layout.first_line - 1)[layout.first_line - 1 :])
        try:
            rows = list(split_rows(body, layout.separator, layout.first_line))
        except QuotingError as error:
            raise error.within(table.source) from error
        places = [table.find(name) for name in self._header]
        features = [place for place in places[len(COLUMNS) :] if place is not None]
        self.lines = []
        for row in rows:
            if not repeats_header(row.cells, layout.header):
                number, answer, query = (
                    _cell(row.cells, column) for column in (*wanted, places[COLUMNS.index("query")])
                )
                shown = () if query else [_cell(row.cells, column) for column in features]
                self.lines.append(Line(row.line, number, answer, query, shown))
        line_end = "\r\n" if b"\r\n" in content else "\n"
        self._form = _Form(
            places,
            layout.fields,
            "" if text.endswith("\n") else line_end,
            layout.separator,
            layout.decimal_comma,
            line_end,
        )

    def _stamp(self) -> _Stamp:
        try:
            return _stamp_of(self.path.stat())
        except FileNotFoundError:
            return None


def _stamp_of(status: os.stat_result) -> _Stamp:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _cell(cells: list[str], column: int | None) -> str:
    """People leave out the empty cells that end a line, which a table of records may not."""
    return cells[column].strip() if column is not None and column < len(cells) else ""


def _arranged(row: Sequence[str], form: _Form) -> list[str]:
    cells = [""] * form.fields
    for place, cell in zip(form.places, row, strict=True):
        if place is not None:
            comma = form.decimal_comma and parse_number(cell) is not None
            cells[place] = cell.replace(".", ",") if comma else cell
    return cells


def _csv(rows: Sequence[Sequence[str]], separator: str, line_end: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue()
