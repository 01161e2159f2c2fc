"""Tables that are already in memory: NumPy arrays, lists of rows, pandas and Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from yett_models.codes import Floats
from yett_models.data.columns import Column, Words, cells_of, from_arrow
from yett_models.data.loading import Loader
from yett_models.data.matching import Converter, match_columns
from yett_models.data.spelling import name_key, named_position, positional_name
from yett_models.data.table import SAMPLE_ROWS, Batch, Table, check_width
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.schema import Schema


class FrameTable(Table):
    def __init__(self, frame: Any) -> None:
        header, arrays = _split(frame)
        check_width("X", len(arrays))
        self.columns = [_column(array) for array in arrays]
        if not self.columns or not len(self.columns[0]):
            raise DataError("X is empty")
        if len(set(map(len, self.columns))) > 1:
            raise DataError("the columns of X differ in length")
        self.rows = len(self.columns[0])
        super().__init__("X", header, [cells_of(_head(column)) for column in self.columns])

    def align(self, schema: Schema) -> None:
        """Where either side has no names, columns match by position."""
        nameless = all(named_position(name) is not None for name in schema.names)
        if self.positional or (nameless and self.find(schema.names[0]) is None):
            if len(self.names) == len(schema):
                self.rename(schema.names)
            elif not nameless or schema.names[-1] == positional_name(len(schema) - 1):
                raise DataError(
                    f"X has {len(self.names)} columns, and the model needs {len(schema)}"
                )

    def append_labels(self, y: Any) -> None:
        if not isinstance(y, pa.Array | pa.ChunkedArray) and (array := np.asarray(y)).ndim != 1:
            if array.shape[1:] != (1,):
                raise DataError(f"y must hold one label for each row, not have shape {array.shape}")
            y = array[:, 0]
        labels = _column(y)
        if not isinstance(labels, Words):
            for odd in labels[np.isinf(labels) | (np.floor(labels) < labels)][:1]:
                raise DataError(f"y holds continuous values such as {odd:g}, and not classes")
        if len(labels) != self.rows:
            raise DataError(f"X has {self.rows:,} rows, and y has {len(labels):,}")
        self.columns.append(labels)
        self.sample.append(cells_of(_head(labels)))
        name = "y"
        while name in map(name_key, self.names):
            name += "'"
        self.rename([*self.names, name])

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        yield Batch(self, {n: self.columns[n] for n in wanted}, range(1, self.rows + 1))


def dataset_from_frame(
    X: Any, y: Any, *, benign: Sequence[str] = (), schema: Schema | None = None
) -> Dataset:
    """As `read_dataset`, for rows in memory. An array with no column names keeps every column."""
    table = FrameTable(X)
    if schema is not None:
        table.align(schema)
    width = len(table.names)
    table.append_labels(y)
    loader = Loader(table, width, schema, kept=range(width if table.positional else 0))
    loader.add(table)
    name = getattr(y, "name", None)
    label = name if isinstance(name, str) else None
    return replace(loader.dataset(benign, ()), label=label)


def values_from_frame(X: Any, schema: Schema) -> Floats:
    """The schema's matrix of values for rows in memory."""
    table = FrameTable(X)
    table.align(schema)
    positions = match_columns(table, schema.names, "the model")
    return Converter(schema).checked_values(next(table.read(positions)), positions)


def _split(frame: Any) -> tuple[list[str] | None, list[Any]]:
    if isinstance(frame, pa.Table | pa.RecordBatch):
        return frame.column_names, frame.columns
    if isinstance(frame, Mapping) or (hasattr(frame, "iloc") and frame.ndim == 2):
        named = list(frame.items())
        return [str(name) for name, _ in named], [column for _, column in named]
    if hasattr(frame, "__arrow_c_stream__") and hasattr(frame, "columns"):
        return _split(pa.table(frame))
    if hasattr(frame, "toarray"):
        raise DataError("X is sparse, which is not supported; give X.toarray()")
    array = np.asarray(frame, dtype=None if hasattr(frame, "__array__") else object)
    if array.dtype.names:
        return list(array.dtype.names), [array[name] for name in array.dtype.names]
    if array.ndim != 2:
        raise DataError(f"X must be a table of rows and columns, not of shape {array.shape}")
    return None, list(array.T)


def _column(cells: Any) -> Column:
    if isinstance(cells, pa.Array | pa.ChunkedArray):
        return from_arrow(cells)
    if not hasattr(cells, "__iter__"):
        cells = np.asarray(cells)
    if getattr(getattr(cells, "dtype", None), "kind", None) == "c":
        raise DataError("Complex data not supported; give real and imaginary parts as two columns")
    if type(cells) is np.ndarray and cells.dtype.kind in "iuf":
        return cells.astype(np.float64, copy=False)
    try:
        return from_arrow(pa.array(cells, from_pandas=True))
    except (pa.ArrowException, OverflowError):  # cells of several types
        return Words.of("" if cell is None else str(cell) for cell in cells)


def _head(column: Column) -> Column:
    if isinstance(column, Words):
        return Words.of(map(column.cell, range(min(SAMPLE_ROWS, len(column)))))
    return column[:SAMPLE_ROWS]
