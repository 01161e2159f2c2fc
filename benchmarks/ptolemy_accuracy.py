"""How well each detector tells crafted inputs, on Fashion-MNIST and on NSL-KDD."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.measure import best_seconds
from benchmarks.ptolemy_cases import Case, flows, images
from benchmarks.ptolemy_peers import Cdrp, Ep
from yett_models.codes import ZERO, Codes, Floats
from yett_models.evasion.attacks import STANDARD
from yett_models.neural.paths.tracing import LAYER_FEATURES
from yett_models.ptolemy.classifier import fit_classifier
from yett_models.ptolemy.detector import DEFAULT_PRESET, PRESETS, Detector
from yett_models.ptolemy.parameters import PtolemyParameters, ptolemy_parameters
from yett_models.ptolemy.robustness import Scores

Figures = dict[str, float]

THETAS = (0.1, 0.3, 0.7, 0.9)

_TIMED_ROWS = 256


class Seen(NamedTuple):
    """Some features of each attack's clean and crafted halves: in training, and in the test."""

    taught: dict[str, tuple[np.ndarray, np.ndarray]]
    tested: dict[str, tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, case: Case, features: Callable[[Codes], np.ndarray]) -> "Seen":
        parts = []
        for sources, attacks in (
            (case.lessons.sources, case.lessons.pairs),
            (case.sources, case.pairs),
        ):
            used = np.unique(np.concatenate([pairs.rows for pairs in attacks.values()]))
            clean, encode = features(sources[used]), case.model.schema.encode
            parts.append(
                {
                    name: (clean[np.searchsorted(used, rows)], features(encode(crafted)))
                    for name, (rows, crafted, _) in attacks.items()
                }
            )
        return cls(*parts)

    def training(self, attacks: Sequence[str] = STANDARD) -> tuple[np.ndarray, np.ndarray]:
        clean, crafted = (np.vstack([self.taught[name][n] for name in attacks]) for n in (0, 1))
        return np.unique(clean, axis=0), crafted

    def scores(self, score: Callable[[np.ndarray], Floats]) -> dict[str, Scores]:
        return {name: Scores(*map(score, halves)) for name, halves in self.tested.items()}


def figures(data: Path) -> Figures:
    """The headline preset is the default one, which was chosen on rows of the training sets."""
    result = _named("image", _case(images())) | _named("flow", _case(flows(data)))
    best = DEFAULT_PRESET.lower()
    return result | {
        "image_auc": result[f"image_{best}_auc"],
        "flow_auc": result[f"flow_{best}_auc"],
        "fwab_auc": result["image_fwab_auc"],
    }


def _case(case: Case) -> Figures:
    result: Figures = {}
    for name, pairs in case.pairs.items():
        result |= {
            f"{name}_pairs": len(pairs.rows),
            f"{name}_success": len(pairs.rows) / len(pairs.tried),
        }
    margin = Seen.of(case, lambda records: -1.0 * case.model.judge(records).score)
    result |= _named("margin", _summed(margin.scores(np.asarray)))
    for preset in PRESETS:
        result |= _named(preset.lower(), _preset(case, preset))
    for theta in THETAS:
        guard = ptolemy_parameters(case.guarded(Detector.preset("BwCu", theta)))
        result[f"bwcu_theta_{theta}_auc"] = _mean(_own(guard, _relayed(case, guard)))
    for kind in (Ep, Cdrp):
        result |= _named(
            kind.__name__.lower(), _peer(case, kind(case.model, case.lessons.profiled))
        )
    return {key.replace("-", "_"): float(value) for key, value in result.items()}


def _preset(case: Case, preset: str) -> Figures:
    model = case.guarded(Detector.preset(preset))
    guard, timed = ptolemy_parameters(model), case.sources[:_TIMED_ROWS]
    seen = _relayed(case, guard)

    def retrained(
        attacks: Sequence[str] = STANDARD, hidden: int = 0, margin: bool = False
    ) -> dict[str, Scores]:
        """A column that is the same in every row is never split on."""
        clean, crafted = seen.training(attacks)
        first = guard.net.integer.outputs + 1
        for each in (clean, crafted):
            each[:, first : first + hidden * len(LAYER_FEATURES)] = ZERO
        classifier = fit_classifier(guard.net, clean, crafted, margin=margin, seed=0)
        return _own(PtolemyParameters(guard.net, classifier), seen)

    flagged = [
        guard.classifier.judge(np.vstack([seen.tested[n][h] for n in STANDARD])) for h in (0, 1)
    ]
    result = _summed(_own(guard, seen)) | {
        "false_alarms": flagged[0].attack.mean(),
        "flagged": flagged[1].attack.mean(),
        "records_per_s": len(timed) / best_seconds(lambda: model.judge(timed)),
    }
    result |= _named("with_margin", _summed(retrained(margin=True)))
    for name in STANDARD:
        result[f"{name}_left_out_auc"] = retrained([n for n in STANDARD if n != name])[name].auc
    # The last layers' features do not depend on whether the first are extracted.
    for count in range(1, len(guard.tracing.rules)):
        result[f"last_{count}_layers_auc"] = _mean(
            retrained(hidden=len(guard.tracing.rules) - count)
        )
    return result


def _peer(case: Case, peer: Ep | Cdrp) -> Figures:
    seen, timed = Seen.of(case, peer.features), case.sources[:_TIMED_ROWS]
    clean, crafted = seen.training()
    target = np.arange(len(clean) + len(crafted)) >= len(clean)
    fitted = peer.classifier.fit(np.vstack([clean, crafted]), target)
    rate = len(timed) / best_seconds(lambda: fitted.predict(peer.features(timed)), repeats=1)
    return _summed(seen.scores(lambda rows: fitted.predict_proba(rows)[:, 1])) | {
        "records_per_s": rate
    }


def _relayed(case: Case, guard: PtolemyParameters) -> Seen:
    return Seen.of(case, lambda records: guard.net.relayed(guard.net.judge(records)))


def _own(guard: PtolemyParameters, seen: Seen) -> dict[str, Scores]:
    return seen.scores(
        lambda codes: guard.classifier.margin(guard.classifier.judge(codes).details[:, 1])
    )


def _mean(scores: dict[str, Scores]) -> float:
    return float(np.mean([scores[name].auc for name in STANDARD]))


def _summed(scores: dict[str, Scores]) -> Figures:
    """The means leave out the adaptive attack."""
    caught = float(np.mean([scores[name].caught() for name in STANDARD]))
    each = {f"{name}_auc": own.auc for name, own in scores.items()}
    return each | {"auc": _mean(scores), "caught_at_1_percent": caught}


def _named(prefix: str, figures: Figures) -> Figures:
    return {f"{prefix}_{key}": value for key, value in figures.items()}
