import csv
import gzip
import io
import zipfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from yett import DataError, read_dataset, split_data
from yett_models.data import text

SPLIT = "data split --train train.csv --test test.csv"


def lines(path):
    return Path(path).read_text().splitlines()


def both():
    return lines("train.csv"), lines("test.csv")


def flows(count, separator=","):
    """Cells that reading as numbers would change."""
    return [
        separator.join(
            [f"{2**63 + 7 * n}", f"00{n % 9}", f"{n}.50", ["normal.", "dos."][n % 4 > 0]]
        )
        for n in range(count)
    ]


@pytest.mark.parametrize("separator", [",", ", ", ";", "\t"])
@pytest.mark.parametrize("header", [[], ['"Flow ID"', "code", "size", "Label"]])
def test_every_line_goes_unchanged_and_in_order_to_one_file(yett, monkeypatch, separator, header):
    monkeypatch.setattr(text, "MAX_LINE_CHARACTERS", 2048)
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 211)
    rows, top = flows(400, separator), [separator.join(header)] * bool(header)
    untidy = ["Monday's flows", "", *top, *rows[:150], "", *top, *rows[150:]]
    Path("in").write_bytes(gzip.compress("\r\n".join(untidy).encode("utf-8-sig")))
    result = yett(f"{SPLIT} in --json").json
    train, test = both()
    assert train == top + [row for row in rows if row not in test]
    assert test == top + [row for row in rows if row in test]
    assert result["test"]["classes"] == {"dos": 75, "normal": 25}
    assert Counter(row[-4:] for row in test[len(top) :]) == {"dos.": 75, "mal.": 25}


@given(st.lists(st.text('ab ,"\n=é', max_size=6), min_size=4, max_size=12), st.integers(0, 9))
def test_quoted_cells_survive(tmp_path_factory, notes, seed):
    folder = tmp_path_factory.mktemp("split")
    rows = [[str(n), f"x{note}", "ab"[n % 2]] for n, note in enumerate(notes)]
    with (folder / "in").open("w", newline="") as file:
        csv.writer(file).writerows([["size", "note", "label"], *rows])
    split_data(folder / "in", folder / "a", folder / "b", seed=seed)
    copied = [list(csv.reader(io.StringIO((folder / name).read_text())))[1:] for name in "ab"]
    assert sorted(copied[0] + copied[1]) == sorted(rows)


def test_seed_decides_the_files(yett):
    def files(seed):
        yett(f"data split rows.csv --train a.gz --test b.gz --test-share 10% --seed {seed}")
        return Path("b.gz").read_bytes()

    assert files(1) == files(1) != files(2)
    assert len(gzip.decompress(files(1)).splitlines()) == 1 + 60


def test_one_file_trains_and_the_other_is_detected(yett):
    yett(f"{SPLIT} rows.csv")
    assert yett("train knn train.csv -o knn.yett").status == 0
    assert yett("detect knn.yett test.csv --device reference --json").json["rows"] == 150


@pytest.mark.parametrize("name", ["uci/vowel-context.data", "nsl-kdd/KDDTest-21.txt.gz"])
def test_public_files_with_no_header_keep_their_columns(yett, public_data, name):
    yett(SPLIT, public_data / name)
    whole, train = read_dataset(public_data / name), read_dataset("train.csv")
    assert (train.schema.names, train.left_out) == (whole.schema.names, whole.left_out)
    assert len(train) + len(read_dataset("test.csv", schema=train.schema)) == len(whole)


@pytest.mark.parametrize("share", [0.25, 0.8])
def test_row_numbers_are_still_left_out_after_a_split(yett, share):
    Path("in").write_text("".join(f"{n},{n % 7},{'ab'[n > 200]}\n" for n in range(400)))
    yett(f"{SPLIT} in --test-share {share}")
    assert read_dataset("train.csv").schema.names == ["column_2"]


def test_rare_and_unlabelled_rows_are_kept_and_reported(yett):
    labels = ["big"] * 40 + ["pair"] * 2 + ["lone"] + [""] * 4
    Path("in").write_text("x,label\n" + "".join(f"{n},{name}\n" for n, name in enumerate(labels)))
    outcome = yett(f"{SPLIT} in")
    assert [line.rsplit(None, 2) for line in outcome.out.splitlines()[-4:]] == [
        ["big", "30", "10"],
        ["lone", "1", "0"],
        ["pair", "1", "1"],
        ["(no label)", "3", "1"],
    ]
    assert "test.csv has no row of 'lone'" in outcome.err


def test_table_with_no_label_splits_only_on_request(yett):
    Path("in").write_text("a,b\n" + "1.5,2.5\n" * 8)
    assert "--no-stratify" in yett(f"{SPLIT} in").error
    yett(f"{SPLIT} in --no-stratify")
    assert list(map(len, both())) == [1 + 6, 1 + 2]


def test_files_written_differently_become_plain_csv(yett):
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.writestr("a.csv", "size;note;label\n0,50;x, y;a\n1,25;z;b\n")
        archive.writestr("b.csv", "Label,Size,Note\na,2.750,p\nb,12345678901234567890,q\n")
    yett(f"{SPLIT} in.zip")
    train, test = both()
    assert train[0] == test[0] == "size,note,label"
    expected = ['0.50,"x, y",a', "1.25,z,b", "12345678901234567890,q,b", "2.750,p,a"]
    assert sorted(train[1:] + test[1:]) == expected


@pytest.fixture
def typed(workspace):
    table = pa.table(
        {
            "id": pa.array([2**62 + n for n in range(8)]),
            "rate": pa.array([0.1, None, float("inf"), 1e-30] * 2, pa.float32()),
            "cost": pa.array([Decimal("12345678901234567.89")] * 8),
            "label": pa.array(["a", "b"] * 4).dictionary_encode(),
        }
    )
    parquet.write_table(table, "in.parquet")
    return table


def test_parquet_keeps_its_types(yett, typed):
    yett("data split in.parquet in.parquet --train a.parquet --test b.parquet")
    joined = pa.concat_tables(map(parquet.read_table, ["a.parquet", "b.parquet"]))
    assert joined.schema == typed.schema
    assert joined.sort_by("id").to_pylist()[::2] == typed.to_pylist()


def test_parquet_as_text_changes_no_number(yett, typed, read_csv):
    yett(f"{SPLIT} in.parquet")
    rows = sorted(read_csv("train.csv") + read_csv("test.csv"), key=lambda row: row["id"])
    assert [int(row["id"]) for row in rows] == typed["id"].to_pylist()
    assert [float(r["rate"]) if r["rate"] else None for r in rows] == typed["rate"].to_pylist()
    assert rows[0]["cost"] == "12345678901234567.89"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("rows.csv --train rows.csv --test b", "one of the inputs"),
        ("rows.csv --train a --test link", "one of the inputs"),
        ("rows.csv --train a --test ./a", "cannot both"),
        ("rows.csv --train a --test absent/b", "cannot write"),
        ("rows.csv --train a --test b.parquet", "is text"),
        ("rows.csv --train a --test b.zip", ".csv.gz"),
        ("rows.csv --train a --test b --test-share 25", "25%"),
        ("rows.csv --train a --test b --label lable", "closest: 'label'"),
        ("rows.csv lone --train a --test b", "has no column"),
        ("lone wider --train a --test b", "lone has no column 'more'"),
        ("lone --train a --test b", "two rows"),
    ],
)
def test_failed_split_names_the_cause_and_writes_nothing(yett, workspace, line, cause):
    Path("link").symlink_to("rows.csv")
    Path("lone").write_text("x,label\n1,a\n2,b\n")
    Path("wider").write_text("x,more,label\n1,1,a\n2,2,b\n")
    before = {path: path.read_bytes() for path in workspace.iterdir()}
    assert cause in yett(f"data split {line}").error
    assert {path: path.read_bytes() for path in workspace.iterdir()} == before


@pytest.mark.parametrize("old", [{}, {"train.csv": "old train", "test.csv": "old test"}])
@pytest.mark.parametrize("failing", ["train.csv", "test.csv"])
def test_failed_rename_of_either_file_leaves_both_as_they_were(yett, monkeypatch, old, failing):
    replace = Path.replace

    def refuse(source, target):
        if source.suffix == ".part" and target.name == failing:
            raise PermissionError(1, "not permitted")
        return replace(source, target)

    for name, content in old.items():
        Path(name).write_text(content)
    monkeypatch.setattr(Path, "replace", refuse)
    assert "not permitted" in yett(f"{SPLIT} rows.csv").error
    assert {path.name: path.read_text() for path in Path().glob("*t*.csv*")} == old


def test_python_refuses_a_share_that_is_none(workspace):
    with pytest.raises(DataError, match="between 0 and 1"):
        split_data("rows.csv", "a", "b", test_share=float("nan"))


def test_describe_shows_classes_ranges_and_reasons(yett):
    Path("in").write_text("sport,size,note,label\n9,4.3,\x1b[2J,normal\n8,7.9,b,dos\n7,5,,\n")
    shown = [" ".join(line.split()) for line in yett("data describe in").out.splitlines()]
    assert shown[0] == "3 rows of 4 columns; labels from label"
    assert {
        "normal 1 33.333% benign",
        "(no label) 1 33.333%",
        "sport number 7 to 9 1 3 0 2 left out: is a source port",
        "size number 4.3 to 7.9 0.1 3 0 6 used",
        r"note category \x1b[2J, b - 2 1 2 used",
    } <= set(shown)
    assert yett("data describe in --json").json["columns"][1]["bits"] == 6
