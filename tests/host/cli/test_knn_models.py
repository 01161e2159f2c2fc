"""Making kNN models, changing them, and looking into them."""

from pathlib import Path

import numpy as np
import pytest
import skops.io
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier

from yett import load_model

IRIS = load_iris()


@pytest.fixture
def iris(workspace):
    """As UCI has it: no header, and the label last."""
    rows = zip(IRIS.data.tolist(), IRIS.target_names[IRIS.target], strict=True)
    Path("iris.data").write_text("".join(f"{','.join(map(str, x))},{y}\n" for x, y in rows))


def test_train_passes_its_options_on_and_says_what_they_cost(yett):
    outcome = yett(
        "train knn rows.csv -o k.yett -k 3 --bits 7,12,14 --references 90 --dimensions 8 "
        "--shift 2 --scaling Logarithmic --validation 0.2"
    )
    assert "90 references of 8 dimensions, K = 3, bits 7,12,14, shift 2" in outcome.out
    words = ("features not selected", "prototypes  all rows", "recall", "quantisation")
    assert all(word in outcome.out for word in words)
    structure = yett("inspect k.yett --json").json["structure"]
    assert sum(structure["references_by_class"].values()) == 90
    assert "linear" not in {dimension["scale"] for dimension in structure["dimensions"]}
    assert yett("detect k.yett rows.csv --device reference --json").json["accuracy"] > 0.9


def test_table_with_no_benign_class_trains_and_nothing_is_an_attack(yett, iris, read_csv):
    outcome = yett("train knn iris.data -o k.yett")
    assert "nothing is an attack" in outcome.out
    assert "recall" not in outcome.out
    assert "validation" not in yett("train knn iris.data -o k.yett --validation 0 -k 1").out
    assert yett("detect k.yett iris.data --device reference -o out.csv").status == 0
    rows = read_csv("out.csv")
    assert [row["verdict"] for row in rows] == IRIS.target_names[IRIS.target].tolist()
    assert {row["attack"] for row in rows} == {""}
    first = yett("inspect k.yett --json").json["structure"]["dimensions"][0]
    assert (first["low"], first["high"]) == pytest.approx((4.3, 7.9))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-k 0", "K must"),
        ("-k 9 --references 5", "K is 9"),
        ("--references 0", "references must"),
        ("--dimensions 999", "dimensions must"),
        ("--bits 8,16", "as in 8,16,16"),
        ("--bits 8,40,16", "bits of a square"),
    ],
)
def test_bad_option_is_a_wrong_call(yett, options, cause):
    outcome = yett(f"train knn absent.csv -o k.yett {options}")
    assert outcome.status == 2
    assert cause in outcome.error


@pytest.mark.parametrize("columns", ["$\\x$\x1b,_b,label\n1,2,", "a,label\n1,"])
def test_plot_takes_names_as_text(yett, columns):
    header, cells = columns.split("\n")
    Path("odd.csv").write_text(f"{header}\n{cells}$\\y$\n9{cells}_z\n")
    assert yett("train knn odd.csv -o odd.yett -k 1").status == 0
    outcome = yett("inspect odd.yett --plot odd.png")
    assert (outcome.status, outcome.err) == (0, "")
    assert "\x1b" not in outcome.out
    assert Path("odd.png").read_bytes().startswith(b"\x89PNG")


def test_skops_file_imports_and_detects(yett, iris, read_csv):
    original = KNeighborsClassifier().fit(IRIS.data, IRIS.target_names[IRIS.target])
    skops.io.dump(original, "own.skops")
    outcome = yett("import own.skops -o own.yett --data iris.data --bits 10,20,20")
    assert all(words in outcome.out for words in ("150 rows of data", "bits 10,20,20"))
    assert yett("detect own.yett iris.data --device reference -o out.csv").status == 0
    called = [row["verdict"] for row in read_csv("out.csv")]
    assert np.mean(called == original.predict(IRIS.data)) > 0.98
    assert "does not apply" in yett("import own.skops -o own.yett --threshold 1").error


def test_references_are_listed_added_and_removed(yett, iris):
    yett("train knn iris.data -o k.yett -k 1")
    Path("more.data").write_text("7,4,2,2,hybrid\n7.1,4,2,2,hybrid\n")
    outcome = yett("references k.yett more.data -o k2.yett --remove 0,1")
    assert "added 2 of 2 rows, and removed 2" in outcome.out
    assert "new classes: hybrid" in outcome.out
    listed = yett("references k2.yett --json").json["references"]
    assert listed[0] == {"reference": 0, "class": "setosa", "row": 3}
    assert yett("references k2.yett").out.splitlines()[-1].split() == ["149", "hybrid", "152"]
    assert load_model("k2.yett").schema == load_model("k.yett").schema


def test_references_refuses_what_it_cannot_do(yett, iris):
    yett("train knn iris.data -o k.yett")
    assert yett("references k.yett iris.data").status == 2
    assert "one of the inputs" in yett("references k.yett iris.data -o k.yett").error
    assert "only a kNN model" in yett("references model.yett rows.csv -o new.yett").error
    assert "no references" in yett("references k.yett --clear -o new.yett").error
    assert not Path("new.yett").exists()


def test_references_says_when_classes_have_become_attacks(yett, iris):
    yett("train knn iris.data -o k.yett")
    assert "nothing is an attack" in yett("references k.yett --remove 0 -o a.yett").out
    assert "benign: setosa" in yett("references k.yett --benign setosa -o b.yett").out


def test_import_with_named_inputs_finds_the_datas_label_or_refuses_a_wrong_one(yett, iris):
    skops.io.dump(KNeighborsClassifier(1).fit(IRIS.data, IRIS.target_names[IRIS.target]), "k.skops")
    Path("named.csv").write_text("a,b,c,d,species\n" + Path("iris.data").read_text())
    call = "import k.skops -o k.yett --features a,b,c,d --data named.csv"
    assert "no column 'kind'" in yett(f"{call} --label kind").error
    assert yett(call).status == 0
    assert yett("detect k.yett named.csv --device reference --json").json["class_accuracy"] == 1


def test_header_that_the_training_table_lacked_is_named_as_the_cause(yett, iris):
    Path("named.csv").write_text("a,b,c,d,species\n" + Path("iris.data").read_text())
    yett("train knn iris.data -o k.yett")
    assert "no header" in yett("detect k.yett named.csv --device reference").error
