"""The random forest that tells a crafted input from its path's features."""

from dataclasses import replace

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from yett_models.codes import Codes
from yett_models.forest.floating import FloatForest
from yett_models.forest.parameters import Forest, ForestParameters
from yett_models.forest.quantise import quantise, threshold_values
from yett_models.forest.shape import LEAF
from yett_models.neural.parameters import NeuralParameters
from yett_models.ptolemy.parameters import CRAFTED, reported_schema

# A verdict waits seven cycles for each level, and next to nothing for more trees.
TREES, DEPTH = 32, 7


def fit_classifier(
    net: NeuralParameters, clean: Codes, crafted: Codes, *, margin: bool, seed: int
) -> ForestParameters:
    """From what the net relays. It never reads the outputs, and the lead only with `margin`.

    Its second sum is the trees' mean probability that a record is crafted, and its first a limit.
    """
    first = net.integer.outputs + (not margin)
    target = np.arange(len(clean) + len(crafted)) >= len(clean)
    fitted = RandomForestClassifier(
        TREES, max_depth=DEPTH, min_samples_leaf=3, class_weight="balanced", random_state=seed
    ).fit(np.vstack([clean, crafted])[:, first:], target)
    # With a limit on their depth alone, scikit-learn numbers the nodes in pre-order.
    feature, threshold, value = (
        np.concatenate([getattr(each.tree_, name) for each in fitted.estimators_])
        for name in ("feature", "threshold", "value")
    )
    leaf = feature < 0
    column, threshold = np.where(leaf, LEAF, feature + first), threshold.clip(0).astype(np.uint16)
    scores = value[leaf, 0] * CRAFTED / TREES
    values = threshold_values(reported_schema(net), column, threshold)
    floating = FloatForest(values, scores, np.array([1 / 2, 0]))
    forest = quantise(column, threshold, np.zeros_like(leaf), floating, np.ones_like(CRAFTED))
    return ForestParameters((forest,), CRAFTED)


def with_false_alarms(classifier: ForestParameters, clean: Codes, share: float) -> ForestParameters:
    """With its limit set so that at most this share of clean records lie above it."""
    integer, floating, unit = classifier.forest
    sums = classifier.judge(clean).details.view(np.int32)[:, 1]
    base = np.array([np.quantile(sums, 1 - share, method="higher"), 0], np.int32)
    forest = Forest(
        replace(integer, base=base), replace(floating, base=classifier.margin(base)), unit
    )
    return replace(classifier, forests=(forest,))
