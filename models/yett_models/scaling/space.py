"""The float model's space: how a row of values becomes a point, with nothing rounded or clamped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import FIRST_CATEGORY, MISSING, ZERO, Floats
from yett_models.errors import ModelError
from yett_models.scaling.integer import Integers, Scale, Scaling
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

    def describe(self, feature: Feature) -> dict[str, Any]:
        """As a JSON object, with the range of the training rows in the feature's own units."""
        low = high = None
        if self.scale != Scale.MATCH:
            ends = self.centre + np.array([-1, 1]) * self.width / (self.gain or 1) / 2
            low, high = (
                ends if self.scale == Scale.LINEAR else feature.value(ends + ZERO)
            ).tolist()
        scale = Scale(self.scale).name.lower()
        return {"name": self.name(feature), "scale": scale, "low": low, "high": high}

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

    def __len__(self) -> int:
        return self.column.size

    @property
    def axes(self) -> list[Axis]:
        return list(map(Axis, *(field.tolist() for field in vars(self).values())))

    @property
    def widest(self) -> float:
        return float(self.width.max()) or 1.0

    def points(self, schema: Schema, values: Floats, infinity: float | None = None) -> Floats:
        """An infinite value lies at `infinity`: by default, where a kNN coordinate's range ends."""
        end = infinity or self.widest / FILLED / 2
        places = [a.places(schema.features[a.column], values[:, a.column], end) for a in self.axes]
        return np.column_stack(places)


def pack_scaling(space: Space, scaling: Scaling) -> dict[str, NDArray[Any]]:
    """As tensors of a model file."""
    parts = {"space": space, "scaling": scaling}
    return {f"{p}.{name}": each for p, part in parts.items() for name, each in vars(part).items()}


def unpack_scaling(tensors: Mapping[str, NDArray[Any]]) -> tuple[Space, Scaling]:
    space = Space(*(tensors[f"space.{field.name}"] for field in fields(Space)))
    scaling = Scaling(*(tensors[f"scaling.{field.name}"] for field in fields(Scaling)))
    alike = all(each.shape == (len(scaling),) for each in vars(space).values())
    if not (alike and np.array_equal(space.column, scaling.column)):
        raise ModelError("its float and integer parameters do not match")
    return space, scaling
