"""Making models, and looking into them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow.csv
import pytest

from tests.support import lattice_originals as originals
from yett import demo, load_model, save_model
from yett_models.data.synthetic import traffic
from yett_models.schema import Schema


def test_train_passes_its_options_on_and_the_model_detects(yett, relabel):
    pyarrow.csv.write_csv(traffic(4000, seed=3), "rows.csv")
    relabel("named.csv", lambda label: "fine" if label == "benign" else label)
    outcome = yett(
        "train lattice named.csv -o new.yett --benign fine --lattices 6 --rank 3 --seed 5 "
        "--interpolation Hypercube --drop ttl --monotonic host_connections --recall 0.99"
    )
    assert outcome.status == 0, outcome.err
    assert all(word in outcome.out for word in ("6 lattices", "left out ttl", "quantisation"))
    model = yett("inspect new.yett --json").json
    structure = model["structure"]
    assert (len(structure["lattices"]), structure["rank"]) == (6, 3)
    assert structure["interpolation"] == "hypercube"
    assert structure["features"]["host_connections"]["trend"] == "increasing"
    assert model["provenance"]["options"]["seed"] == 5
    assert model["provenance"]["validation"]["recall"] >= 0.99
    assert yett("detect new.yett named.csv --device reference --json").json["accuracy"] > 0.9


def test_imported_model_gives_the_originals_verdicts_on_the_simulator(yett, read_csv):
    original, columns = originals.ensemble(), originals.rows()
    expected = originals.predict(original, columns)
    threshold = np.median(expected)
    originals.save(original, "own.keras")
    originals.write_table(columns, Path("own.csv"))
    outcome = yett(f"import own.keras -o own.yett --data own.csv --threshold={threshold}")
    assert "2,000 rows of data" in outcome.out
    assert yett("detect own.yett own.csv -o out.csv").status == 0
    called = [row["attack"] == "1" for row in read_csv("out.csv")]
    assert np.mean(called == (expected >= threshold)) > 0.99


def test_import_of_another_kind_of_file_is_one_error(yett):
    assert "not a Keras model" in yett("import rows.csv -o own.yett").error
    assert not Path("own.yett").exists()


def test_inspect_shows_the_wiring_and_the_provenance(yett):
    model = load_model("model.yett")
    wiring = [[model.schema.names[c] for c in row] for row in model.parameters.integer.column]
    lattices = yett("inspect model.yett --json").json["structure"]["lattices"]
    assert [[axis["feature"] for axis in lattice["axes"]] for lattice in lattices] == wiring
    text = yett("inspect model.yett").out
    assert all(word in text for word in (*model.schema.names, "agreement", "synthetic.csv"))


def test_plot_takes_names_as_text(yett):
    model = load_model("model.yett")
    features = [
        replace(f, name=f"$\\{f.name}$\x1b", categories=f.categories and ("$\\x$",) * 9)
        for f in model.schema.features
    ]
    save_model(replace(model, schema=Schema(tuple(features))), "odd.yett")
    outcome = yett("inspect odd.yett --plot odd.PNG")
    assert (outcome.status, outcome.err) == (0, "")
    assert "\x1b" not in outcome.out
    assert Path("odd.PNG").read_bytes().startswith(b"\x89PNG")


@pytest.mark.full
def test_demo_model_can_be_regenerated(yett):
    demo.train(Path("fresh.yett"))
    assert load_model("fresh.yett").schema == load_model("model.yett").schema
    assert yett("detect fresh.yett rows.csv --device reference --json").json["accuracy"] > 0.98


@pytest.mark.full
def test_kdd_runs_from_file_to_verdicts_on_the_simulator(yett, public_data, read_csv):
    kdd = public_data / "kdd99"
    assert yett("train lattice -o kdd.yett", kdd / "kddcup.data_10_percent.gz").status == 0
    result = yett("detect kdd.yett -o out.csv --json", kdd / "corrected.gz").json
    # The totals of the contest's own scoring.
    totals = {"DoS": 229_853, "probe": 4_166, "R2L": 16_189, "U2R": 228}
    assert {name: count["rows"] for name, count in result["categories"].items()} == totals
    assert len(read_csv("out.csv")) == 311_029
    assert result["accuracy"] > 0.92
