"""A model: a schema, class names, one engine's parameters, and where they came from."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from typing import Any, ClassVar, Protocol, Self, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MAX_RECORD_CODES, Codes, Floats
from yett_models.errors import ModelError
from yett_models.exemplars import Exemplars
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

Tensors = dict[str, NDArray[Any]]


class Parameters(Protocol):
    """The float and integer parameters of one engine."""

    engine: ClassVar[str]

    @property
    def attacks(self) -> NDArray[np.bool_]:
        """For each class that a verdict can name, whether it is an attack."""

    @property
    def detail_words(self) -> int:
        """The words that follow a verdict's first."""

    @property
    def choices(self) -> int:
        """How many forests a request may choose among. Other engines have one choice."""

    @property
    def chosen(self) -> int:
        """The one that `judge` uses."""

    def choose(self, forest: int) -> Self:
        """The same bank, judging as it does for a request that names this forest."""

    def judge(self, records: Codes) -> Verdicts:
        """Run the integer reference."""

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        """The class that the float model gives each row of the schema's values."""

    def margin(self, score: NDArray[Any]) -> Floats:
        """Integer scores in the float model's units, with any threshold at zero."""

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        """The verdicts' details, as named columns."""

    def check(self, schema: Schema) -> None:
        """Raise `ModelError` unless these parameters can read the schema's records."""

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        """Settings and tensors for the model file."""

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self: ...


@runtime_checkable
class Staged(Protocol):
    """Parameters that run on one engine after another."""

    def stages(self, model: "Model") -> tuple["Model", ...]: ...


@runtime_checkable
class Guarded(Protocol):
    """Parameters whose verdicts tell whether a record was crafted to fool them."""

    def adversarial(self, verdicts: Verdicts) -> NDArray[np.bool_]: ...


class OneChoice:
    """For the parameters of an engine whose bank holds one thing."""

    choices: ClassVar[int] = 1
    chosen: ClassVar[int] = 0

    def choose(self, forest: int) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class Model:
    """`classes` names the verdicts. `label` and `benign` say how the training table marked its
    rows, so that a test table needs no flags. `exemplars` never reach a device."""

    schema: Schema
    parameters: Parameters
    classes: tuple[str, ...] = ("benign", "attack")
    label: str | None = None
    benign: tuple[str, ...] = ()
    provenance: dict[str, Any] = field(default_factory=dict)
    exemplars: Exemplars | None = None

    def __post_init__(self) -> None:
        if not 0 < len(self.schema) <= MAX_RECORD_CODES:
            raise ModelError(
                f"a record holds 1 to {MAX_RECORD_CODES} codes, not {len(self.schema)}"
            )
        if len(self.classes) != len(self.parameters.attacks):
            raise ModelError(f"the model needs names for {len(self.parameters.attacks)} classes")
        self.parameters.check(self.schema)
        if self.exemplars is not None:
            self.exemplars.check(len(self.schema), len(self.classes))

    @property
    def engine(self) -> str:
        return self.parameters.engine

    @property
    def stages(self) -> tuple["Model", ...]:
        """What a device loads, an engine's model in each. A net's outputs, as codes, are the
        records of the stage after it."""
        return self.parameters.stages(self) if isinstance(self.parameters, Staged) else (self,)

    @property
    def knows_attacks(self) -> bool:
        """False for a plain classifier, trained on data with no benign class."""
        return bool(self.benign or self.parameters.attacks.any())

    @property
    def verdict_words(self) -> int:
        return 1 + self.parameters.detail_words

    @cached_property
    def fingerprint(self) -> int:
        """64 bits that tell this model from any that could judge differently."""
        settings, tensors = self.parameters.pack()
        return int.from_bytes(digest([self.engine, self.schema.to_json(), settings], tensors)[:8])

    def choose(self, forest: int) -> "Model":
        """The model as it judges requests that name this forest. It loads just the same."""
        check_choice(forest, self.parameters.choices)
        return replace(self, parameters=self.parameters.choose(forest))

    def judge(self, records: Codes) -> Verdicts:
        return self.parameters.judge(records)

    def float_classes(self, values: Floats) -> NDArray[np.uint8]:
        """As a verdict's `class_index`, with nothing rounded, clamped or saturated."""
        return self.parameters.float_classes(self.schema, values)


def check_choice(forest: int, choices: int) -> None:
    if not (isinstance(forest, Integral) and 0 <= forest < choices):
        held = f"forests 0 to {choices - 1}" if choices > 1 else "no forests to choose among"
        raise ModelError(f"there is no forest {forest!r}; the model has {held}")


def digest(description: object, tensors: Tensors) -> bytes:
    """SHA-256 of a JSON value and of tensors, whatever their order."""
    sha = hashlib.sha256(json.dumps(description, sort_keys=True).encode())
    for name, tensor in sorted(tensors.items()):
        sha.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        sha.update(tensor.tobytes())
    return sha.digest()
