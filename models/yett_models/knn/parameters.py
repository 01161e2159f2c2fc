"""The kNN engine's part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.errors import ModelError
from yett_models.knn.integer import IntegerKnn, Widths
from yett_models.knn.neighbours import Neighbours, detail_words
from yett_models.model import Model, OneChoice, Tensors
from yett_models.scaling.space import Space, pack_scaling, unpack_scaling
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

_TENSORS = ("references", "classes", "attacks")


@dataclass(frozen=True, eq=False)
class KnnParameters(OneChoice):
    """`unit` is what one step of a coordinate is worth in the float model, which has the `space`
    and the references' `points` in it. `rows` has each reference's training row, counted from 0."""

    integer: IntegerKnn
    unit: float
    space: Space
    points: Floats
    rows: NDArray[np.int64]

    engine: ClassVar[str] = "knn"

    @property
    def attacks(self) -> NDArray[np.bool_]:
        return self.integer.attacks

    @property
    def detail_words(self) -> int:
        return detail_words(self.integer.neighbours)

    def judge(self, records: Codes) -> Verdicts:
        # Numba is slow to import, and a run on a device never needs it.
        from yett_models.knn.reference import judge

        return judge(self.integer, records)

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        from yett_models.knn.float_search import float_nearest
        from yett_models.knn.reference import vote

        points = self.space.points(schema, values)
        index = float_nearest(self.points, points, self.integer.neighbours)
        return vote(self.integer.classes[index].astype(np.uint32))[0].astype(np.uint8)

    def margin(self, score: NDArray[Any]) -> Floats:
        """Integer distances as Euclidean ones."""
        return np.sqrt(np.ldexp(score.astype(np.float64), self.integer.shift)) * self.unit

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        found = Neighbours.of(verdicts)
        columns: dict[str, NDArray[Any]] = {"votes": found.votes}
        for place in range(self.integer.neighbours):
            columns[f"neighbour_{place + 1}"] = found.reference[:, place]
            columns[f"distance_{place + 1}"] = self.margin(found.distance[:, place])
        return columns

    def check(self, schema: Schema) -> None:
        if self.integer.scaling.column.max() >= len(schema):
            raise ModelError("a dimension reads a column that the schema lacks")

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        knn = self.integer
        settings = {
            "neighbours": int(knn.neighbours),
            "widths": list(map(int, knn.widths)),
            "shift": int(knn.shift),
            "unit": float(self.unit),
        }
        tensors = {f"integer.{name}": getattr(knn, name) for name in _TENSORS}
        tensors |= {"float.points": self.points, "rows": self.rows}
        return settings, tensors | pack_scaling(self.space, knn.scaling)

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        space, scaling = unpack_scaling(tensors)
        integer = IntegerKnn(
            scaling=scaling,
            neighbours=settings["neighbours"],
            widths=Widths(*settings["widths"]),
            shift=settings["shift"],
            **{name: tensors[f"integer.{name}"] for name in _TENSORS},
        )
        points, rows = tensors["float.points"], tensors["rows"]
        if points.shape != integer.references.shape or rows.shape != integer.classes.shape:
            raise ModelError("its float and integer parameters do not match")
        return cls(integer, float(settings["unit"]), space, points, rows)


def knn_parameters(model: Model) -> KnnParameters:
    if not isinstance(model.parameters, KnnParameters):
        raise ModelError(f"this is a {model.engine} model, and only a kNN model has references")
    return model.parameters
