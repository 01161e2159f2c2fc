import gzip
import os
import pty
from contextlib import suppress
from pathlib import Path

import pytest
from sklearn import metrics

from yett import load_model, read_dataset

DETECT = "detect model.yett --device reference"


def test_figures_equal_scikit_learns(yett, read_csv):
    result = yett(f"{DETECT} rows.csv -o out.csv --json").json
    labels = [row["label"] for row in read_csv("rows.csv")]
    truth = [label != "benign" for label in labels]
    called = [row["attack"] == "1" for row in read_csv("out.csv")]
    matrix = metrics.confusion_matrix(truth, called)
    assert list(result["confusion"].values()) == matrix.ravel().tolist()
    assert result["accuracy"] == metrics.accuracy_score(truth, called)
    assert result["recall"] == metrics.recall_score(truth, called)
    assert result["false_positive_rate"] == matrix[0, 1] / matrix[0].sum()
    assert set(result["attack_types"]) == set(labels) - {"benign"}
    for name, count in result["attack_types"].items():
        assert count["recall"] == metrics.recall_score([x == name for x in labels], called)


@pytest.mark.parametrize("device", ["reference", "sim", "sim+uart"])
def test_file_has_each_rows_verdict_in_order(yett, read_csv, device):
    assert yett(f"detect model.yett rows.csv -o out.csv --device {device} rows.csv").status == 0
    model = load_model("model.yett")
    expected = model.judge(read_dataset(["rows.csv"] * 2, schema=model.schema).records)
    rows = read_csv("out.csv")
    assert list(rows[0])[:5] == ["row", "verdict", "attack", "score", "label"]
    assert [int(row["row"]) for row in rows] == list(range(1, 1201))
    assert [int(row["integer_score"]) for row in rows] == expected.score.tolist()
    assert [row["label"] for row in rows] == [row["label"] for row in read_csv("rows.csv")] * 2
    for row, attack in zip(rows, expected.attack, strict=True):
        assert (row["verdict"], row["attack"]) == (("attack", "1") if attack else ("benign", "0"))
        assert (float(row["score"]) >= 0) == attack


def test_unlabelled_rows_get_verdicts_and_no_figures(yett, relabel, read_csv):
    relabel("bare.csv", None)
    bare = yett(f"{DETECT} bare.csv -o out.csv --json").json
    assert bare["attacks"] == yett(f"{DETECT} rows.csv --json").json["attacks"]
    assert bare["accuracy"] is None
    assert "label" not in read_csv("out.csv")[0]
    assert "recall" not in yett(f"{DETECT} bare.csv").out


def test_rows_without_a_label_stay_out_of_the_figures(yett, relabel, read_csv):
    relabel("bare.csv", None)
    mixed = yett(f"{DETECT} rows.csv bare.csv -o out.csv --json").json
    assert mixed["confusion"] == yett(f"{DETECT} rows.csv --json").json["confusion"]
    assert {row["label"] for row in read_csv("out.csv")[600:]} == {""}
    assert "600 rows have no label" in yett(f"{DETECT} rows.csv bare.csv").out


@pytest.mark.parametrize(
    ("benign", "attack"), [("normal.", "smurf."), (" BENIGN", "DDoS"), ("0", "1"), ("0.0", "1.0")]
)
def test_other_spellings_of_the_labels_give_the_same_figures(yett, relabel, benign, attack):
    relabel("other.csv", lambda label: benign if label == "benign" else attack)
    expected = yett(f"{DETECT} rows.csv --json").json["confusion"]
    assert yett(f"{DETECT} other.csv --json").json["confusion"] == expected


def test_labels_with_no_known_benign_class_give_no_figures_until_it_is_named(yett, relabel):
    relabel("other.csv", lambda label: "fine" if label == "benign" else label)
    unsure = yett(f"{DETECT} other.csv --json")
    assert (unsure.status, unsure.json["accuracy"]) == (0, None)
    assert "--benign" in unsure.err
    assert "fine" in yett(f"{DETECT} other.csv").out
    expected = yett(f"{DETECT} rows.csv --json").json["confusion"]
    assert yett(f"{DETECT} other.csv --benign FINE --json").json["confusion"] == expected
    assert "no row has the benign label 'fien'" in yett(f"{DETECT} other.csv --benign fien").err


def test_file_of_known_attacks_alone_has_a_recall(yett, relabel):
    relabel("attacks.csv", lambda label: "SYN_flood")
    result = yett(f"{DETECT} attacks.csv --json").json
    assert (result["recall"], result["false_positive_rate"]) == (result["attacks"] / 600, None)


def test_kdd_attack_types_are_summed_into_four_categories(yett, relabel):
    names = {"syn_flood": "neptune.", "amplification": "smurf.", "port_scan": "nmap."}
    names |= {"brute_force": "guess_passwd.", "exfiltration": "rootkit.", "benign": "normal."}
    relabel("kdd.csv", names.get)
    plain = yett(f"{DETECT} rows.csv --json").json
    categories, types = yett(f"{DETECT} kdd.csv --json").json["categories"], plain["attack_types"]
    assert not plain["categories"]
    assert categories["DoS"]["rows"] == types["syn_flood"]["rows"] + types["amplification"]["rows"]
    others = [types[name] for name in ("port_scan", "brute_force", "exfiltration")]
    assert [categories[name] for name in ("probe", "R2L", "U2R")] == others
    text = yett(f"{DETECT} kdd.csv").out
    assert all(word in text for word in ("confusion matrix", "false-positive", "U2R", "neptune"))


def test_labels_stay_text_in_a_spreadsheet_and_on_a_terminal(yett, relabel, read_csv):
    names = {"syn_flood": '=SUM(1,"2")', "port_scan": "[red]\x1b[2Jscan"}
    relabel("odd.csv", lambda label: names.get(label, label))
    text = yett(f"{DETECT} odd.csv -o out.csv").out
    assert r"[red]\x1b[2Jscan" in text
    assert "\x1b" not in text
    assert '\'=SUM(1,"2")' in {row["label"] for row in read_csv("out.csv")}


def test_terminal_gets_a_progress_bar(spawn):
    screen, terminal = pty.openpty()
    command = spawn(f"{DETECT} rows.csv --json", {"TERM": "xterm"}, stderr=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):  # Linux reports the end of a terminal as an error.
        while part := os.read(screen, 4096):
            shown += part
    os.close(screen)
    assert command.finish().json["rows"] == 600
    assert all(text.encode() in shown for text in ("━", "100%", "600 records"))


def test_demo_runs_on_the_simulator_without_tensorflow(spawn, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ImportError")
    command = spawn("demo --json", {"PYTHONPATH": str(tmp_path)})
    result = command.finish().json
    assert (result["traffic"], result["device"], result["rows"]) == ("synthetic", "sim", 5000)
    assert min(result["accuracy"], result["recall"]) > 0.98
    assert not list(command.scratch.iterdir())


def test_demo_calls_its_traffic_synthetic(yett):
    assert "synthetic" in yett("demo --rows 50 --device reference -o out.csv").out
    assert len(Path("out.csv").read_text().splitlines()) == 51


def test_a_gz_name_compresses_the_verdicts(yett):
    for name in ("plain.csv", "packed.csv.gz"):
        assert yett("detect model.yett rows.csv --device reference -o", name).status == 0
    assert gzip.decompress(Path("packed.csv.gz").read_bytes()) == Path("plain.csv").read_bytes()


def test_verdicts_to_a_redirected_standard_output_destroy_nothing(spawn, yett):
    Path("log").write_text("earlier\n")
    with Path("log").open("a") as log:
        line = "detect model.yett rows.csv --device reference -o /dev/stdout"
        assert spawn(line, stdout=log).finish().status == 0
    lines = Path("log").read_text().splitlines()
    assert [lines[0], lines[1][:4], lines[602][:11]] == ["earlier", "row,", "600 records"]
    assert "/dev/stdout" in yett("detect model.yett rows.csv -o -").error
