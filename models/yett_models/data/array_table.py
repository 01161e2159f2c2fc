"""An array of images, or of plain rows, as a table with a column for each value."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.data.arrays import StoredArray
from yett_models.data.columns import Column, Words, cells_of
from yett_models.data.spelling import positional_name
from yett_models.data.table import SAMPLE_ROWS, Batch, Table, check_width
from yett_models.errors import DataError
from yett_models.image import check_pixels, image_shape, pixel_names, sides

_BATCH_CELLS = 1 << 20
_NUMBERS = "biuf"


class Labels(NamedTuple):
    source: str
    column: Column

    @classmethod
    def read(cls, stored: StoredArray) -> Self:
        """A number or a name for each row, or a row of zeros with a one at its class."""
        source, array = stored.source, stored.whole()
        numbers = array.dtype.kind in _NUMBERS
        if stored.could_be_labels:
            array = array.ravel()
        elif numbers and array.ndim == 2 and _one_hot(array):
            array = array.argmax(axis=1)
        else:
            raise DataError(
                f"{source} must hold one label for each row, not {sides(array.shape)} values"
            )
        if array.dtype.kind == "S":
            array = np.strings.decode(array, errors="backslashreplace")
        if array.dtype.kind in "Ub":
            return cls(source, Words.of(map(str, array.tolist())))
        _check_numbers(source, array.dtype)
        return cls.checked(source, array.astype(np.float64))

    @classmethod
    def checked(cls, source: str, labels: Column) -> Self:
        if not isinstance(labels, Words):
            for odd in labels[np.isinf(labels) | (np.floor(labels) < labels)][:1]:
                raise DataError(
                    f"{source} holds continuous values such as {odd:g}, and not classes"
                )
        return cls(source, labels)


class ArrayTable(Table):
    """`blocks` gives the array of this `shape` in runs of so many rows. `head` is the first run.

    With neither images nor `labels`, it is like any table with no header.
    """

    def __init__(
        self,
        source: str,
        shape: tuple[int, ...],
        blocks: Callable[[int], Iterator[NDArray[Any]]],
        labels: Labels | None,
    ) -> None:
        self._rows, width = shape[0], _checked_width(source, shape)
        self.image_shape = image_shape(shape[1:])
        self.unit = "image" if self.image_shape else "row"
        if labels and len(labels.column) != self._rows:
            raise DataError(
                f"{source} has {self._rows:,} {self.unit}s, and {labels.source} has "
                f"{len(labels.column):,} labels"
            )
        rest = blocks(_BATCH_CELLS // width)
        first = next(rest)
        _check_numbers(source, first.dtype)
        self.head = first.reshape(len(first), width).astype(np.float64)
        self._blocks, self._labels, self._read = chain([first], rest), labels, 0
        sample = list(map(cells_of, self.head[:SAMPLE_ROWS].T))
        names = pixel_names(self.image_shape) if self.image_shape else []
        if labels:
            names = [*(names or map(positional_name, range(width))), "label"]
            sample.append(cells_of(_part(labels.column, slice(SAMPLE_ROWS))))
        super().__init__(source, names or None, sample)
        self.array_width, self.own_label = width, width if labels else None

    def done(self) -> float:
        return self._read / self._rows

    def _batches(self, wanted: Sequence[int]) -> Iterator[Batch]:
        for block in self._blocks:
            rows = slice(self._read, self._read + len(block))
            self._read = rows.stop
            numbers = block.reshape(len(block), -1).astype(np.float64)
            columns: dict[int, Column] = dict(enumerate(numbers.T))
            if self._labels:
                columns[len(columns)] = _part(self._labels.column, rows)
            yield Batch(self, columns, range(rows.start + 1, rows.stop + 1), numbers=numbers)


def _checked_width(source: str, shape: tuple[int, ...]) -> int:
    if len(shape) == 1:
        raise DataError(
            f"{source} has one value in each row, as labels do; give the images too, as a file of "
            "their own beside it"
        )
    if len(shape) > 4 or not all(shape):
        raise DataError(
            f"{source} has the shape {sides(shape)}; images need a count, a height, a width and "
            "perhaps channels"
        )
    if len(shape) > 2:
        check_pixels(source, shape[1:])
    check_width(source, prod(shape[1:]))
    return prod(shape[1:])


def _check_numbers(source: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in _NUMBERS:
        raise DataError(f"{source} holds values of type {dtype.name}, and not real numbers")


def _one_hot(array: NDArray[Any]) -> bool:
    return bool((np.count_nonzero(array, axis=1) == 1).all() and (array.max(axis=1) == 1).all())


def _part(column: Column, rows: slice) -> Column:
    return Words(column.distinct, column.index[rows]) if isinstance(column, Words) else column[rows]
