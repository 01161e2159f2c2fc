"""Drift within known classes: flows grow slower, and a frozen model stands beside the learner."""

from dataclasses import replace

import numpy as np

from benchmarks.continual_learning_stream import Score, follow
from yett_models.codes import Floats
from yett_models.dataset import Dataset
from yett_models.learning.options import LearnOptions

SLOWDOWN = 10
BUDGET = 0.0112
# The share of the stream that the first model learns from, and the share that the shift takes.
SETTLED, SHIFTING = 0.2, 0.2

_TIMES = ("Duration", "IAT", "Active", "Idle")


def drift_scores(train: Dataset, test: Dataset, seed: int) -> dict[str, Score]:
    """Both models, on test rows from before and from after the shift."""
    stream = train.take(np.random.default_rng(seed).permutation(len(train)))
    shifted = np.interp(np.linspace(0, 1, len(stream)), [SETTLED, SETTLED + SHIFTING], [0, 1])
    stream, later = _slowed(stream, SLOWDOWN**shifted), _slowed(test, np.array([SLOWDOWN]))
    frozen, course = follow(stream, int(SETTLED * len(stream)), LearnOptions(BUDGET, seed))
    return {
        f"drift_{name}_{when}": Score.of_model(model, rows)
        for name, model in (("frozen", frozen), ("learner", course.model))
        for when, rows in (("before", test), ("after", later))
    }


def _slowed(flows: Dataset, factor: Floats) -> Dataset:
    """Times grow by each row's factor, and rates shrink by it."""
    powers = [
        any(word in name for word in _TIMES) - name.endswith("/s") for name in flows.schema.names
    ]
    return replace(flows, values=flows.values * factor[:, np.newaxis].astype(float) ** powers)
