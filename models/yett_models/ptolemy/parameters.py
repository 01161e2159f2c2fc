"""A net with a detector as part of a model, and its form in the model file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.archive import part_of, within
from yett_models.codes import Codes, Floats
from yett_models.errors import ModelError
from yett_models.forest.parameters import ForestParameters
from yett_models.model import Model, OneChoice, Tensors
from yett_models.neural.parameters import NeuralParameters, neural_parameters
from yett_models.neural.paths.tracing import LAYER_FEATURES, Tracing
from yett_models.schema import Feature, Schema
from yett_models.verdicts import Verdicts, pack_verdicts, unpack_verdicts

CLASSES = ("clean", "adversarial")
CRAFTED = np.array([False, True])


@dataclass(frozen=True, eq=False)
class PtolemyParameters(OneChoice):
    """A verdict is that of `net`, whose details end with the verdict that `classifier` gives on
    what the net relays."""

    net: NeuralParameters
    classifier: ForestParameters

    engine: ClassVar[str] = "ptolemy"

    def __post_init__(self) -> None:
        if not self.net.integer.tracing:
            raise ModelError("a detector needs class paths")
        if self.classifier.choices != 1 or not np.array_equal(self.classifier.attacks, CRAFTED):
            raise ModelError("a detector's classifier is one forest, with two classes")
        self.classifier.check(reported_schema(self.net))

    @property
    def tracing(self) -> Tracing:
        assert self.net.integer.tracing
        return self.net.integer.tracing

    @property
    def attacks(self) -> NDArray[np.bool_]:
        return self.net.attacks

    @property
    def detail_words(self) -> int:
        return self.net.detail_words + 1 + self.classifier.detail_words

    def stages(self, model: Model) -> tuple[Model, ...]:
        return (
            Model(model.schema, self.net, model.classes, model.label, model.benign),
            Model(reported_schema(self.net), self.classifier, CLASSES),
        )

    def judge(self, records: Codes) -> Verdicts:
        verdicts = self.net.judge(records)
        second = pack_verdicts(self.classifier.judge(self.net.relayed(verdicts)))
        return verdicts._replace(details=np.hstack([verdicts.details, second]))

    def adversarial(self, verdicts: Verdicts) -> NDArray[np.bool_]:
        return self._classified(verdicts).attack

    def suspicion(self, verdicts: Verdicts) -> Floats:
        """From 0 to 1. A record is adversarial if this is above `limit`."""
        return self.classifier.margin(self._classified(verdicts).details[:, 1].view(np.int32))

    @property
    def limit(self) -> float:
        return float(self.classifier.margin(self.classifier.forest.integer.base)[0])

    def _classified(self, verdicts: Verdicts) -> Verdicts:
        return unpack_verdicts(verdicts.details[:, self.net.detail_words :])

    def float_classes(self, schema: Schema, values: Floats) -> NDArray[np.uint8]:
        return self.net.float_classes(schema, values)

    def margin(self, score: NDArray[Any]) -> Floats:
        return self.net.margin(score)

    def explain(self, verdicts: Verdicts, classes: Sequence[str]) -> dict[str, NDArray[Any]]:
        return {
            "adversarial": self.adversarial(verdicts).astype(np.int8),
            "adversarial_score": self.suspicion(verdicts),
            **self.net.explain(verdicts, classes),
        }

    def check(self, schema: Schema) -> None:
        self.net.check(schema)

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        (net, net_tensors), (forest, forest_tensors) = self.net.pack(), self.classifier.pack()
        tensors = within("net", net_tensors) | within("classifier", forest_tensors)
        return {"net": net, "classifier": forest}, tensors

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        return cls(
            NeuralParameters.unpack(settings["net"], part_of("net", tensors)),
            ForestParameters.unpack(settings["classifier"], part_of("classifier", tensors)),
        )


def reported_schema(net: NeuralParameters) -> Schema:
    """Of the classifier's records."""
    assert net.integer.tracing
    names = [*(f"output {number}" for number in range(net.integer.outputs)), "lead"]
    names += [f"{n} of layer {r.layer}" for r in net.integer.tracing.rules for n in LAYER_FEATURES]
    return Schema(tuple(map(Feature, names)))


def ptolemy_parameters(model: Model) -> PtolemyParameters:
    if not isinstance(model.parameters, PtolemyParameters):
        raise ModelError(f"this {model.engine} model has no detector; `yett guard` gives a net one")
    return model.parameters


def bare_net(model: Model) -> NeuralParameters:
    """A net, or that of a model with a detector, without it."""
    if isinstance(model.parameters, PtolemyParameters):
        return model.parameters.net.with_tracing(None)
    return neural_parameters(model)
