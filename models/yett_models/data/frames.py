"""Tables that are already in memory: NumPy arrays, lists of rows, pandas and Arrow."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from yett_models.codes import Floats
from yett_models.data.array_table import ArrayTable, Labels
from yett_models.data.arrays import in_blocks
from yett_models.data.columns import Column, Words, cells_of, from_arrow
from yett_models.data.loading import Loader
from yett_models.data.matching import Converter, match_columns
from yett_models.data.pixels import align_pixels
from yett_models.data.spelling import name_key, named_position, positional_name
from yett_models.data.table import SAMPLE_ROWS, Batch, Table, check_width
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.image import parse_shape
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
        labels = _labels(y).column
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
    X: Any,
    y: Any,
    *,
    benign: Sequence[str] = (),
    schema: Schema | None = None,
    shape: str | Sequence[int] | None = None,
) -> Dataset:
    """As `read_dataset`, for rows in memory. An array with no column names keeps every column."""
    image = None if shape is None else parse_shape(shape)
    table: Table
    if _holds_images(X, flat=bool(image or (schema and schema.image))):
        table = _images(X, _labels(y))
    else:
        table = frame = FrameTable(X)
        if schema is not None:
            frame.align(schema)
        frame.append_labels(y)
    width = len(table.names) - 1
    kept = range(width if table.positional or table.array_width else 0)
    loader = Loader(table, width, schema, kept=kept, shape=image)
    loader.add(table)
    name = getattr(y, "name", None)
    label = name if isinstance(name, str) else None
    return replace(loader.dataset(benign, ()), label=label)


def values_from_frame(X: Any, schema: Schema) -> Floats:
    """The schema's matrix of values for rows in memory."""
    table: Table
    if _holds_images(X, flat=schema.image is not None):
        table = _images(X, None)
    else:
        table = frame = FrameTable(X)
        frame.align(schema)
    align_pixels(table, schema, "the model")
    positions, converter = match_columns(table, schema.names, "the model"), Converter(schema)
    blocks = [converter.checked_values(batch, positions) for batch in table.read(positions)]
    return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)


def _holds_images(X: Any, *, flat: bool) -> bool:
    """Whether it is an array or a list of images. Rows of numbers count if they may be `flat`."""
    if isinstance(X, list | tuple):
        return bool(X) and np.asarray(X[0], object).ndim > 1
    if flat and isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind in "iuf":
        return True
    return len(getattr(X, "shape", ())) > 2


def _images(X: Any, labels: Labels | None) -> ArrayTable:
    try:
        array = np.asarray(X)
    except ValueError as error:
        raise DataError("the images of X differ in shape") from error
    return ArrayTable("X", array.shape, partial(in_blocks, array), labels)


def _labels(y: Any) -> Labels:
    if not isinstance(y, pa.Array | pa.ChunkedArray) and (array := np.asarray(y)).ndim != 1:
        if array.shape[1:] != (1,):
            raise DataError(f"y must hold one label for each row, not have shape {array.shape}")
        y = array[:, 0]
    return Labels.checked("y", _column(y))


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
