"""Reading a table by a schema that is already fixed."""

import logging
from collections.abc import Sequence

import numpy as np

from yett_models import codes
from yett_models.codes import Floats
from yett_models.data.columns import Column, Words, as_words
from yett_models.data.spelling import (
    category_key,
    named_position,
    positional_name,
    quote,
    resembles_number,
)
from yett_models.data.table import Batch, Table
from yett_models.errors import DataError
from yett_models.schema import Feature, Schema

log = logging.getLogger(__name__)

# Pixels that end at or below the first are fractions, and at or above the second, whole levels.
_FRACTIONS, _LEVELS = 1, 16


def align_positions(
    table: Table, schema: Schema, label: str | None = None, classes: Sequence[str] = ()
) -> None:
    """Check a table with no header against the one trained on. It may lack the `label` column,
    whose values were `classes`."""
    positions = [named_position(name) for name in schema.names]
    if not table.positional or None in positions:
        return
    width, expected = len(table.names), schema.table_columns
    shape = f"{table.source} has no header and {width} columns"
    if expected is None:
        if width > (read := 1 + max(p or 0 for p in positions)):
            log.warning("%s; only its first %d are read", shape, read)
        return
    if width == expected:
        return
    mismatch = f"{shape}, and the training table had {expected}"
    place = named_position(label) if label else None
    if width != expected - 1 or place is None:
        raise DataError(f"{mismatch}; there is no telling which is which")
    # Had a feature gone instead, the labels would be in their own place or the one before.
    known = set(map(category_key, classes))
    for column in range(max(place - 1, 0), min(place + 1, width)):
        if known.issuperset(map(category_key, table.sample[column])):
            raise DataError(
                f"{mismatch}; {table.names[column]} looks like the label, so a feature may be "
                "missing. If it is a feature, add a header with the model's column names"
            )
    log.warning("%s; the one that it lacks is taken to be the label, %s", mismatch, label)
    table.rename([positional_name(n) for n in range(expected) if n != place])


def check_same_width(table: Table, first: Table) -> None:
    if table.positional and first.positional and table.names != first.names:
        raise DataError(
            f"{table.source} has {len(table.names)} columns and {first.source} has "
            f"{len(first.names)}; with no header, they cannot be matched"
        )


def match_columns(table: Table, names: Sequence[str], needed_by: str) -> list[int]:
    """The position of each named column."""
    found = [table.find(name) for name in names]
    # Of two names that differ only in case, the one spelt as the column is gets it.
    exact = {
        n for n, name in zip(found, names, strict=True) if n is not None and table.names[n] == name
    }
    for name, column in zip(names, found, strict=True):
        if column is None or (column in exact and table.names[column] != name):
            raise table.lacks(name, needed_by, taken=found)
    return [column for column in found if column is not None]


def not_a_number(place: str, cell: str) -> DataError:
    message = f"{place}: {quote(cell.strip())} is not a number"
    if resembles_number(cell):
        message += "; write numbers with a decimal point, and no unit or thousands separator"
    return DataError(message)


class Converter:
    """Turns columns into a schema's values."""

    def __init__(self, schema: Schema) -> None:
        self._category_codes = [_category_codes(feature) for feature in schema.features]
        self._numeric = not any(feature.categorical for feature in schema.features)
        self._brightest = schema.image.brightest if schema.image else None

    def values(self, columns: Sequence[Column]) -> Floats:
        """Text in a numeric column becomes NaN: `checked_values` refuses it instead."""
        values = np.empty((len(columns), len(columns[0])))
        for row, column, known in zip(values, columns, self._category_codes, strict=True):
            if known is not None:
                row[:] = _encode_categories(as_words(column), known)
            else:
                row[:] = column.numbers() if isinstance(column, Words) else column
        return values.T

    def checked_values(self, batch: Batch, positions: Sequence[int]) -> Floats:
        numbers = batch.numbers
        if numbers is None or not self._numeric or positions != list(range(numbers.shape[1])):
            numbers = self._by_column(batch, positions)
        if self._brightest:
            self._check_brightness(batch.table.source, numbers, self._brightest)
        return numbers

    def _check_brightness(self, source: str, pixels: Floats, usual: float) -> None:
        """Once, on the first pixels that are not blank."""
        found = pixels.max(where=np.isfinite(pixels), initial=0)
        if found:
            self._brightest = None
        if 0 < min(found, usual) <= _FRACTIONS and max(found, usual) >= _LEVELS:
            log.warning(
                "the pixels of %s reach %g, and the model's reach %g; scale them alike",
                *(source, found, usual),
            )

    def _by_column(self, batch: Batch, positions: Sequence[int]) -> Floats:
        faults = [
            (row, n, column.cell(row))
            for n, known in zip(positions, self._category_codes, strict=True)
            if known is None and isinstance(column := batch.columns[n], Words)
            if (row := column.first_text()) is not None
        ]
        if faults:
            row, n, cell = min(faults)
            raise not_a_number(batch.locate(row, n), cell)
        return self.values([batch.columns[n] for n in positions])


def _category_codes(feature: Feature) -> dict[str, float] | None:
    if feature.categories is None:
        return None
    known: dict[str, float] = {"": np.nan}
    for code, category in enumerate(feature.categories, codes.FIRST_CATEGORY):
        known.setdefault(category_key(category), code)
    return known


def _encode_categories(words: Words, known: dict[str, float]) -> Floats:
    return words.map(lambda word: known.get(category_key(word), codes.UNSEEN), np.float64)
