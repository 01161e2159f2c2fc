"""Making multi-layer perceptrons, and looking into them."""

import math
from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.support.random_nets import random_net
from yett import save_model


def test_trained_net_has_the_layers_asked_for_and_scores_each_class(yett, read_csv):
    outcome = yett("train mlp rows.csv -o n.yett --layers 12,7 --inputs 9 --steps 300")
    assert "quantisation" in outcome.out
    inspected = yett("inspect n.yett --json").json
    classes, structure = inspected["classes"], inspected["structure"]
    assert [layer["output"][2] for layer in structure["layers"]] == [12, 7, len(classes)]
    assert structure["weights"] == 9 * 12 + 12 * 7 + 7 * len(classes)
    summary = yett("detect n.yett rows.csv --device reference -o v.csv --json").json
    assert summary["class_accuracy"] > 0.9
    for row in read_csv("v.csv"):
        second, first = sorted(float(row[f"score_{name}"]) for name in classes)[-2:]
        assert float(row[f"score_{row['verdict']}"]) == first
        assert float(row["score"]) == pytest.approx(first - second, abs=0.01)


def test_binary_net_is_summed_up_as_a_detector(yett):
    yett("train mlp rows.csv -o n.yett --binary --layers none --steps 200")
    summary = yett("detect n.yett rows.csv --device reference --json").json
    assert list(summary["verdicts"]) == ["benign", "attack"]
    assert (summary["class_accuracy"], summary["benign"]) == (None, ["benign"])
    assert summary["accuracy"] > 0.85


@pytest.mark.parametrize(
    ("layers", "message"), [("8,x", "list of sizes"), ("8,0", "not 0"), ("9000,9000", "weights")]
)
def test_bad_layers_are_refused_before_the_data_is_read(yett, layers, message):
    outcome = yett(f"train mlp absent.csv -o n.yett --layers {layers}")
    assert outcome.status == 2
    assert message in outcome.error


def test_inspect_lists_convolutions_and_the_program(yett):
    model = random_net(1, [("conv", 3), "pool", 4], (6, 5, 2))
    save_model(model, "n.yett")
    convolution, _, dense = model.parameters.integer.layers
    work = convolution.weights.size * math.prod(convolution.shape[:2]) + dense.weights.size
    assert yett("inspect n.yett --json").json["structure"]["multiplications"] == work
    out = yett("inspect n.yett --plot n.svg").out
    assert all(words in out for words in ("6x5x2 inputs", "convolution", "max-pool", "argmax r"))
    assert "max-pool" in Path("n.svg").read_text()


def test_sweep_takes_lists_of_layers(yett):
    swept = yett("sweep mlp rows.csv --folds 2 --steps 40 --json --layers", "none 8,4").json
    assert [row["options"]["layers"] for row in swept["table"]] == [[], [8, 4]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_import_reports_its_agreement(yett):
    frame = pd.read_csv("rows.csv")
    net = make_pipeline(StandardScaler(), MLPClassifier(8, max_iter=30, random_state=0))
    skops.io.dump(net.fit(frame.select_dtypes("number"), frame["label"]), "n.skops")
    assert "--data" in yett("import n.skops -o n.yett").error
    outcome = yett("import n.skops -o n.yett --data rows.csv")
    assert "of verdicts equal the original's, on 600 rows of data" in outcome.out
    summary = yett("detect n.yett rows.csv --device reference --json").json
    expected = net.score(frame.select_dtypes("number"), frame["label"])
    assert summary["class_accuracy"] == pytest.approx(expected, abs=0.01)
