"""The float model's space: how a row of values becomes a point, with nothing rounded or clamped."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from yett_models.codes import FIRST_CATEGORY, MISSING, ZERO, Floats
from yett_models.knn.integer import Integers, Scale
from yett_models.schema import Feature, Schema

# The widest dimension's training rows take this share of a coordinate's range. The rest lets a
# value beyond them show as distance.
FILLED = 3 / 4


class Axis(NamedTuple):
    """One dimension. A value's place is `(read(value) - centre) * gain`, and the training rows lie
    within `width / 2` of zero. `missing` is the place of a missing value."""

    column: int
    scale: int
    category: int
    centre: float
    gain: float
    width: float
    missing: float

    def places(self, feature: Feature, values: Floats, infinity: float) -> Floats:
        with np.errstate(invalid="ignore", over="ignore"):
            places = (self._read(feature, values) - self.centre) * self.gain
        if self.scale != Scale.MATCH:
            places = np.where(np.isinf(values), np.copysign(infinity, values), places)
        return np.where(np.isnan(values), self.missing, places)

    def _read(self, feature: Feature, values: Floats) -> Floats:
        if self.scale == Scale.MATCH:
            return (feature.encode(values) == self.category).astype(np.float64)
        return feature.position(values) - ZERO if self.scale == Scale.LOGARITHMIC else values

    def name(self, feature: Feature) -> str:
        if self.scale != Scale.MATCH:
            return feature.name
        if self.category == MISSING:
            return f"{feature.name} is missing"
        if feature.categories is None:
            return f"{feature.name} = {feature.value(self.category):.4g}"
        return f"{feature.name} = {feature.categories[self.category - FIRST_CATEGORY]}"


@dataclass(frozen=True, eq=False)
class Space:
    """The fields of `Axis`, with an entry for each dimension."""

    column: Integers
    scale: Integers
    category: Integers
    centre: Floats
    gain: Floats
    width: Floats
    missing: Floats

    @classmethod
    def of(cls, axes: Sequence[Axis]) -> Self:
        column, scale, category, *numbers = zip(*axes, strict=True)
        whole = np.array([column, scale, category], np.int32)
        return cls(*whole, *np.array(numbers, np.float64))

    @property
    def axes(self) -> list[Axis]:
        return list(map(Axis, *(field.tolist() for field in vars(self).values())))

    @property
    def widest(self) -> float:
        return float(self.width.max()) or 1.0

    def points(self, schema: Schema, values: Floats) -> Floats:
        """An infinity lies where a coordinate's range ends."""
        end = self.widest / FILLED / 2
        places = [a.places(schema.features[a.column], values[:, a.column], end) for a in self.axes]
        return np.column_stack(places)
