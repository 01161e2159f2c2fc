import numpy as np
import pandas as pd
import pytest
import skops.io
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import (
    AdaBoostClassifier,
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from yett_models.errors import ModelError
from yett_models.forest import importing_original
from yett_models.forest.importing_codes import code_column
from yett_models.importers import import_model

NAMES = list("abcde")
ESTIMATORS = {
    "tree": lambda: DecisionTreeClassifier(max_depth=6, class_weight={0: 3}),
    "best first": lambda: DecisionTreeClassifier(max_leaf_nodes=30),
    "extra tree": ExtraTreeClassifier,
    "forest": lambda: RandomForestClassifier(6),
    "weighted forest": lambda: RandomForestClassifier(5, max_depth=4, class_weight="balanced"),
    "extra trees": lambda: ExtraTreesClassifier(5, min_samples_leaf=3),
    "boosting": lambda: GradientBoostingClassifier(n_estimators=5, max_leaf_nodes=6),
    "from zero": lambda: GradientBoostingClassifier(n_estimators=3, init="zero"),
    "histogram": lambda: HistGradientBoostingClassifier(max_iter=4),
}


def fitted(name, X, y):
    return ESTIMATORS[name]().set_params(random_state=0).fit(X, y)


def assert_equal_answers(model, estimator, X):
    verdicts = model.judge(model.schema.encode(X))
    expected = estimator.predict_proba(X)
    assert model.parameters.probabilities(verdicts) == pytest.approx(expected, abs=1e-3)
    # Rounding can settle a tie between fractions of votes, but never one between whole votes.
    clear = (expected > expected.max(axis=1, keepdims=True) - 1e-3).sum(axis=1) == 1
    clear |= np.count_nonzero(model.parameters.forest.integer.scores, axis=1).max() == 1
    for called in verdicts.class_index, model.float_classes(X):
        assert (estimator.classes_[called] == estimator.predict(X))[clear].all()


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", ESTIMATORS)
def test_probabilities_and_classes_are_the_originals(rows, name, classes):
    gaps = 0 if name in ("boosting", "from zero") else 0.1
    X, y = rows(classes=classes, gaps=gaps)
    estimator = fitted(name, X, 10 * y)
    model = import_model(estimator, features=NAMES)
    assert_equal_answers(model, estimator, rows(seed=1, gaps=gaps)[0])
    assert model.provenance["original"]["agreement"] > 0.98


def test_exponential_loss_and_one_class_import(rows):
    X, y = rows(classes=2)
    boosted = GradientBoostingClassifier(loss="exponential", n_estimators=5, random_state=0)
    for estimator in boosted.fit(X, y), fitted("forest", X, 0 * y):
        assert_equal_answers(import_model(estimator, features=NAMES), estimator, X)


@pytest.mark.parametrize("name", ["forest", "histogram"])
def test_scalers_are_undone_in_the_thresholds(rows, name, tmp_path):
    X, y = rows()
    estimator = ESTIMATORS[name]().set_params(random_state=0)
    pipeline = make_pipeline(StandardScaler(), MinMaxScaler(), estimator).fit(X, y)
    skops.io.dump(pipeline, tmp_path / "p.skops")
    model = import_model(tmp_path / "p.skops", features=NAMES)
    # Midway between two whole numbers may lie a third, whose side is down to rounding.
    assert np.mean(model.judge(model.schema.encode(X)).class_index == pipeline.predict(X)) > 0.995


def test_float_model_compares_in_single_precision_as_the_original_does():
    tree = DecisionTreeClassifier().fit([[0.1], [0.7]], [0, 1])
    values = tree.tree_.threshold[0] + np.linspace(-1e-7, 1e-7, 401)[:, None]
    assert (import_model(tree, features=["x"]).float_classes(values) == tree.predict(values)).all()


@given(st.integers(-12, 12), st.sampled_from([0, 10**6]), st.booleans(), st.integers(0, 99))
def test_codes_part_values_of_any_scale_as_thresholds_do(power, offset, with_data, seed):
    steps = np.random.default_rng(seed).choice(400, 60, replace=False)
    values = (offset + np.sort(steps)) * 10.0**power
    thresholds = (values[1:] + values[:-1]) / 2
    feature, codes = code_column("x", thresholds, values if with_data else None)
    assert ((feature.encode(values)[:, None] > codes) == (values[:, None] > thresholds)).all()


def test_value_on_a_threshold_goes_left_without_data():
    rates = np.arange(101) / 100
    feature, codes = code_column("rate", rates, None)
    assert ((feature.encode(rates)[:, None] > codes) == (rates[:, None] > rates)).all()


def test_one_huge_leaf_does_not_round_the_others_away(rows):
    X, y = rows(classes=2)
    estimator = fitted("histogram", X, y)
    nodes = estimator._predictors[0][0].nodes
    nodes["value"][nodes["is_leaf"].argmax()] = 1e9
    assert import_model(estimator, features=NAMES).provenance["original"]["agreement"] > 0.99


def test_agreement_is_measured_on_the_data_and_its_labels_become_exemplars(tmp_path, caplog):
    # Neighbours at both ends of a wide range cannot all have codes of their own.
    x = np.r_[np.arange(100), 10**6 + np.arange(100), -(10**6) + np.arange(100)]
    frame = pd.DataFrame({"x": x, "label": np.where(x % 2, "Attack", "normal")})
    tree = DecisionTreeClassifier(random_state=0).fit(frame[["x"]], frame["label"])
    frame.assign(label=frame["label"].str.upper()).to_csv(path := tmp_path / "d.csv", index=False)
    model = import_model(tree, data=[path])
    called = model.judge(model.schema.encode(x[:, None] / 1)).class_index
    agreement = np.mean(tree.classes_[called] == frame["label"])
    assert model.provenance["original"]["agreement"] == agreement < 0.9
    assert "of verdicts equal the original's" in caplog.text
    assert model.parameters.attacks.tolist() == [True, False]
    assert np.bincount(model.exemplars.target, model.exemplars.weight).tolist() == [150, 150]
    assert import_model(tree, data=[path], exemplars=0).exemplars is None
    frame.assign(label="other").to_csv(path, index=False)
    assert import_model(tree, data=[path]).exemplars is None


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (RandomForestRegressor(2), "predicts a number"),
        (AdaBoostClassifier(n_estimators=2), "AdaBoostClassifier is not supported"),
        (HistGradientBoostingClassifier(max_iter=1, categorical_features=[0]), "categorical"),
        (GradientBoostingClassifier(n_estimators=1, init=LogisticRegression()), "init=None"),
        (make_pipeline(Normalizer(), DecisionTreeClassifier()), "has a Normalizer"),
    ],
)
def test_what_a_forest_cannot_be_is_refused_with_the_reason(rows, estimator, message, tmp_path):
    X, y = rows(100)
    skops.io.dump(estimator.fit(X % 4, y), tmp_path / "e.skops")
    for source in estimator, tmp_path / "e.skops":
        with pytest.raises(ModelError, match=message):
            import_model(source)


def test_unfitted_many_outputs_and_too_large_are_refused(rows, monkeypatch):
    X, y = rows(100)
    monkeypatch.setattr(importing_original, "MAX_NODES", 10)
    for estimator, message in (
        (RandomForestClassifier(), "not been fitted"),
        (DecisionTreeClassifier().fit(X, np.c_[y, y]), "several outputs"),
        (fitted("forest", X, y), "a forest holds 10"),
    ):
        with pytest.raises(ModelError, match=message):
            import_model(estimator)


@pytest.mark.parametrize(
    ("name", "field", "value"),
    [
        ("forest", "left_child", 0),
        ("forest", "right_child", 10**9),
        ("forest", "right_child", 1),
        ("boosting", "feature", 5),
        ("boosting", "feature", -1),
        ("boosting", "threshold", np.nan),
        ("histogram", "left", 0),
        ("histogram", "feature_idx", 10**6),
        ("histogram", "is_categorical", 1),
    ],
)
def test_corrupt_tree_in_a_file_is_never_walked(rows, name, field, value, tmp_path):
    estimator = fitted(name, *rows(100, classes=2))
    if name == "histogram":
        estimator._predictors[-1][0].nodes[field][0] = value
    else:
        tree = np.ravel(estimator.estimators_)[-1].tree_
        tree.__getstate__()["nodes"][field][0] = value
    skops.io.dump(estimator, tmp_path / "bad.skops")
    with pytest.raises(ModelError, match="one of its trees is corrupt"):
        import_model(tmp_path / "bad.skops")
