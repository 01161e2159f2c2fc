import pickle

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.datasets import load_breast_cancer
from sklearn.decomposition import PCA
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from yett import import_model
from yett_models.errors import ModelError
from yett_models.knn.neighbours import Neighbours

SCALERS = [
    [],
    [StandardScaler()],
    [StandardScaler(with_mean=False)],
    [StandardScaler(with_std=False)],
    [MinMaxScaler((-3, 5))],
    [RobustScaler()],
    [RobustScaler(with_centering=False), "passthrough", MaxAbsScaler()],
]


def halve(distances):
    return distances / 2


@pytest.mark.parametrize("scalers", SCALERS)
def test_imported_classifier_gives_the_originals_classes_and_distances(blobs, ask, scalers):
    (X, y), (fresh, _) = blobs(300, classes=2, apart=0.8), blobs(500, 1, classes=2, apart=0.8)
    original = make_pipeline(*scalers, KNeighborsClassifier(3)).fit(X, y)
    model = import_model(original if scalers else original[-1])
    expected = original.predict(fresh)
    assert (np.array(model.classes)[model.float_classes(fresh)] == expected).all()
    called, distance = ask(model, fresh)
    assert np.mean(called == expected) > 0.95
    nearest = original[-1].kneighbors(original[:-1].transform(fresh) if scalers else fresh)[0][:, 0]
    assert np.median(np.abs(distance - nearest)) < 2 * model.parameters.unit


@pytest.mark.parametrize("algorithm", ["brute", "kd_tree", "ball_tree"])
def test_skops_file_imports_as_its_object_does(blobs, tmp_path, algorithm):
    X, y = blobs(100)
    original = make_pipeline(StandardScaler(), KNeighborsClassifier(algorithm=algorithm))
    original.fit(pd.DataFrame(X, columns=list("abcd")), y)
    skops.io.dump(original, tmp_path / "own")
    model = import_model(tmp_path / "own", benign=["c1"])
    assert model.fingerprint == import_model(original, benign="c1").fingerprint
    assert (model.schema.names, model.provenance["source"]) == (list("abcd"), "own")
    assert model.parameters.attacks.tolist() == [True, False, True]


def test_agreement_is_measured_on_the_data_with_ties_set_apart(tmp_path):
    # At 1.25 the vote is tied: scikit-learn takes the first class, and Yett the nearer.
    original = KNeighborsClassifier(2).fit([[0], [2], [9], [10]], ["a", "b", "a", "a"])
    (tmp_path / "rows.csv").write_text("x,label\n1.25,b\n9,a\n9.5,a\n10,a\n,a\n")
    model = import_model(original, data=[tmp_path / "rows.csv"])
    assert (model.schema.names, model.label) == (["x"], "label")
    assert model.provenance["original"] == {
        "rows": 4,
        "compared_on": "data",
        "agreement": 0.75,
        "tied_rows": 1,
        "agreement_without_ties": 1,
    }


def test_unscaled_columns_get_wider_coordinates_or_a_warning(caplog):
    random = np.random.default_rng(0)
    X = np.c_[random.choice([0, 500], 400), random.random(400)]
    original = KNeighborsClassifier(1).fit(X, np.sin(9 * X[:, 1]) > 0)
    model = import_model(original)
    assert model.parameters.integer.widths.coordinate > 8
    assert model.provenance["original"]["agreement"] > 0.98
    assert "ties aside" not in caplog.text
    assert import_model(original, widths=(8, 16, 16)).provenance["original"]["agreement"] < 0.8
    assert "ties aside" in caplog.text


def test_indices_are_the_originals_until_prototypes_are_needed(blobs, caplog):
    X, y = blobs(200)
    original = make_pipeline(MinMaxScaler(), KNeighborsClassifier(1)).fit(X, y)
    model = import_model(original)
    found = Neighbours.of(model.judge(model.schema.encode(X)))
    assert found.reference[:, 0].tolist() == list(range(200))
    assert len(import_model(original, references=30).parameters.rows) == 30
    assert "30 prototypes of its 200 rows" in caplog.text


@pytest.mark.parametrize(
    ("original", "cause"),
    [
        (KNeighborsClassifier(p=1), "metric is 'manhattan'"),
        (KNeighborsClassifier(metric="cosine"), "metric is 'cosine'"),
        (KNeighborsClassifier(metric_params={"w": np.ones(4)}), "metric is 'minkowski'"),
        (KNeighborsClassifier(weights="distance"), "weights='distance'"),
        (KNeighborsClassifier(33), "K must"),
        (KNeighborsClassifier(99), "K is 99"),
        (make_pipeline(PCA(2), KNeighborsClassifier()), "has a PCA"),
        (make_pipeline(MinMaxScaler(clip=True), KNeighborsClassifier()), "clips"),
        (KNeighborsRegressor(), "KNeighborsRegressor is not supported"),
    ],
)
def test_unsupported_estimator_is_refused_by_name(blobs, original, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        import_model(original.fit(blobs(50)[0], np.arange(50) % 3))
    assert type(caught.value).__module__ == "yett_models.errors"


def test_unfit_shapes_and_options_are_refused():
    with pytest.raises(ModelError, match="not been fitted"):
        import_model(KNeighborsClassifier())
    with pytest.raises(ModelError, match="several outputs"):
        import_model(KNeighborsClassifier(1).fit(np.eye(2), np.eye(2)))
    with pytest.raises(ModelError, match="300 features"):
        import_model(KNeighborsClassifier(1).fit(np.eye(2, 300), [0, 1]))
    fitted = KNeighborsClassifier(1).fit(np.eye(2), [0, 1])
    with pytest.raises(ModelError, match="name each one once"):
        import_model(fitted, features=["a", "A"])
    with pytest.raises(ModelError, match="'threshold' does not apply"):
        import_model(fitted, threshold=1)


def test_pickle_strange_type_and_cut_file_are_not_loaded(tmp_path):
    path, fitted = tmp_path / "own.skops", KNeighborsClassifier(1, weights=halve)
    fitted.fit(np.eye(2), [0, 1])
    skops.io.dump(fitted, path)
    with pytest.raises(ModelError, match=r"no importer trusts: .*halve"):
        import_model(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ModelError, match="cut short"):
        import_model(path)
    (tmp_path / "own.pkl").write_bytes(pickle.dumps(KNeighborsClassifier()))
    with pytest.raises(ModelError, match="is a pickle"):
        import_model(tmp_path / "own.pkl")
    with pytest.raises(ModelError, match="No such file"):
        import_model(tmp_path / "absent.skops")


def test_default_widths_keep_nearly_every_verdict_of_unscaled_columns(tmp_path):
    X, y = load_breast_cancer(return_X_y=True)
    np.savetxt(tmp_path / "rows.csv", X, delimiter=",")
    original = KNeighborsClassifier().fit(X, y)
    model = import_model(original, data=tmp_path / "rows.csv")
    assert np.mean(model.judge(model.schema.encode(X)).class_index == original.predict(X)) > 0.995
