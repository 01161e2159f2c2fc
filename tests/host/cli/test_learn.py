from pathlib import Path

import pytest

LEARN = "learn forest.yett rows.csv --device reference --trees 4 --budget 5% -o out.yett"


@pytest.fixture(autouse=True)
def forest(yett, relabel):
    relabel("first.csv", lambda label: label if label in ("benign", "syn_flood") else "")
    assert yett("train forest first.csv -o forest.yett --trees 4").status == 0


def test_run_is_summed_up_and_drawn_beside_the_output(yett):
    told = yett(LEARN).out
    result = yett(LEARN, "--json", "--no-plot").json
    assert (result["records"], result["queries"], result["plot"]) == (600, None, None)
    assert 0 < result["labels_used"] <= 30
    assert result["swaps"] > 0
    assert told.startswith("600 records judged on reference\n")
    assert "the budget is 5%" in told
    assert all(name in told for name in result["classes"])
    assert Path("out.yett.png").read_bytes().startswith(b"\x89PNG")
    assert "before the last swap" in yett("learn out.yett --roll-back --device reference").out


def test_class_names_stay_text_in_the_plot(yett, relabel):
    relabel("rows.csv", lambda label: label.replace("port_scan", r"_$\oops{$"))
    assert yett(LEARN, "--plot", "run.svg").status == 0
    assert r"_$\oops{$" in Path("run.svg").read_text()


def test_data_without_labels_goes_to_an_analyst(yett, relabel, read_csv):
    relabel("rows.csv", None)
    told = yett(LEARN).out
    assert f"{len(read_csv('out.yett.queries.csv'))} queries wait in out.yett.queries.csv" in told


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("learn forest.yett -o out.yett", 2, "DATA"),
        ("learn forest.yett rows.csv", 2, "--output"),
        (f"{LEARN} --budget 5", 2, "budget must be"),
        (f"{LEARN} --budget lots", 2, "'lots'"),
        (f"{LEARN} --label label --queries q.csv", 2, "--label or --queries"),
        (f"{LEARN} --plot run.doc", 2, ".png"),
        (f"{LEARN} --label lable", 1, "closest: 'label'"),
        (f"{LEARN} --state forest.yett", 1, "one of the inputs"),
        (f"{LEARN} --queries rows.csv", 1, "one of the inputs"),
        (f"{LEARN} --queries first.csv", 1, "no column 'row'"),
        (f"{LEARN} --state out.yett", 1, "both the output and the state"),
        (f"{LEARN} -o /dev/null", 1, "a file that it can keep"),
        (LEARN.replace("forest", "model"), 1, "only a forest learns"),
        ("learn out.yett --roll-back --device reference", 1, "no out.yett.state"),
    ],
)
def test_bad_call_gets_one_error_and_writes_nothing(yett, line, status, cause):
    before = {path: path.read_bytes() for path in Path().glob("[!.]*")}
    outcome = yett(line)
    assert outcome.status == status
    assert cause in outcome.error
    assert {path: path.read_bytes() for path in Path().glob("[!.]*")} == before
