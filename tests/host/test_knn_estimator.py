import numpy as np
import pytest
from scipy.sparse import coo_array
from sklearn.datasets import load_iris
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import check_classifier_data_not_an_array

import yett
from yett import KnnClassifier, demo
from yett_models.data import values_from_frame
from yett_models.data.synthetic import traffic

RANDOM = np.random.default_rng(0)
X, FRESH = RANDOM.random((200, 3)), RANDOM.random((100, 3))
# As text these sort otherwise than as numbers.
Y = np.array([-2, 10, 9, -10])[(X[:, 0] * 4).astype(int)]


def test_votes_and_neighbours_are_scikit_learns():
    scaler = MinMaxScaler().fit(X)
    peer = KNeighborsClassifier(5).fit(scaler.transform(X), Y)
    ours = KnnClassifier(widths=(16, 32, 32), scaling="linear").fit(X, Y)
    scaled = scaler.transform(FRESH)
    shares = peer.predict_proba(scaled)
    assert ours.classes_.tolist() == peer.classes_.tolist()
    assert np.mean(ours.predict_proba(FRESH) == shares) > 0.98
    clear = shares.max(axis=1) > 0.7
    assert (ours.predict(FRESH)[clear] == peer.predict(scaled)[clear]).all()
    (distance, index), expected = ours.kneighbors(FRESH, 8), peer.kneighbors(scaled, 8)
    assert np.allclose(distance, expected[0], atol=1e-3)
    assert np.mean(index == expected[1]) > 0.98
    assert (ours.kneighbors(FRESH, return_distance=False) == index[:, :5]).all()


def test_grid_search_takes_it():
    grid = {"neighbours": np.array([3, 5]), "widths": [(1, 2, 2), (8, 16, 16)]}
    search = GridSearchCV(KnnClassifier(), grid, cv=3).fit(*load_iris(return_X_y=True))
    assert search.best_params_["widths"] == (8, 16, 16)
    assert search.best_score_ > 0.93


def test_partial_fit_adds_a_class_in_the_terms_of_y_and_the_file_keeps_it(tmp_path):
    known = Y != 9
    classifier = KnnClassifier(1).partial_fit(X[known], Y[known], classes=np.unique(Y))
    assert 9 not in classifier.predict(X)
    classifier.partial_fit(X[~known], Y[~known]).save(tmp_path / "m.yett")
    loaded = KnnClassifier.load(tmp_path / "m.yett")
    assert (loaded.predict(X) == Y).all()
    assert (loaded.classes_[loaded.predict_proba(X).argmax(axis=1)] == Y).all()
    assert (loaded.neighbours, loaded.reference_rows_.tolist()) == (1, list(range(200)))


def test_imported_model_predicts_in_the_originals_terms():
    model = yett.import_model(KNeighborsClassifier(1).fit(X, Y))
    assert (KnnClassifier.load(model).predict(X) == Y).all()


def test_misuse_is_one_clear_error():
    for call in (KnnClassifier().predict, KnnClassifier().kneighbors):
        with pytest.raises(NotFittedError):
            call(X)
    with pytest.raises(yett.ModelError, match="needs a knn model"):
        KnnClassifier.load(demo.MODEL)
    with pytest.raises(yett.ModelError, match="only 6 references"):
        KnnClassifier().fit(X[:6], Y[:6]).kneighbors(X, 7)


@pytest.mark.parametrize("name", ["reference", "sim"])
def test_new_references_take_over_on_a_device(name):
    table = traffic(600, seed=1)
    features, labels = table.drop_columns("label"), np.array(table["label"])
    known = labels != "syn_flood"
    classifier = KnnClassifier().fit(features.filter(known), labels[known])
    old = classifier.model_
    new = classifier.partial_fit(features.filter(~known), labels[~known]).model_
    floods = new.schema.encode(values_from_frame(features.filter(~known), new.schema))
    with yett.connect(name, model=new) as device:
        device.load(old)
        before = device.detect(floods)
        device.load(new)
        after = device.detect(floods)
        classifier.set_params(device=device)
        assert np.mean(classifier.predict(features) == labels) > 0.9
    assert np.mean(np.array(new.classes)[after.class_index] == "syn_flood") > 0.9
    assert before.score.min() > after.score.max()
    assert after.version[0] > before.version[0]


@pytest.mark.parametrize(
    ("rows", "labels", "cause"),
    [
        (X + 1j, Y, "Complex"),
        (X, Y + 1j, "Complex"),
        (coo_array(X), Y, "sparse"),
        (X[:50], X[:50, 0], "continuous"),
        (X, np.where(Y == 9, np.inf, Y), "such as inf"),
    ],
)
def test_what_is_not_real_rows_and_classes_is_refused(rows, labels, cause):
    with pytest.raises(yett.DataError, match=cause):
        KnnClassifier().fit(rows, labels)


def test_anything_that_numpy_converts_is_taken():
    check_classifier_data_not_an_array("KnnClassifier", KnnClassifier())
