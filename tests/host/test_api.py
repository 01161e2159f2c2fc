import io
import re
import subprocess
import sys
import weakref
from csv import DictReader
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import get_scorer

import yett
from tests.support.random_models import random_lattice, random_records
from yett import demo, job
from yett.summary import benign_labels
from yett.verdict_file import VerdictWriter, as_text
from yett_models.data.synthetic import traffic
from yett_models.lattice.options import LatticeOptions
from yett_models.verdicts import Verdicts

MODEL = yett.load_model(demo.MODEL)


@pytest.fixture(scope="module")
def frame():
    rows = traffic(3000, seed=2).to_pandas()
    return rows.drop(columns="label"), rows["label"]


@pytest.fixture(scope="module")
def fitted(frame):
    """Trained on two classes, of which the attack sorts first."""
    X, labels = frame
    y = np.where(labels == "benign", "ok.", "bad.")
    return yett.LatticeClassifier(lattices=4, benign="ok").fit(X, y), X, y


def test_import_is_light_and_every_name_resolves():
    check = "import sys, yett; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
    assert all(getattr(yett, name).__name__ == name for name in yett.__all__)
    assert not hasattr(yett, "nothing")


def test_examples_in_the_manual_run(workspace):
    page = (Path(__file__).parents[2] / "docs" / "python-api.md").read_text()
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["summary"].accuracy > 0.95


def test_estimator_has_every_training_option_with_its_default():
    parameters = yett.LatticeClassifier().get_params() | {"monotonic": {}}
    assert vars(LatticeOptions()).items() <= parameters.items()


def test_two_classes_are_predicted_in_their_own_spelling(fitted):
    classifier, X, y = fitted
    assert classifier.classes_.tolist() == ["bad.", "ok."]
    assert classifier.score(X, y) == np.mean(classifier.predict(X) == y) > 0.9
    assert get_scorer("roc_auc")(classifier, X, y) > 0.95


def test_columns_match_by_name_or_by_position(fitted):
    classifier, X, _ = fitted
    expected = classifier.decision_function(X)
    np.testing.assert_array_equal(classifier.decision_function(X.iloc[:, ::-1]), expected)
    np.testing.assert_array_equal(classifier.decision_function(X.to_numpy()), expected)
    with pytest.raises(yett.DataError, match="duration"):
        classifier.predict(X.drop(columns="duration"))


def test_saved_estimator_predicts_alike_on_a_board(fitted, board, tmp_path):
    classifier, X, _ = fitted
    classifier.save(tmp_path / "saved.yett")
    with yett.connect(board.udp) as device:
        loaded = yett.LatticeClassifier.load(tmp_path / "saved.yett", device=device)
        np.testing.assert_array_equal(loaded.predict(X[:300]), classifier.predict(X[:300]))
        assert device.status().counters["records"] == 300
        twin = clone(loaded)
    assert (twin.lattices, twin.device) == (4, device)
    with pytest.raises(NotFittedError):
        twin.predict(X)


def test_numpy_rows_with_many_classes_are_predicted_as_attack_flags(frame):
    X, labels = frame[0].select_dtypes("number").to_numpy(), frame[1].to_numpy()
    classifier = yett.LatticeClassifier(lattices=4).fit(X, labels)
    predicted = classifier.predict(X)
    assert classifier.score(X, labels) == np.mean(predicted == (labels != "benign")) > 0.9
    np.testing.assert_array_equal(classifier.decision_function(X) >= 0, predicted == 1)


def test_detect_lets_go_of_each_chunk_once_it_is_judged(workspace, monkeypatch):
    read, chunks, alive = job.read_records, [], []

    def watched(*arguments, **options):
        for chunk in read(*arguments, **options):
            chunks.append(weakref.ref(chunk))
            alive.append(sum(reference() is not None for reference in chunks))
            yield chunk

    monkeypatch.setattr(job, "read_records", watched)
    shown = []
    files, options = ["rows.csv"] * 20, {"device": "reference", "output": "out.csv"}
    summary = yett.detect(MODEL, files, progress=lambda *p: shown.append(p), **options)
    assert len(chunks) >= 20
    assert max(alive) <= 3
    assert shown[-1] == (summary.rows, 1.0) == (12_000, 1.0)
    assert all(abs(share - records / 12_000) < 0.06 for records, share in shown)


def test_zero_is_an_attack_if_training_said_that_one_is_benign():
    assert benign_labels(["0", "1"], replace(MODEL, benign=("1",))) == ("1",)
    assert benign_labels(["0", "1", "2"], MODEL) is None


@given(st.integers(-(2**23), 2**23 - 9), st.floats(1e-9, 1e3))
def test_written_scores_tell_neighbouring_integers_apart(first, unit):
    model = replace(MODEL, parameters=replace(MODEL.parameters, unit=unit))
    threshold = model.parameters.integer.threshold
    scores = np.unique(np.r_[first : first + 8, threshold - 2 : threshold + 2]).astype(np.int32)
    file = io.BytesIO()
    VerdictWriter(file, model, labelled=False).write(Verdicts.of(scores, scores >= threshold), None)
    written = np.array(
        [float(r["score"]) for r in DictReader(io.StringIO(file.getvalue().decode()))]
    )
    assert (np.diff(written) > 0).all()
    np.testing.assert_array_equal(written >= 0, scores >= threshold)


@pytest.mark.parametrize("cell", ["=1+1", "+x", "-2+3", "@SUM(A1)", "\t=1", " =1", "-1\n=2"])
def test_formula_is_written_as_text(cell):
    assert as_text(cell) == "'" + cell


@pytest.mark.parametrize("cell", ["-1", "+1", "-0.5", "smurf", "UDP-lag"])
def test_plain_label_is_written_as_it_is(cell):
    assert as_text(cell) == cell


def test_replace_on_an_open_connection_puts_the_kept_model_back(workspace):
    kept, records = random_lattice(1), random_records(2, 20)
    with yett.connect("reference") as device:
        device.load(kept)
        yett.detect("model.yett", "rows.csv", device=device, replace=True)
        assert (device.detect(records).score == kept.judge(records).score).all()
