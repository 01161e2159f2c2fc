"""A hybrid's part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.archive import part_of, within
from yett_models.codes import NEGATIVE_INFINITY, POSITIVE_INFINITY, ZERO, Codes, Floats, expand
from yett_models.errors import ModelError
from yett_models.lattice.parameters import LatticeParameters
from yett_models.model import Model, OneChoice, Tensors
from yett_models.neural.parameters import NeuralParameters
from yett_models.neural.program import follow
from yett_models.schema import Feature, Schema
from yett_models.verdicts import Verdicts


@dataclass(frozen=True, eq=False)
class HybridParameters(OneChoice):
    """The outputs of `net` are its units. Each, plus `ZERO`, is a code of the record that `lattice`
    judges. So the least output is the code for a missing value."""

    net: NeuralParameters
    lattice: LatticeParameters

    engine: ClassVar[str] = "hybrid"
    detail_words: ClassVar[int] = 0

    def __post_init__(self) -> None:
        if fault := follow(self.net.integer).fault:
            raise ModelError(f"the program of a hybrid's net stops with {fault}")
        if self.net.attacks.any():
            raise ModelError("the outputs of a hybrid's net are not attacks")
        self.lattice.check(unit_schema(self.net))

    @property
    def attacks(self) -> NDArray[np.bool_]:
        return self.lattice.attacks

    def stages(self, model: Model) -> tuple[Model, ...]:
        units = unit_schema(self.net)
        return (
            Model(model.schema, self.net, tuple(units.names)),
            Model(units, self.lattice, model.classes, model.label, model.benign),
        )

    def judge(self, records: Codes) -> Verdicts:
        return self.lattice.judge(unit_records(self.net, records))

    def float_scores(self, schema: Schema, values: Floats) -> Floats:
        units = self.net.floating.outputs(self.net.floating.inputs(schema, values))
        positions = (ZERO + units / self.net.unit).clip(NEGATIVE_INFINITY, POSITIVE_INFINITY)
        return self.lattice.floating.scores(unit_schema(self.net), expand(positions))

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        called = self.float_scores(schema, values) >= self.lattice.floating.threshold
        return called.astype(np.uint8)

    def margin(self, score: NDArray[Any]) -> Floats:
        return self.lattice.margin(score)

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        return self.lattice.explain(verdicts, classes)

    def check(self, schema: Schema) -> None:
        self.net.check(schema)

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        (net, net_tensors), (lattice, lattice_tensors) = self.net.pack(), self.lattice.pack()
        tensors = within("net", net_tensors) | within("lattice", lattice_tensors)
        return {"net": net, "lattice": lattice}, tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        return cls(
            NeuralParameters.unpack(settings["net"], part_of("net", tensors)),
            LatticeParameters.unpack(settings["lattice"], part_of("lattice", tensors)),
        )


def unit_schema(net: NeuralParameters) -> Schema:
    return Schema(tuple(Feature(f"unit {number}") for number in range(net.integer.outputs)))


def unit_records(net: NeuralParameters, records: Codes) -> Codes:
    """What the lattices read, for these records of the hybrid's own schema."""
    return net.relayed(net.judge(records))
