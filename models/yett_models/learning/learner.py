"""The learner: from labels on mirrored records to the next model, and the next rules."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from yett_models.archive import part_of, within
from yett_models.data.labels import attack_flags, benign_classes
from yett_models.data.spelling import category_key, tidy
from yett_models.errors import ModelError
from yett_models.exemplars import Exemplars
from yett_models.forest.fitting import fit_forest
from yett_models.forest.options import ForestOptions
from yett_models.forest.parameters import ForestParameters, forest_parameters
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import ONE, TOKEN, Bucket, Mirrored, Mirroring, Rule, Trigger
from yett_models.model import Model, Tensors
from yett_models.model_file import pack_model, unpack_model
from yett_models.verdicts import Verdicts


class Update(NamedTuple):
    """If `swapped`, the model or the mirroring changed, and both are to be loaded. `refused` and
    `rolled_back` give reasons."""

    swapped: bool = False
    refused: str | None = None
    rolled_back: str | None = None
    new_classes: tuple[str, ...] = ()


@dataclass(eq=False)
class Learner:
    options: LearnOptions
    model: Model
    previous: Model | None
    classes: tuple[str, ...]
    buffer: Exemplars
    fresh: int = 0

    @classmethod
    def start(cls, model: Model, options: LearnOptions) -> Self:
        if forest_parameters(model).choices > 1:
            raise ModelError("this model has several forests, and only a single one can learn")
        if not model.exemplars:
            raise ModelError("this model remembers no rows; give some with --remember DATA")
        return cls(options, model, None, model.classes, model.exemplars)

    @property
    def mirroring(self) -> Mirroring:
        triggers = {Rule.RANDOM: Trigger(chance=int(self.options.budget * ONE) + 1)}
        return Mirroring(int(self.options.budget * TOKEN), 64, triggers, None, self.options.seed)

    @property
    def round_records(self) -> int:
        return min(int(4 / self.options.budget), 1 << 16)

    def observe(self, verdicts: Verdicts, mirrored: Mirrored, bucket: Bucket) -> None:
        """Take note of a round."""

    def teach(self, mirrored: Mirrored, labels: Sequence[str]) -> None:
        places = {category_key(name): place for place, name in enumerate(self.classes)}
        for name in labels:
            if category_key(name) not in places:
                places[category_key(name)] = len(self.classes)
                self.classes += (tidy(name),)
        target = np.array([places[category_key(name)] for name in labels], np.int32)
        self.buffer = Exemplars(
            np.vstack([self.buffer.records, mirrored.records]),
            np.append(self.buffer.target, target),
            np.append(self.buffer.weight, np.ones(len(target))),
        ).thinned(self.options.buffer, self.options.seed)
        self.fresh += len(target)

    def update(self, final: bool = False) -> Update:
        if not self.fresh:
            return Update()
        live, buffer, classes = self.model, self.buffer, self.classes
        options = ForestOptions(self.options.trees, self.options.nodes, seed=self.options.seed)
        forest = fit_forest(live.schema, buffer.records, buffer.target, len(classes), options)
        benign = benign_classes(classes, live.benign + self.options.benign)
        parameters = ForestParameters((forest,), attack_flags(classes, benign))
        self.model = replace(
            live, parameters=parameters, classes=classes, benign=benign, exemplars=buffer
        )
        self.previous, self.fresh = live, 0
        return Update(True, new_classes=classes[len(live.classes) :])

    def roll_back(self) -> bool:
        if self.previous is None:
            return False
        self.model, self.previous = self.previous, None
        return True

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        state = {"options": asdict(self.options), "classes": self.classes, "fresh": self.fresh}
        tensors = within("buffer", vars(self.buffer))
        for name in "model", "previous":
            if model := getattr(self, name):
                state[name], own = pack_model(model)
                tensors |= within(name, own)
        return state, tensors

    @classmethod
    def unpack(cls, state: dict[str, Any], tensors: Tensors) -> Self:
        def model(name: str) -> Model:
            return unpack_model(state[name], part_of(name, tensors))

        return cls(
            LearnOptions(**state["options"]),
            model("model"),
            model("previous") if "previous" in state else None,
            tuple(state["classes"]),
            Exemplars(**part_of("buffer", tensors)),
            state["fresh"],
        )
