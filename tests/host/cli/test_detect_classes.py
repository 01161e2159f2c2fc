"""`yett detect` and `yett replay` with a model of many classes."""

import csv
import io
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tests.support.random_models import random_knn, random_lattice, random_records
from yett import connect, detect, save_model
from yett.verdict_file import VerdictWriter
from yett_models.verdicts import Verdicts

FEATURES = 5
NAMES = ["class 0", "class 1", "class 2", "class 3"]


def plain(model):
    """The same classifier, with no benign class and so no attacks."""
    integer = replace(model.parameters.integer, attacks=np.zeros(len(model.classes), bool))
    return replace(model, parameters=replace(model.parameters, integer=integer), benign=())


MODEL = random_knn(3, features=FEATURES)
VALUES = np.random.default_rng(0).choice([-1, 1], (300, FEATURES)) * np.exp2(
    np.random.default_rng(1).uniform(-8, 30, (300, FEATURES))
)
EXPECTED = MODEL.judge(MODEL.schema.encode(VALUES))
CALLED = [NAMES[place] for place in EXPECTED.class_index]
# Mostly right, with some of another class, and some that the model never learnt.
LABELS = [
    "new" if row % 11 == 0 else NAMES[row % 4] if row % 3 == 0 else name
    for row, name in enumerate(CALLED)
]


def write_rows(path, labels):
    with Path(path).open("w", newline="") as file:
        rows = ([*row, label] for row, label in zip(VALUES.tolist(), labels, strict=True))
        csv.writer(file).writerows([[*MODEL.schema.names, "label"], *rows])


@pytest.fixture(autouse=True)
def files(workspace):
    save_model(MODEL, "knn.yett")
    save_model(plain(MODEL), "plain.yett")
    write_rows("points.csv", LABELS)


@pytest.mark.parametrize("command", ["detect", "replay"])
def test_file_has_the_class_the_distance_and_the_neighbours(yett, read_csv, command):
    assert yett(f"{command} knn.yett points.csv --device reference -o out.csv").status == 0
    rows, knn = read_csv("out.csv"), MODEL.parameters.integer
    assert len(set(CALLED)) > 2
    assert list(rows[0])[7:10] == ["votes", "neighbour_1", "distance_1"]
    assert [row["verdict"] for row in rows] == CALLED
    for row in rows:
        classes = [NAMES[knn.classes[int(row[f"neighbour_{n}"])]] for n in (1, 2, 3)]
        assert int(row["votes"]) == classes.count(row["verdict"]) == max(Counter(classes).values())
        assert row["attack"] == str(int(row["verdict"] not in MODEL.benign))
        assert row["score"] == row["distance_1"]
        assert float(row["distance_1"]) <= float(row["distance_2"]) <= float(row["distance_3"])
        exact = (int(row["integer_score"]) << knn.shift) ** 0.5 / 255
        assert float(row["score"]) == round(exact, 4)


@pytest.mark.parametrize("command", ["detect", "replay"])
@pytest.mark.parametrize("model", ["knn.yett", "plain.yett"])
def test_class_figures_equal_scikit_learns(yett, command, model):
    result = yett(f"{command} {model} points.csv --device reference --json").json
    labels = [*NAMES, "new"]
    assert result["class_accuracy"] == metrics.accuracy_score(LABELS, CALLED)
    assert list(result["classes"]) == labels
    recalls = metrics.recall_score(LABELS, CALLED, labels=labels, average=None)
    assert [count["recall"] for count in result["classes"].values()] == recalls.tolist()
    matrix = [[n["called"].get(name, 0) for name in labels] for n in result["classes"].values()]
    assert matrix == metrics.confusion_matrix(LABELS, CALLED, labels=labels).tolist()
    assert +Counter(result["verdicts"]) == Counter(CALLED)


def test_accuracy_is_about_attacks_where_the_model_knows_them(yett):
    line = "detect knn.yett points.csv --device reference"
    truth = [label not in MODEL.benign for label in LABELS]
    result = yett(f"{line} --json").json
    assert result["accuracy"] == metrics.accuracy_score(truth, EXPECTED.attack)
    assert result["accuracy"] > result["class_accuracy"]
    assert all(
        word in yett(line).out for word in ("false-positive", "class accuracy", "as class 3")
    )


def test_a_plain_classifier_says_nothing_of_attacks(yett, read_csv):
    line = "detect plain.yett points.csv --device reference"
    outcome, result = yett(f"{line} -o out.csv"), yett(f"{line} --json").json
    assert {row["attack"] for row in read_csv("out.csv")} == {""}
    assert not any(word in outcome.out + outcome.err for word in ("attack", "benign", "warning"))
    assert result["accuracy"] == result["class_accuracy"]
    assert [result[key] for key in ("attacks", "confusion", "recall")] == [None] * 3
    assert "--benign has no effect" in yett(f"{line} --benign new").err


def test_labels_match_classes_however_they_are_spelt(yett):
    write_rows("other.csv", [f" {label.upper()}." for label in LABELS])
    result = yett("detect plain.yett other.csv --device reference --json").json
    assert result["class_accuracy"] == metrics.accuracy_score(LABELS, CALLED)


def test_rows_without_a_label_stay_out_of_the_class_figures(yett):
    write_rows("some.csv", LABELS[:100] + [""] * 200)
    result = yett("detect plain.yett some.csv --device reference --json").json
    assert result["class_accuracy"] == metrics.accuracy_score(LABELS[:100], CALLED[:100])
    write_rows("none.csv", [""] * 300)
    words = yett("detect plain.yett none.csv --device reference").out.split()
    assert "accuracy" not in words
    assert str(CALLED.count(CALLED[0])) in words


def test_many_classes_get_recalls_and_no_matrix(yett):
    save_model(random_knn(3, classes=40, features=FEATURES), "many.yett")
    text = yett("detect many.yett points.csv --device reference").out
    assert "true class" in text
    assert "as class" not in text


def test_a_model_that_only_groups_labels_has_no_class_figures(yett):
    line = "detect model.yett rows.csv --device reference"
    assert yett(f"{line} --json").json["class_accuracy"] is None
    assert "class" not in yett(line).out


@pytest.mark.parametrize(
    "other",
    [
        random_knn(4, classes=100, neighbours=7, features=FEATURES),
        random_lattice(4, features=FEATURES),
    ],
)
def test_another_models_verdicts_are_not_read_as_this_ones(read_csv, caplog, other):
    with connect("reference") as device:

        def swap(records, _share):
            if records == 300:
                device.load(other)

        summary = detect(MODEL, ["points.csv"] * 2, device=device, output="out.csv", progress=swap)
    rows, theirs = read_csv("out.csv"), other.judge(MODEL.schema.encode(VALUES))
    assert [row["verdict"] for row in rows] == CALLED + [""] * 300
    assert {row[key] for row in rows[300:] for key in ("score", "votes", "distance_3")} == {""}
    assert [int(row["integer_score"]) for row in rows[300:]] == theirs.score.tolist()
    assert [row["attack"] == "1" for row in rows[300:]] == theirs.attack.tolist()
    assert summary.class_accuracy == metrics.accuracy_score(LABELS, CALLED)
    assert summary.other_model_rows == 300
    assert "swapped" in caplog.text


@given(st.lists(st.booleans(), min_size=1, max_size=20), st.integers(1, 9))
def test_a_swap_inside_a_chunk_leaves_the_models_own_lines_as_they_are(own, neighbours):
    def lines(verdicts):
        file = io.BytesIO()
        VerdictWriter(file, MODEL, labelled=False).write(verdicts, None, version=1)
        return file.getvalue().decode().splitlines()[1:]

    records = random_records(0, len(own), FEATURES)
    ours = MODEL.judge(records).by(1)
    theirs = (
        random_knn(5, classes=90, neighbours=neighbours, features=FEATURES).judge(records).by(2)
    )
    mixed = Verdicts.join([(ours if o else theirs).take([row]) for row, o in enumerate(own)])
    for is_own, line, alone in zip(own, lines(mixed), lines(ours), strict=True):
        assert line == alone if is_own else line.endswith("," * 7)


def test_writing_verdicts_does_not_import_pandas():
    call = "yett.detect('knn.yett', 'points.csv', device='reference', output='out.csv')"
    script = f"import sys, yett; {call}; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
