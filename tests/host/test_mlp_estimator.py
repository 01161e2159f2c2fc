import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV

import yett

X, Y = load_iris(return_X_y=True)


def test_grid_search_prefers_a_net_that_has_learnt():
    grid = {"penalty": np.array([1000, 1]), "layers": [np.array([8])]}
    search = GridSearchCV(yett.MlpClassifier(steps=100), grid, cv=2).fit(X, Y)
    assert search.best_params_["penalty"] == 1
    assert search.best_score_ > 0.9


def test_probabilities_follow_classes_and_survive_the_file(tmp_path):
    # As names, these sort another way than the model orders them.
    y = np.array(["b", "C", "a"])[Y]
    yett.MlpClassifier(7).fit(X, y).save(tmp_path / "n.yett")
    net = yett.MlpClassifier.load(tmp_path / "n.yett")
    shares = net.predict_proba(X)
    assert (list(net.layers), net.classes_.tolist()) == ([7], ["C", "a", "b"])
    assert shares.sum(axis=1) == pytest.approx(1)
    assert (net.classes_[shares.argmax(axis=1)] == net.predict(X)).all()
    assert net.score(X, y) > 0.95


@pytest.mark.parametrize(
    ("names", "answers"),
    [(["ok", "bad", "worse"], [0, 1, 1]), (["ok", "bad", "bad"], ["ok", "bad", "bad"])],
)
def test_binary_net_answers_in_the_labels_where_there_are_two(names, answers):
    y = np.array(names)[Y]
    net = yett.MlpClassifier(4, binary=True, benign="ok", steps=100).fit(X, y)
    assert (net.predict(X) == np.array(answers)[Y]).all()
    assert (net.classes_[net.predict_proba(X).argmax(axis=1)] == net.predict(X)).all()
    assert net.score(X, y) == 1
