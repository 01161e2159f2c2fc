"""Making forest models, combining them, and looking into them."""

from pathlib import Path

import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import RandomForestClassifier

from yett import load_model


def test_train_fits_the_nodes_and_says_that_the_file_holds_rows(yett):
    outcome = yett("train forest rows.csv -o f.yett --trees 5 --nodes 90 --exemplars 40")
    assert all(words in outcome.out for words in ("holds 40 labelled rows", "quantisation"))
    structure = yett("inspect f.yett --json").json["structure"]
    assert (structure["trees"], structure["exemplars"]) == (5, 40)
    assert 70 < structure["nodes"] <= 90
    assert yett("detect f.yett rows.csv --device reference --json").json["accuracy"] > 0.9
    assert "labelled rows" not in yett("train forest rows.csv -o f.yett --exemplars 0").out
    assert "give fewer trees" in yett("train forest rows.csv -o f.yett --nodes 40").error


def test_scores_are_named_after_classes_whatever_those_hold(yett, relabel, read_csv):
    odd = '=a,"b" $\\x$'
    relabel("odd.csv", lambda label: label if label == "benign" else odd)
    yett("train forest odd.csv -o f.yett --trees 5")
    assert yett("detect f.yett odd.csv --device reference -o v.csv").status == 0
    for row in read_csv("v.csv"):
        benign, attack = float(row["score_benign"]), float(row[f"score_{odd}"])
        assert benign + attack == pytest.approx(1, abs=1e-3)
        assert float(row["score"]) == pytest.approx(abs(benign - attack), abs=1e-4)
        assert (row["verdict"] == "benign") == (benign > attack)
    assert "mean depth" in yett("inspect f.yett --plot f.svg").out
    assert odd in Path("f.svg").read_text()


def test_import_reports_its_agreement(yett):
    frame = pd.read_csv("rows.csv")
    forest = RandomForestClassifier(5, random_state=0)
    skops.io.dump(forest.fit(frame.select_dtypes("number"), frame["label"]), "f.skops")
    outcome = yett("import f.skops -o f.yett --data rows.csv --exemplars 30")
    assert "100.000% of verdicts equal the original's, on 600 rows of data" in outcome.out
    assert "holds 30 labelled rows" in outcome.out
    assert "does not apply" in yett("import f.skops -o f.yett --references 5").error


def test_combined_file_reads_a_table_as_its_parts_do(yett, read_csv):
    pd.read_csv("rows.csv").tail(40).to_csv("few.csv", index=False)
    yett("train forest few.csv -o a.yett --trees 3")
    yett("train forest rows.csv -o b.yett --trees 4")
    assert "the models code some differently" in yett("combine a.yett b.yett -o bank.yett").out
    assert load_model("bank.yett").parameters.choices == 2
    for name in "a", "bank":
        yett(f"detect {name}.yett rows.csv --device reference -o {name}.csv")
    assert read_csv("bank.csv") == read_csv("a.csv")
    assert "model.yett is a lattice model" in yett("combine a.yett model.yett -o c.yett").error


def test_sweep_varies_the_trees_and_nodes(yett):
    result = yett("sweep forest rows.csv --trees 2 --nodes 6,400 --folds 3 --json").json
    assert result["best"]["options"] == {"trees": 2, "nodes": 400}
