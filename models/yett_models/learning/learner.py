"""The learner: from labels on mirrored records to the next model, and the next rules."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np

from yett_models.archive import part_of, within
from yett_models.data.spelling import category_key, tidy
from yett_models.errors import DataError, ModelError
from yett_models.exemplars import Exemplars
from yett_models.forest.parameters import ForestParameters
from yett_models.learning import steering
from yett_models.learning.buffer import Buffer
from yett_models.learning.check import Harm, forgetting, mastered, regression, repeating
from yett_models.learning.novelty import Novelty, novelty_of
from yett_models.learning.options import LearnOptions
from yett_models.learning.retraining import retrain
from yett_models.learning.steering import Pace, Traffic
from yett_models.mirroring import Bucket, Mirrored, Mirroring, Rule
from yett_models.model import Model, Tensors
from yett_models.model_file import pack_model, unpack_model
from yett_models.verdicts import MAX_VERDICT_CLASSES, Verdicts

# A round earns this many tokens, and a retraining waits for this many mistakes or `_PATIENCE`
# times as many labels. It grows by one for every `_ROWS_PER_STEP` rows, which slow a retraining.
_STEP, _MOST_STEP = 3, 12
_ROWS_PER_STEP = 256
_PATIENCE = 4
_LEAST_ROUND, _MOST_ROUND = 64, 1 << 16


class Update(NamedTuple):
    """If `swapped`, the model or the mirroring changed, and both are to be loaded. `refused` and
    `rolled_back` give reasons."""

    swapped: bool = False
    refused: str | None = None
    rolled_back: str | None = None
    new_classes: tuple[str, ...] = ()


@dataclass(eq=False)
class Learner:
    """`model` is what should be live. `classes` start with its own, and may have some that it has
    yet to learn. `generation` counts the retrainings, and `loan` is the advance while it is due."""

    options: LearnOptions
    model: Model
    classes: tuple[str, ...]
    buffer: Buffer
    pace: Pace
    traffic: Traffic = field(default_factory=Traffic)
    previous: Model | None = None
    generation: int = 0
    loan: int = 0
    _novelty: tuple[Model, Novelty] | None = None

    @classmethod
    def start(cls, model: Model, options: LearnOptions) -> Self:
        if not isinstance(model.parameters, ForestParameters):
            raise ModelError(
                f"this is a {model.engine} model, and only a forest learns from a stream; "
                "make one with `yett train forest`"
            )
        if model.parameters.choices > 1:
            raise ModelError("this model has several forests; learn with each of them alone")
        if not (rows := model.exemplars):
            raise ModelError(
                "this model remembers no rows, so it would forget all that it knows; "
                "give rows like those that it was trained on with --remember DATA"
            )
        buffer = Buffer.of(rows, model.judge(rows.records).class_index, len(model.classes))
        buffer = buffer.thinned(options.buffer, options.seed)
        return cls(options, model, model.classes, buffer, Pace(options.budget))

    @property
    def mirroring(self) -> Mirroring:
        novelty = None
        if Rule.NOVELTY in self.options.active_rules:
            if not (self._novelty and self._novelty[0] is self.model):
                self._novelty = self.model, novelty_of(self.model, self.options.seed)
            novelty = self._novelty[1]
        return steering.rules_for(self.model, novelty, self.pace, self.options)

    @property
    def round_records(self) -> int:
        """How many to judge before the next update."""
        records = min(round(self._step / self.options.budget), _MOST_ROUND)
        return max(records, _LEAST_ROUND, 2 * self.loan)

    @property
    def _step(self) -> int:
        return min(_STEP + len(self.buffer) // _ROWS_PER_STEP, _MOST_STEP)

    def observe(self, verdicts: Verdicts, mirrored: Mirrored, bucket: Bucket) -> None:
        """Take note of a round: the live model's verdicts, and the bucket after them."""
        if records := len(verdicts.score):
            self.traffic = steering.measure(self.model, verdicts, bucket.level, self.options)
            # The advance follows a stream's first round, so a new learner cannot take it again.
            self.loan = self.options.advance if bucket.position == records else 0

    def teach(self, mirrored: Mirrored, labels: Sequence[str]) -> None:
        """A label for each record. They may come late, and in any order."""
        keys = list(map(category_key, labels))
        if len(keys) != len(mirrored.records) or not all(keys):
            raise DataError(f"each of the {len(mirrored.records):,} records needs a label")
        names = {category_key(name): name for name in self.classes}
        new = {key: tidy(name) for key, name in zip(keys, labels, strict=True) if key not in names}
        if len(self.classes) + len(new) > MAX_VERDICT_CLASSES:
            raise DataError(
                f"the labels name more than the {MAX_VERDICT_CLASSES} classes of a forest"
            )
        if not keys:
            return
        self.classes += tuple(new.values())
        places = {category_key(name): place for place, name in enumerate(self.classes)}
        target = np.array([places[key] for key in keys], np.int32)
        rows = Exemplars(mirrored.records, target, np.full(len(keys), 1 / self.options.budget))
        judged = self.model.judge(rows.records).class_index
        fresh = Buffer.of(rows, judged, len(self.classes), mirrored.position, self.generation)
        fresh = replace(fresh, doubted=repeating(self.buffer, fresh, len(self.classes)))
        seed = self.options.seed + int(mirrored.position.max())
        self.buffer = self.buffer.join(fresh).thinned(self.options.buffer, seed)

    def update(self, final: bool = False) -> Update:
        """Roll back or retrain if that is due, and set the rules for the next round. A `final`
        update leaves no label waiting."""
        live, pace = self.model, self.pace
        refused = rolled_back = None
        evidence = len(self.classes), self.buffer, self.generation
        if self.previous and (harm := regression(self.previous, *evidence)):
            rolled_back = self._doubt(harm)
            self.roll_back()
        if self._is_due(final) and (final or not rolled_back):
            refused = self._retrain()
        elif final and self.buffer.fresh(self.generation).any():
            self.model = replace(self.model, exemplars=self.buffer.trusted)
        if not final:
            seen = self.traffic, self.buffer, self.round_records, self.loan
            self.pace = steering.next_pace(pace, *seen, self.options)
        swapped = self.model is not live or self.pace != pace
        return Update(swapped, refused, rolled_back, self.model.classes[len(live.classes) :])

    def roll_back(self) -> bool:
        """Return to the model from before the last swap, if there is one. The labels stay."""
        if self.previous is None:
            return False
        self.model, self.previous = self.previous, None
        return True

    def _is_due(self, final: bool) -> bool:
        buffer = self.buffer
        fresh = buffer.fresh(self.generation)
        mistakes = buffer.target[fresh & buffer.mistaken]
        # The first model may have seen far more rows than it remembers. It stays until it errs.
        if not len(mistakes) and not (self.generation and fresh.any()):
            return False
        scarce = np.bincount(buffer.target)[mistakes] <= _STEP
        enough = len(mistakes) >= self._step or fresh.sum() >= self._step * _PATIENCE
        return bool(final or enough or scarce.any() or len(self.classes) > len(self.model.classes))

    def _retrain(self) -> str | None:
        """After a refusal, one more candidate is made, without the labels that did the harm."""
        refused, live = None, self.model
        if not self.generation and live.exemplars:
            # The first model may know its rows by heart, which no pruned forest does.
            self._credit(retrain(live, live.exemplars, live.classes, self.options))
        for _attempt in range(2):
            candidate = retrain(live, self.buffer.trusted, self.classes, self.options)
            if not (harm := forgetting(candidate, live, self.buffer, self.generation)):
                self.model, self.previous = candidate, live
                self._credit(candidate)
                break
            refused = self._doubt(harm)
            if not harm.culprits.any():
                break
        self.generation += 1
        return refused

    def _credit(self, model: Model) -> None:
        self.buffer = replace(self.buffer, learnt=self.buffer.learnt | mastered(model, self.buffer))

    def _doubt(self, harm: Harm) -> str:
        self.buffer = replace(self.buffer, doubted=self.buffer.doubted | harm.culprits)
        return harm.reason

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        plain = "classes", "pace", "traffic", "generation", "loan"
        state = {"options": asdict(self.options)} | {name: getattr(self, name) for name in plain}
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
            tuple(state["classes"]),
            Buffer(**part_of("buffer", tensors)),
            Pace(*state["pace"]),
            Traffic(*state["traffic"]),
            model("previous") if "previous" in state else None,
            state["generation"],
            state["loan"],
        )
