"""The forest engine's part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.errors import ModelError
from yett_models.forest.floating import FloatForest
from yett_models.forest.integer import MAX_FORESTS, IntegerForest
from yett_models.model import Model, Tensors
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

_TIE_DECIMALS = 12
_PARTS = {"integer": IntegerForest, "floating": FloatForest}


class Forest(NamedTuple):
    """`unit` is what an integer score of 1 is worth in the float model."""

    integer: IntegerForest
    floating: FloatForest
    unit: float


@dataclass(frozen=True, eq=False)
class ForestParameters:
    """The forests of one bank. Each request names one, and `chosen` is the one that judges here."""

    forests: tuple[Forest, ...]
    attacks: NDArray[np.bool_]
    chosen: int = 0

    engine: ClassVar[str] = "forest"

    def __post_init__(self) -> None:
        if not 1 <= len(self.forests) <= MAX_FORESTS:
            raise ModelError(f"a model has 1 to {MAX_FORESTS} forests, not {len(self.forests):,}")
        for integer, floating, unit in self.forests:
            if not 0 < unit < np.inf:
                raise ModelError("a forest's unit must be a positive number")
            if self.attacks.dtype != np.bool_ or self.attacks.shape != integer.known.shape:
                raise ModelError("a forest needs one attack flag for each class")
            if any(part.shape != getattr(integer, n).shape for n, part in vars(floating).items()):
                raise ModelError("its float and integer parameters do not match")

    @property
    def forest(self) -> Forest:
        return self.forests[self.chosen]

    @property
    def choices(self) -> int:
        return len(self.forests)

    def choose(self, forest: int) -> Self:
        return replace(self, chosen=forest)

    @property
    def detail_words(self) -> int:
        return len(self.attacks)

    def judge(self, records: Codes) -> Verdicts:
        # Numba is slow to import, and a run on a device never needs it.
        from yett_models.forest.reference import judge

        return judge(self.forest.integer, self.attacks, records)

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        integer, floating, _ = self.forest
        totals = np.where(integer.known, floating.sums(integer, values), -np.inf)
        # Equal votes must tie, whatever the order in which they were added.
        return totals.round(_TIE_DECIMALS).argmax(axis=1).astype(np.uint8)

    def margin(self, score: NDArray[Any]) -> Floats:
        return score * self.forest.unit

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        totals = self.margin(verdicts.details.view(np.int32))
        known = np.flatnonzero(self.forest.integer.known).tolist()
        return {f"score_{classes[number]}": totals[:, number] for number in known}

    def probabilities(self, verdicts: Verdicts) -> Floats:
        """A column for each class. Sums that are not shares are logits, as boosting leaves them."""
        integer, floating, _ = self.forest
        totals = self.margin(verdicts.details[:, : self.detail_words].view(np.int32))
        whole = floating.scores.sum(axis=1) * len(integer.shape.roots)
        if floating.base.any() or floating.scores.min() < 0 or not np.allclose(whole, 1):
            totals = np.where(integer.known, totals, -np.inf)
            totals = np.exp(totals - totals.max(axis=1, keepdims=True))
        return totals / totals.sum(axis=1, keepdims=True)

    def check(self, schema: Schema) -> None:
        if any(forest.integer.column.max() >= len(schema) for forest in self.forests):
            raise ModelError("a node reads a column that the schema lacks")

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        tensors = {
            f"{number}.{part}.{field.name}": getattr(getattr(forest, part), field.name)
            for number, forest in enumerate(self.forests)
            for part, kind in _PARTS.items()
            for field in fields(kind)
        }
        units = [float(forest.unit) for forest in self.forests]
        return {"units": units}, tensors | {"attacks": self.attacks}

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        def part(number: int, name: str) -> Any:
            kind = _PARTS[name]
            return kind(*(tensors[f"{number}.{name}.{field.name}"] for field in fields(kind)))

        forests = (
            Forest(part(number, "integer"), part(number, "floating"), float(unit))
            for number, unit in enumerate(settings["units"])
        )
        return cls(tuple(forests), tensors["attacks"])


def forest_parameters(model: Model) -> ForestParameters:
    if not isinstance(model.parameters, ForestParameters):
        raise ModelError(f"this is a {model.engine} model, and a forest is needed")
    return model.parameters
