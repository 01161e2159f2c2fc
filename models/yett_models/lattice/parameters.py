"""The lattice engine's part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.errors import ModelError
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import IntegerLattice
from yett_models.model import OneChoice, Tensors
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

_INTEGER_TENSORS = ("column", "shift", "base", "last", "table", "vertices", "ports")


@dataclass(frozen=True, eq=False)
class LatticeParameters(OneChoice):
    """`unit` is what one step of the integer score is worth in the float model."""

    floating: FloatLattice
    integer: IntegerLattice
    unit: float

    engine: ClassVar[str] = "lattice"
    detail_words: ClassVar[int] = 0

    @property
    def attacks(self) -> NDArray[np.bool_]:
        return np.array([False, True])

    def judge(self, records: Codes) -> Verdicts:
        # Numba is slow to import, and a run on a device never needs it.
        from yett_models.lattice.reference import judge

        return judge(self.integer, records)

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        return (self.floating.scores(schema, values) >= self.floating.threshold).astype(np.uint8)

    def margin(self, score: NDArray[Any]) -> Floats:
        return (score.astype(np.float64) - self.integer.threshold) * self.unit

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        return {}

    def check(self, schema: Schema) -> None:
        if max(self.integer.column.max(), self.integer.ports.max(initial=0)) >= len(schema):
            raise ModelError("a lattice reads a column that the schema lacks")

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        calibrators = [calibrator for row in self.floating.calibrators for calibrator in row]
        settings = {
            "interpolation": self.integer.interpolation,
            "threshold": int(self.integer.threshold),
            "float_threshold": float(self.floating.threshold),
            "unit": float(self.unit),
        }
        tensors = {f"integer.{name}": getattr(self.integer, name) for name in _INTEGER_TENSORS}
        return settings, tensors | {
            "float.vertices": self.floating.vertices,
            "float.keypoints": np.concatenate([c.keypoints for c in calibrators]),
            "float.outputs": np.concatenate([c.outputs for c in calibrators]),
            "float.lengths": np.array([(len(c.keypoints), len(c.outputs)) for c in calibrators]),
            "float.missing": np.array([c.missing for c in calibrators], np.float64),
            "float.companded": np.array([c.companded for c in calibrators]),
        }

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        integer = IntegerLattice(
            interpolation=settings["interpolation"],
            threshold=settings["threshold"],
            **{name: tensors[f"integer.{name}"] for name in _INTEGER_TENSORS},
        )
        ends = np.cumsum(tensors["float.lengths"], axis=0)[:-1]
        calibrators = [
            Calibrator(*fields)
            for fields in zip(
                integer.column.ravel().tolist(),
                np.split(tensors["float.keypoints"], ends[:, 0]),
                np.split(tensors["float.outputs"], ends[:, 1]),
                tensors["float.missing"].tolist(),
                tensors["float.companded"].tolist(),
                strict=True,
            )
        ]
        starts = range(0, len(calibrators), integer.rank)
        floating = FloatLattice(
            integer.interpolation,
            tuple(tuple(calibrators[start : start + integer.rank]) for start in starts),
            tensors["float.vertices"],
            float(settings["float_threshold"]),
        )
        return cls(floating, integer, float(settings["unit"]))
