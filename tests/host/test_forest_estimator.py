import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import yett

X, Y = load_iris(return_X_y=True)


def test_grid_search_over_a_pipeline_prefers_room_for_every_class():
    pipeline = make_pipeline(StandardScaler(), yett.ForestClassifier(1, validation=0))
    search = GridSearchCV(pipeline, {"forestclassifier__nodes": np.array([3, 100])}, cv=3).fit(X, Y)
    assert search.best_params_ == {"forestclassifier__nodes": 100}
    assert search.best_score_ > 0.9


def test_probabilities_follow_classes_and_survive_the_file(tmp_path):
    # As names, these sort another way than the model orders them.
    y = np.array(["b", "C", "a"])[Y]
    yett.ForestClassifier(7).fit(X, y).save(tmp_path / "f.yett")
    forest = yett.ForestClassifier.load(tmp_path / "f.yett")
    shares = forest.predict_proba(X)
    assert (forest.trees, forest.classes_.tolist()) == (7, ["C", "a", "b"])
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (forest.classes_[shares.argmax(axis=1)] == forest.predict(X)).all()
    assert forest.score(X, y) > 0.97


def test_imported_boosting_gives_the_originals_probabilities():
    original = GradientBoostingClassifier(n_estimators=5, random_state=0).fit(X, Y)
    forest = yett.ForestClassifier.load(yett.import_model(original))
    assert forest.predict_proba(X) == pytest.approx(original.predict_proba(X), abs=1e-3)
    assert (forest.predict(X) == original.predict(X)).all()


def test_estimator_asks_for_the_forest_that_its_model_has_chosen():
    parts = [yett.ForestClassifier(4).fit(X, y).model_ for y in (Y, 2 - Y)]
    second = yett.ForestClassifier.load(yett.combine_forests(parts).choose(1))
    assert second.score(X, (2 - Y).astype(str)) > 0.95
