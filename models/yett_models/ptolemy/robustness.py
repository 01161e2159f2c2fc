"""How often attacks fool a net, and how well its detector or its margin tells them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score, roc_curve

from yett_models.codes import Floats
from yett_models.errors import DataError
from yett_models.evasion.crafting import Attacker, Pairs, Progress
from yett_models.evasion.options import AttackOptions
from yett_models.model import Model
from yett_models.ptolemy.guarding import correct_rows
from yett_models.ptolemy.parameters import PtolemyParameters, bare_net

FALSE_ALARMS = 0.01


class Scores(NamedTuple):
    """Of the pairs' two halves. The higher, the more suspicious."""

    clean: Floats
    crafted: Floats

    @property
    def auc(self) -> float:
        return float(roc_auc_score(*self._labelled))

    @property
    def curve(self) -> tuple[Floats, Floats]:
        """False alarms, and the share that is caught."""
        return roc_curve(*self._labelled, drop_intermediate=False)[:2]

    def caught(self, false_alarms: float = FALSE_ALARMS) -> float:
        alarms, caught = self.curve
        return float(caught[alarms <= false_alarms].max())

    @property
    def _labelled(self) -> tuple[NDArray[np.bool_], Floats]:
        scores = np.concatenate(self)
        return np.arange(len(scores)) >= len(self.clean), scores


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one attack. `figures` has None for what does not apply. `scores` has the `margin`'s and
    any `detector`'s, if the attack ever succeeded."""

    pairs: Pairs
    figures: dict[str, Any]
    scores: dict[str, Scores]


@dataclass(frozen=True, eq=False)
class Robustness:
    """`values` are the distinct rows that the net gets right, out of `rows`. The attacks could
    change the `columns`."""

    model: Model
    rows: int
    values: Floats
    columns: list[str]
    attacks: dict[str, Outcome]

    def to_json(self) -> dict[str, Any]:
        attacks = {name: outcome.figures for name, outcome in self.attacks.items()}
        return {
            "rows": self.rows,
            "correct_rows": len(self.values),
            "columns": self.columns,
            "attacks": attacks,
        }


def attack_model(
    model: Model,
    values: Floats,
    target: NDArray[np.integer],
    options: AttackOptions,
    progress: Progress | None = None,
) -> Robustness:
    """`target` has each row's place in the model's classes, or -1."""
    net = bare_net(model)
    attacker = Attacker(model, values, options)
    correct = values[correct_rows(net, model.schema.encode(values), target)]
    if not len(correct):
        raise DataError("the net gets none of these rows right, so there is nothing to attack")
    found = attacker.attack(correct, progress)
    outcomes = {name: assess(model, correct, pairs, attacker) for name, pairs in found.items()}
    return Robustness(model, len(values), correct, attacker.domain.columns, outcomes)


def assess(model: Model, values: Floats, pairs: Pairs, attacker: Attacker) -> Outcome:
    tried = model.parameters.attacks[attacker.classes(values[pairs.tried])]
    figures: dict[str, Any] = {
        "tried": len(tried),
        "fooled": len(pairs.rows),
        "success": len(pairs.rows) / len(tried),
        "evasion": 0.0 if tried.any() else None,
        **dict.fromkeys(("median_change", "margin_auc", "auc", "caught_at_1_percent")),
        **dict.fromkeys(("flagged", "false_alarms")),
    }
    if not len(pairs.rows):
        return Outcome(pairs, figures, {})
    halves = values[pairs.rows], pairs.crafted
    clean, crafted = (model.judge(model.schema.encode(each)) for each in halves)
    change = np.subtract(*map(attacker.domain.points, halves))
    scores = {"margin": Scores(*(-model.parameters.margin(n.score) for n in (clean, crafted)))}
    figures["median_change"] = float(np.median(np.linalg.norm(change, axis=1)))
    figures["margin_auc"] = scores["margin"].auc
    if tried.any():
        figures["evasion"] = float(np.sum(clean.attack & ~crafted.attack) / tried.sum())
    if isinstance(guard := model.parameters, PtolemyParameters):
        scores["detector"] = own = Scores(guard.suspicion(clean), guard.suspicion(crafted))
        figures |= {
            "auc": own.auc,
            "caught_at_1_percent": own.caught(),
            "flagged": float(guard.adversarial(crafted).mean()),
            "false_alarms": float(guard.adversarial(clean).mean()),
        }
    return Outcome(pairs, figures, scores)
