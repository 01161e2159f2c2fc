"""The record schema: which features a record holds, and how each becomes a code."""

import json
import zlib
from collections.abc import Container
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from yett_models import codes
from yett_models.codes import Codes, Floats
from yett_models.image import Image

_CACHED_ROWS = 16384  # few enough that a column stays in the CPU's cache while it is encoded


@dataclass(frozen=True)
class Feature:
    """One column. It is categorical if it has `categories`, and numeric otherwise.

    A number `x` is coded as `(x - offset) / 2**exponent`; category `i` as `FIRST_CATEGORY + i`.
    """

    name: str
    exponent: int = 0
    offset: float = 0.0
    categories: tuple[str, ...] | None = None

    @property
    def categorical(self) -> bool:
        return self.categories is not None

    def scale(self, values: ArrayLike) -> Floats:
        with np.errstate(over="ignore"):
            return np.ldexp(np.asarray(values, np.float64) - self.offset, -self.exponent)

    def position(self, values: ArrayLike) -> Floats:
        """Where numbers lie on the axis of codes, before rounding."""
        return codes.compand(self.scale(values))

    def value(self, positions: ArrayLike) -> Floats:
        """The numbers that codes, or positions between codes, stand for."""
        return np.ldexp(codes.expand(positions), self.exponent) + self.offset

    def encode(self, values: Floats) -> Codes:
        if self.categorical:
            return np.nan_to_num(values, nan=codes.MISSING).astype(np.uint16)
        return codes.encode_numbers(self.scale(values) if self.exponent or self.offset else values)


@dataclass(frozen=True)
class Schema:
    """The features of a record, in order.

    A matrix of *values* has one float column per feature: numbers as they were read, categories
    as their codes, and NaN where a cell is missing.

    If the features are named by their places in a table with no header, `table_columns` is that
    table's width: nothing else can show that a later table has lost or gained a column. If they
    are the pixels of an `image`, it has their shape.
    """

    features: tuple[Feature, ...]
    table_columns: int | None = None
    image: Image | None = None

    def __len__(self) -> int:
        return len(self.features)

    @property
    def names(self) -> list[str]:
        return [feature.name for feature in self.features]

    @property
    def hash(self) -> int:
        """Equal where codes mean the same."""
        meaning = [(f.name, f.categories, f.exponent, float(f.offset)) for f in self.features]
        return zlib.crc32(json.dumps(meaning).encode())

    def selection(self, read: Container[int]) -> dict[str, list[str]]:
        """The provenance's account of a model that reads these columns."""
        return {
            "selected": [name for column, name in enumerate(self.names) if column in read],
            "left_out": [name for column, name in enumerate(self.names) if column not in read],
        }

    def encode(self, values: Floats) -> Codes:
        """Turn a matrix of values into records."""
        records = np.empty(values.shape, np.uint16)
        if len({(f.exponent, f.offset, f.categorical) for f in self.features}) == 1:
            # An image's pixels share a scale, so its many columns need not be taken one by one.
            length = _CACHED_ROWS // len(self) + 1
            for start in range(0, len(values), length):
                rows = slice(start, start + length)
                records[rows] = self.features[0].encode(values[rows])
            return records
        for start in range(0, len(values), _CACHED_ROWS):
            rows = slice(start, start + _CACHED_ROWS)
            columns = np.ascontiguousarray(values[rows].T)
            coded = [f.encode(column) for f, column in zip(self.features, columns, strict=True)]
            records[rows] = np.transpose(coded)
        return records

    def to_json(self) -> dict[str, Any]:
        return {key: part for key, part in asdict(self).items() if key != "image" or part}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Schema":
        features = tuple(
            Feature(
                str(entry["name"]),
                int(entry["exponent"]),
                float(entry["offset"]),
                None if entry["categories"] is None else tuple(map(str, entry["categories"])),
            )
            for entry in stored["features"]
        )
        image = Image.from_json(stored["image"], len(features)) if "image" in stored else None
        return cls(features, stored["table_columns"], image)
