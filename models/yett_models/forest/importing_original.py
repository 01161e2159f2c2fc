"""Reading a fitted scikit-learn classifier that is made of trees, and the scalers before it."""

import warnings
from copy import copy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import get_tags

from yett_models.codes import MAX_RECORD_CODES, Floats
from yett_models.errors import ModelError
from yett_models.forest.importing_trees import Nodes, node_count, read_predictor, read_tree
from yett_models.forest.integer import MAX_NODES
from yett_models.imported import Steps
from yett_models.verdicts import MAX_VERDICT_CLASSES


@dataclass(frozen=True, eq=False)
class Original:
    """`nodes` has thresholds in the units of the unscaled inputs, and a leaf's score for each of
    the `labels`. Those and `base` add up to probabilities or, for boosting, to logits."""

    steps: Steps
    nodes: Nodes
    base: Floats
    labels: list[Any]
    width: int

    @classmethod
    def of(cls, estimator: Any) -> Self:
        steps = Steps.of(estimator)
        fitted = copy(steps.classifier)
        _check(fitted)
        fitted.n_jobs, fitted.verbose = None, 0
        labels, width = fitted.classes_.tolist(), int(fitted.n_features_in_)
        if isinstance(fitted, HistGradientBoostingClassifier):
            trees, base = _histogram_boosted(fitted, width, len(labels))
        elif isinstance(fitted, GradientBoostingClassifier):
            trees, base = _boosted(fitted, width, len(labels))
        else:
            trees, base = _averaged(fitted, width, len(labels)), np.zeros(len(labels))
        nodes = Nodes(*map(np.concatenate, zip(*trees, strict=True)))
        gain, offset = steps.line(width)
        sound = np.isfinite(np.r_[gain, offset, base]).all() and (gain > 0).all()
        if not sound or gain.shape != (width,):
            raise ModelError("its scalers or its starting scores are corrupt")
        with np.errstate(over="ignore"):
            threshold = (nodes.threshold - offset[nodes.column]) / gain[nodes.column]
        nodes = nodes._replace(threshold=threshold)
        return cls(steps._replace(classifier=fitted), nodes, base, labels, width)

    def takes(self, values: Floats) -> NDArray[np.bool_]:
        """The rows that scikit-learn does not refuse."""
        fitted = self.steps.classifier
        if isinstance(fitted, HistGradientBoostingClassifier) and not self.steps.scalers:
            return np.ones(len(values), np.bool_)
        gain, offset = self.steps.line(self.width)
        with np.errstate(over="ignore"):
            usable = np.isfinite((values * gain + offset).astype(np.float32))
        return (usable | (np.isnan(values) & get_tags(fitted).input_tags.allow_nan)).all(axis=1)

    def predict(self, values: Floats) -> NDArray[np.intp]:
        """The place among `labels` of scikit-learn's own answer."""
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "X does not have valid feature names")
            for scaler in self.steps.scalers:
                values = np.array(scaler.transform(values.copy()))
            if values.shape[1] != self.width:
                raise ModelError("its scalers and its classifier differ in their inputs")
            answers = self.steps.classifier.predict(values)
        places = {label: place for place, label in enumerate(self.labels)}
        return np.array([places[answer] for answer in answers.tolist()])


def _check(fitted: Any) -> None:
    if not hasattr(fitted, "classes_"):
        raise ModelError("the classifier has not been fitted")
    if getattr(fitted, "n_outputs_", 1) != 1:
        raise ModelError("it predicts several outputs, and a verdict has one class")
    if len(fitted.classes_) > MAX_VERDICT_CLASSES:
        raise ModelError(
            f"it has {len(fitted.classes_):,} classes; a forest holds {MAX_VERDICT_CLASSES}"
        )
    if not 0 < fitted.n_features_in_ <= MAX_RECORD_CODES:
        raise ModelError(
            f"it has {fitted.n_features_in_:,} features, and a record holds {MAX_RECORD_CODES:,}"
        )


def _check_size(trees: Any) -> None:
    if (count := sum(map(node_count, trees))) > MAX_NODES:
        raise ModelError(
            f"it has {count:,} nodes, and a forest holds {MAX_NODES:,}; fit it with fewer trees or "
            "max_leaf_nodes, or use `yett train forest`, which prunes to a size"
        )


def _averaged(fitted: Any, width: int, classes: int) -> list[Nodes]:
    """A forest averages its trees' probabilities, which hold any class weights."""
    members = [fitted] if isinstance(fitted, DecisionTreeClassifier) else fitted.estimators_
    _check_size(members)
    trees = [read_tree(member, width, classes) for member in members]
    return [tree._replace(outputs=tree.outputs / len(trees)) for tree in trees]


def _boosted(fitted: Any, width: int, classes: int) -> tuple[list[Nodes], Floats]:
    start = fitted.init_
    constant = type(start) is DummyClassifier and start.strategy not in ("stratified", "uniform")
    if not (constant or (isinstance(start, str) and start == "zero")):
        raise ModelError(
            f"it starts from a {type(start).__name__}'s answers, and a forest starts from "
            "constants; fit it with init=None"
        )
    _check_size(fitted.estimators_.flat)
    stages = [[read_tree(tree, width, 1) for tree in stage] for stage in fitted.estimators_]
    base = fitted._raw_predict_init(np.zeros((1, width), np.float32))[0]
    # The exponential loss works in half logits.
    scale = 2 if fitted.loss == "exponential" else 1
    return _by_class(stages, scale * fitted.learning_rate, scale * base, classes)


def _histogram_boosted(fitted: Any, width: int, classes: int) -> tuple[list[Nodes], Floats]:
    if fitted._preprocessor is not None or fitted._bin_mapper.is_categorical_.any():
        raise ModelError(
            "it has categorical splits, and a node compares with one threshold; give it numbers, "
            "and fit it with categorical_features=None"
        )
    if getattr(fitted, "_in_fit", False):
        raise ModelError("its fit did not finish")
    _check_size(tree for stage in fitted._predictors for tree in stage)
    stages = [[read_predictor(tree, width) for tree in stage] for stage in fitted._predictors]
    return _by_class(stages, 1, fitted._baseline_prediction.ravel(), classes)


def _by_class(
    stages: list[list[Nodes]], rate: float, base: Floats, classes: int
) -> tuple[list[Nodes], Floats]:
    """A stage has a tree for each class. With two classes it has one, which scores the second."""
    scored = np.eye(classes)[int(classes == 2) :]
    if {len(base), *map(len, stages)} != {len(scored)} or not np.isfinite(rate):
        raise ModelError("its stages do not have a tree for each class")
    trees = [
        tree._replace(outputs=rate * tree.outputs * place)
        for stage in stages
        for tree, place in zip(stage, scored, strict=True)
    ]
    return trees, base @ scored
