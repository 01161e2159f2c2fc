"""Importing scikit-learn's `MLPClassifier`, which is also the oracle."""

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from yett_models.data import read_dataset
from yett_models.errors import DataError, ModelError
from yett_models.importers import import_model

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")

X, Y = load_wine(return_X_y=True, as_frame=True)
LABELS = np.array(["normal", "probe", "flood"])[Y]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("wine") / "wine.csv"
    X.assign(label=LABELS).to_csv(path, index=False)
    return [path]


def mlp(layers=(9, 5), **options):
    return MLPClassifier(layers, max_iter=40, learning_rate_init=0.01, random_state=0, **options)


def shares(model, frame):
    records = model.schema.encode(frame.to_numpy())
    return model.parameters.probabilities(model.judge(records))


@pytest.mark.parametrize(
    ("steps", "labels"),
    [
        ([StandardScaler(), mlp()], LABELS),
        ([StandardScaler(), mlp()], Y == 1),
        ([MinMaxScaler(), mlp(activation="identity")], Y),
        ([RobustScaler(), MaxAbsScaler(), mlp(solver="sgd")], LABELS),
        ([StandardScaler(), mlp(solver="lbfgs", alpha=1)], LABELS),
        ([StandardScaler(), mlp(early_stopping=True)], Y),
        ([StandardScaler(), mlp((), activation="tanh")], Y),
        ([mlp(30)], LABELS),
    ],
)
def test_file_gives_the_originals_probabilities(steps, labels, data, tmp_path):
    original = (make_pipeline(*steps) if len(steps) > 1 else steps[0]).fit(X, labels)
    skops.io.dump(original, tmp_path / "net.skops")
    model = import_model(tmp_path / "net.skops", data=data)
    new = X * np.random.default_rng(0).normal(1, 0.05, X.shape)
    assert np.abs(shares(model, new) - original.predict_proba(new)).mean() < 0.005
    called = original.classes_[shares(model, X).argmax(axis=1)]
    agreement = model.provenance["original"]["agreement"]
    assert agreement == np.mean(called == original.predict(X)) > 0.98
    assert model.label == "label"


def test_classes_keep_their_order_and_know_which_are_attacks(data):
    model = import_model(mlp().fit(X.to_numpy(), LABELS), data=data)
    assert model.schema.names == list(X)
    assert model.classes == ("flood", "normal", "probe")
    assert model.parameters.attacks.tolist() == [True, False, True]


def test_narrow_column_far_from_zero_keeps_its_detail(tmp_path):
    frame = pd.DataFrame({"stamp": 1e9 + np.linspace(-1, 1, 200)})
    frame.to_csv(tmp_path / "far.csv", index=False)
    original = mlp(()).fit(frame, frame["stamp"] > 1e9)
    original.coefs_[0][:], original.intercepts_[0][:] = 3, -3e9
    model = import_model(original, data=[tmp_path / "far.csv"])
    assert shares(model, frame) == pytest.approx(original.predict_proba(frame), abs=0.005)


def spoilt(change):
    original = make_pipeline(StandardScaler(), mlp()).fit(X, Y)
    change(*original)
    return original


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: mlp(activation="tanh").fit(X, Y), "activation is 'tanh'"),
        (lambda: mlp(activation="logistic").fit(X, Y), "activation is 'logistic'"),
        (lambda: mlp().fit(X, np.eye(3)[Y]), "multilabel"),
        (lambda: MLPRegressor(max_iter=1).fit(X, Y), "MLPRegressor is not supported"),
        (mlp, "not been fitted"),
        (lambda: mlp().fit(X, Y * 0), "names 1"),
        (lambda: mlp([2] * 64).set_params(max_iter=1).fit(X, Y), "layers, not 65"),
        (lambda: make_pipeline(PCA(3), mlp()).fit(X, Y), "has a PCA"),
        (lambda: mlp().fit(X.to_numpy()[:, :5], Y), "its 5 inputs"),
        (lambda: spoilt(lambda _, net: net.coefs_[1].fill(np.inf)), "layer 2.*not finite"),
        (lambda: spoilt(lambda _, net: net.intercepts_[0].fill(np.nan)), "layer 1.*not finite"),
        (lambda: spoilt(lambda _, net: net.coefs_.pop()), "cannot use it"),
        (lambda: spoilt(lambda scaler, _: scaler.mean_.fill(np.nan)), "scalers"),
        (lambda: spoilt(lambda scaler, _: scaler.fit(X.iloc[:, :4])), "4 columns.*13 inputs"),
    ],
)
def test_what_cannot_run_is_refused_by_name(make, message, data):
    with pytest.raises(ModelError, match=message):
        import_model(make(), data=data)


@pytest.mark.parametrize("rows", [X, X.to_numpy(), [X], X.to_numpy().tolist(), 3])
def test_rows_in_memory_are_not_taken_for_paths(rows):
    with pytest.raises(DataError, match="must be paths of files"):
        import_model(mlp().fit(X, Y), data=rows)
    with pytest.raises(DataError, match="must be paths of files"):
        read_dataset(rows)


def test_calibration_needs_whole_rows_of_its_columns(tmp_path, caplog):
    original, path = mlp().fit(X, Y), tmp_path / "rows.csv"
    with pytest.raises(ModelError, match="--data"):
        import_model(original)
    X.drop(columns="hue").to_csv(path, index=False)
    with pytest.raises(DataError, match="hue"):
        import_model(original, data=[path])
    X.assign(hue=np.inf).to_csv(path, index=False)
    with pytest.raises(DataError, match="every row"):
        import_model(original, data=[path])
    X.head(3).to_csv(path, index=False)
    import_model(original, data=[path])
    assert "only 3 rows" in caplog.text
