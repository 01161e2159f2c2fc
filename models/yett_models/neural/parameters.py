"""The neural engine's part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import ZERO, Codes, Floats
from yett_models.errors import ModelError
from yett_models.model import Model, OneChoice, Tensors
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.instructions import assemble
from yett_models.neural.integer import IntegerLayer, IntegerNet, detail_words
from yett_models.neural.layers import Pool
from yett_models.neural.paths.compiler import compile_paths, traced
from yett_models.neural.paths.tracing import Tracing
from yett_models.neural.program import check_program
from yett_models.neural.window import Window
from yett_models.scaling.space import pack_scaling, unpack_scaling
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

_FLOAT = ("weights", "bias")
_INTEGER = (*_FLOAT, "shift")


@dataclass(frozen=True, eq=False)
class NeuralParameters(OneChoice):
    """`unit` is what one step of an integer output is worth in the float net."""

    floating: FloatNet
    integer: IntegerNet
    unit: float
    attacks: NDArray[np.bool_]

    engine: ClassVar[str] = "neural"

    def __post_init__(self) -> None:
        if not 0 < self.unit < np.inf:
            raise ModelError("a net's unit must be a positive number")
        if self.attacks.dtype != np.bool_ or self.attacks.shape != (self.integer.outputs,):
            raise ModelError("a net needs one attack flag for each output")
        if [n.shape for n in self.floating.layers] != [n.shape for n in self.integer.layers]:
            raise ModelError("its float and integer layers do not match")
        if not self.integer.tracing:
            check_program(self.integer)
        elif not np.array_equal(self.integer.program, compile_paths(self.integer)):
            raise ModelError("a net with a detector runs the program that its detector compiles to")

    def with_program(self, text: str) -> Self:
        """The same layers, run by a program in assembly."""
        return replace(self, integer=replace(self.integer, program=assemble(text)))

    def with_tracing(self, tracing: Tracing | None) -> Self:
        """The same layers, with their paths extracted in this way or not at all."""
        return replace(self, integer=traced(self.integer, tracing))

    @property
    def detail_words(self) -> int:
        return detail_words(self.integer.reported)

    def judge(self, records: Codes) -> Verdicts:
        # Numba is slow to import, and a run on a device never needs it.
        from yett_models.neural.reference import judge

        return judge(self.integer, self.attacks, records)

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        logits = self.floating.outputs(self.floating.inputs(schema, values))
        return logits.argmax(axis=1).astype(np.uint8)

    def margin(self, score: NDArray[Any]) -> Floats:
        return score * self.unit

    def reported(self, verdicts: Verdicts) -> NDArray[np.int16]:
        """The outputs, and then any features of the path."""
        return np.ascontiguousarray(verdicts.details[:, 1:]).view("<i2")[:, : self.integer.reported]

    def outputs(self, verdicts: Verdicts) -> NDArray[np.int16]:
        """A column for each class."""
        return self.reported(verdicts)[:, : self.integer.outputs]

    def relayed(self, verdicts: Verdicts) -> Codes:
        """What it reports, as the records of another engine."""
        return self.reported(verdicts).view(np.uint16) ^ np.uint16(ZERO)

    def probabilities(self, verdicts: Verdicts) -> Floats:
        """A column for each class."""
        logits = self.margin(self.outputs(verdicts))
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        logits = self.margin(self.outputs(verdicts))
        columns = {f"score_{name}": logits[:, number] for number, name in enumerate(classes)}
        return {"clamped": verdicts.details[:, 0], **columns}

    def check(self, schema: Schema) -> None:
        if self.integer.scaling.column.max() >= len(schema):
            raise ModelError("an input reads a column that the schema lacks")

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        tensors = pack_scaling(self.floating.space, self.integer.scaling)
        layers = []
        pairs = zip(self.floating.layers, self.integer.layers, strict=True)
        for number, (floating, integer) in enumerate(pairs):
            layers.append({"window": asdict(integer.window), "pool": isinstance(integer, Pool)})
            if isinstance(floating, FloatLayer) and isinstance(integer, IntegerLayer):
                layers[-1]["relu"] = bool(integer.relu)
                tensors |= {f"{number}.float.{n}": getattr(floating, n) for n in _FLOAT}
                tensors |= {f"{number}.integer.{n}": getattr(integer, n) for n in _INTEGER}
        settings: dict[str, Any] = {"layers": layers, "limit": self.floating.limit}
        settings["unit"] = float(self.unit)
        program = self.integer.program
        if tracing := self.integer.tracing:
            # Its program is compiled when it is read, so a file gains from a better compiler.
            program = traced(self.integer, None).program
            settings["tracing"], tensors["class_paths"] = tracing.to_json(), tracing.class_paths
        return settings, tensors | {"program": program, "attacks": self.attacks}

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        def layers(kind: Any, part: str, names: Sequence[str]) -> tuple[Any, ...]:
            return tuple(
                Pool(Window.from_json(layer["window"]))
                if layer["pool"]
                else kind(
                    Window.from_json(layer["window"]),
                    relu=layer["relu"],
                    **{name: tensors[f"{number}.{part}.{name}"] for name in names},
                )
                for number, layer in enumerate(settings["layers"])
            )

        space, scaling = unpack_scaling(tensors)
        integer = IntegerNet(scaling, layers(IntegerLayer, "integer", _INTEGER), tensors["program"])
        if "tracing" in settings:
            integer = traced(
                integer, Tracing.from_json(settings["tracing"], tensors["class_paths"])
            )
        floating = FloatNet(space, layers(FloatLayer, "float", _FLOAT), settings["limit"])
        return cls(floating, integer, float(settings["unit"]), tensors["attacks"])


def neural_parameters(model: Model) -> NeuralParameters:
    if not isinstance(model.parameters, NeuralParameters):
        raise ModelError(f"this is a {model.engine} model, and a neural net is needed")
    return model.parameters
