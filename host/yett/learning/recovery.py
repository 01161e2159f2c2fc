"""Lines that the state has no query for, as after its loss, find their records in the stream."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from yett.learning.queries import Queries, Query, query_name
from yett.learning.query_cells import COLUMNS, query_cells
from yett.learning.query_file import Line
from yett_models.codes import Codes
from yett_models.data.spelling import category_key, parse_number
from yett_models.mirroring import Mirrored
from yett_models.model import Model
from yett_models.schema import Schema


class Orphans:
    def __init__(self, lines: Sequence[Line], queries: Queries) -> None:
        self._queries = queries
        names = {query.name for query in queries.asked}
        rows = {query.row for query in queries.asked}
        self._lines: dict[int, list[Line]] = defaultdict(list)
        for line in lines:
            row = line.row_number
            if row and not (line.query.casefold() in names if line.query else row in rows):
                self._lines[row - 1].append(line)

    def adopt(self, start: int, records: Codes, model: Model) -> None:
        """Make queries of those that are about these records, the first of which is at `start`."""
        if not self._lines:
            return
        found = [
            n
            for n in range(len(records))
            for lines in [self._lines.pop(start + n, ())]
            if any(_is_about(line, start + n, records[n], model.schema) for line in lines)
        ]
        if found:
            chosen, reasons = records[found], np.zeros(len(found), np.uint8)
            mirrored = Mirrored(start + np.array(found), reasons, model.judge(chosen), chosen)
            self._queries.add(mirrored, model, earlier=True)


def _is_about(line: Line, position: int, record: Codes, schema: Schema) -> bool:
    """A row number alone proves nothing, as the line may come from a run on other data."""
    if line.query:
        return line.query.casefold() == query_name(position, record)
    shown = query_cells([Query("", 0, "", 0)], record[np.newaxis], schema)[0][len(COLUMNS) :]
    return list(map(_value, line.features)) == list(map(_value, shown))


def _value(cell: str) -> float | str:
    number = parse_number(cell.lstrip("'").replace(",", "."))
    return category_key(cell) if number is None or np.isnan(number) else number
