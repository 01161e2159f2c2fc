"""How close few labels come to all of them, on a stream of one new attack after another.

A key's number is its budget in hundredths of a percent: `_at_112` is with 1.12% of the labels.
"""

from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks import continual_learning_keeping
from benchmarks.continual_learning_drift import drift_scores
from benchmarks.continual_learning_stream import ADVANCE, Score, read_flows, run_stream, split
from yett_models.dataset import Dataset
from yett_models.exemplars import Exemplars
from yett_models.forest.reference import sums
from yett_models.learning.options import LearnOptions
from yett_models.learning.retraining import fit_exemplars

SEEDS = range(5)
CURVE = {"014": 0.0014, "028": 0.0028, "056": 0.0056, "112": 0.0112, "224": 0.0224}
TARGETED = ("112", "056")

Figures = dict[str, float]


def figures(data: Path) -> Figures:
    """Means over `SEEDS`, but for river's forest, which is slow and has the first seed alone."""
    flows = read_flows(data)
    runs = [_figures_of(*split(flows, seed), seed) for seed in SEEDS]
    means = {key: float(np.mean([run[key] for run in runs])) for key in runs[0]}

    def lead(name: str, over: str = "random") -> float:
        return min(
            means[f"{name}_macro_recall_at_{at}"] - means[f"{over}_macro_recall_at_{at}"]
            for at in TARGETED
        )

    oracle = means["oracle_accuracy"]
    gaps = {f"gap_at_{at}": oracle - means[f"learner_accuracy_at_{at}"] for at in TARGETED}
    leads = {
        "macro_recall_over_random": lead("learner"),
        "macro_recall_over_random_with_no_advance": lead("no_advance"),
        "macro_recall_over_random_with_a_head_start": lead("learner", "random_head_start"),
    }
    river = _named("river", _adaptive_forest(*split(flows, SEEDS[0]), SEEDS[0]))
    soc = _on_the_soc(split(flows, SEEDS[0])[0], SEEDS[0])
    return gaps | leads | means | river | soc | continual_learning_keeping.figures(data)


def _on_the_soc(stream: Dataset, seed: int) -> Figures:
    """One whole run on the simulator, which must be the reference's."""
    simulated, reference = (
        run_stream(stream, CURVE[TARGETED[0]], seed, device) for device in ("sim", "reference")
    )
    same_labels = np.array_equal(simulated.labelled, reference.labelled)
    if not same_labels or simulated.model.fingerprint != reference.model.fingerprint:
        raise RuntimeError("the simulated SoC and the reference learnt different models")
    return {"soc_run_labels": len(simulated.labelled), "soc_run_swaps": simulated.swaps}


def _figures_of(stream: Dataset, test: Dataset, seed: int) -> Figures:
    result = _named("oracle", _plain_forest(stream, test, seed))
    for at, budget in CURVE.items():
        runs = {
            "learner": run_stream(stream, budget, seed),
            "random": run_stream(stream, budget, seed, rules="random", advance=0),
        }
        if at in TARGETED:
            runs["no_advance"] = run_stream(stream, budget, seed, advance=0)
            # A vote is never split until two classes are known, so its advance goes on first rows.
            rows = int(ADVANCE * budget * len(stream))
            runs["poster"] = run_stream(
                stream, budget, seed, rules="poster", first_rows=rows, advance=0
            )
            runs["random_head_start"] = run_stream(
                stream, budget, seed, rules="random", first_rows=rows, advance=0
            )
            plain = _plain_forest(stream.take(runs["random"].labelled), test, seed)
            result |= _named("random_plain_forest", plain, f"_at_{at}")
        for name, run in runs.items():
            result |= _named(name, Score.of_model(run.model, test), f"_at_{at}")
            result[f"{name}_label_share_at_{at}"] = len(run.labelled) / len(stream)

    # The learner's pruned trees do better with every label than the oracle's plain ones.
    every = Exemplars(stream.records, stream.target, np.ones(len(stream)))
    pruned = fit_exemplars(stream.schema, every, len(stream.classes), LearnOptions(seed=seed))
    called = sums(pruned.integer, test.records).argmax(axis=1)
    result |= _named("pruned_oracle", Score.of(called, test))
    for name, score in drift_scores(stream, test, seed).items():
        result |= _named(name, score)
    return result


def _named(name: str, score: Score, ending: str = "") -> Figures:
    return {f"{name}_{key}{ending}": value for key, value in score._asdict().items()}


def _plain_forest(train: Dataset, test: Dataset, seed: int) -> Score:
    """scikit-learn's random forest, as it comes."""
    forest = RandomForestClassifier(random_state=seed).fit(train.values, train.target)
    return Score.of(forest.predict(test.values), test)


def _adaptive_forest(stream: Dataset, test: Dataset, seed: int) -> Score:
    """river's adaptive random forest, as it comes, after every label in the stream's order."""
    from river.forest import ARFClassifier

    forest = ARFClassifier(seed=seed)
    for values, target in zip(stream.values, stream.target.tolist(), strict=True):
        forest.learn_one(dict(enumerate(values.tolist())), target)
    called = [forest.predict_one(dict(enumerate(values.tolist()))) for values in test.values]
    return Score.of(np.array(called), test)
