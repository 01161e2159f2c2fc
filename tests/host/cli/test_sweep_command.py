from pathlib import Path

import pytest

from yett.cli.parser import parse
from yett.cli.sweep_grid import given_grid

SMALL = "sweep knn --folds 3 -k 1,3 --bits 4,8,8 --bits 8,16,16"


def test_terminal_csv_and_json_hold_the_same_table(yett, read_csv):
    result = yett(f"{SMALL} rows.csv -o out.csv --json").json
    saved, shown = read_csv("out.csv"), yett(f"{SMALL} rows.csv").out.splitlines()
    points = [(k, bits) for k in "13" for bits in ("4,8,8", "8,16,16")]
    assert [(row["neighbours"], row["widths"]) for row in saved] == points
    for point, row, line in zip(points, result["table"], saved, strict=True):
        figures = [row["accuracy"], row["float_accuracy"]]
        assert [float(line["accuracy"]), float(line["float_accuracy"])] == figures
        assert [*point, *map("{:.3%}".format, figures)] in [text.split()[:4] for text in shown]
    assert result["best"]["accuracy"] == max(row["accuracy"] for row in result["table"]) > 0.8


@pytest.mark.parametrize(
    ("kind", "start"), [("png", b"\x89PNG"), ("SVG", b"<?xml"), ("pdf", b"%PDF")]
)
def test_chart_takes_its_format_from_its_name_and_any_title(yett, kind, start):
    Path("rows.csv").rename(r"$\oops$.csv")
    assert yett(rf"{SMALL} $\oops$.csv --sample 300 --plot chart.{kind}").status == 0
    assert Path(f"chart.{kind}").read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("words", "grid"),
    [
        (["knn", "-k", "1-3, 7", "-k", "9"], {"neighbours": [1, 2, 3, 7, 9]}),
        (["knn", "--bits", "8, 16, 16  4,8,8"], {"widths": [(8, 16, 16), (4, 8, 8)]}),
        (["knn", "--shift", "auto,2"], {"shift": [None, 2]}),
        (["knn", "--scaling", "Linear,none"], {"scaling": ["linear", "none"]}),
        (["lattice", "--torsion", "1e-3,0"], {"torsion": [1e-3, 0]}),
        (["lattice", "--any-wiring", "no,yes"], {"any_wiring": [False, True]}),
        (["lattice", "--monotonic", "a", "--monotonic", "b=-"], {"monotonic": [{"a": 1, "b": -1}]}),
    ],
)
def test_training_options_take_lists(words, grid):
    assert given_grid(parse(["sweep", *words, "rows.csv"])) == grid


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("-k 1,x", 2, "'x' is not a whole number"),
        ("-k 0", 2, "K must be"),
        ("-k 9-3", 2, "rising range"),
        ("--bits 8,16", 2, "8,16,16"),
        ("--scaling wild", 2, "logarithmic"),
        ("--folds 1", 2, "--folds"),
        ("--plot chart.doc", 2, ".png"),
        ("--plot a.png -o a.png", 2, "cannot both"),
        ("--jobs 2 --scheduler 127.0.0.1:1", 2, "not both"),
        ("-o rows.csv", 1, "one of the inputs"),
        ("--folds 100", 1, "--rare-classes keep"),
        ("--folds 2 --sample 40 --rare-classes keep -k 31", 1, "neighbours 31, widths 4,8,8: K is"),
    ],
)
def test_bad_sweep_names_the_cause(yett, options, status, cause):
    outcome = yett(f"sweep knn rows.csv {options}")
    assert (outcome.status, outcome.out) == (status, "")
    assert cause in outcome.error


def test_lattice_is_swept_by_the_same_command(yett):
    line = "sweep lattice rows.csv --folds 2 --lattices 2 --rank 2,3 --epochs 30 --jobs 1 --json"
    result = yett(line).json
    assert result["scored_on"] == "attack flag"
    assert [row["options"]["rank"] for row in result["table"]] == [2, 3]
    assert all(row["accuracy"] > 0.7 and abs(row["loss"]) < 0.05 for row in result["table"])


def test_iris_sweep_needs_no_options(yett, public_data):
    result = yett("sweep knn --json", public_data / "uci" / "iris.data").json
    assert (result["rows"], result["folds"], len(result["table"])) == (150, 10, 24)
    assert all(row["float_accuracy"] > 0.92 and row["recall"] is None for row in result["table"])
