"""The same table, however it is saved."""

import csv
import gzip
import io
import os
import threading
import zipfile

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from yett_models.data import read_dataset, read_records

HEADER = ["proto", "src bytes", "rate", "label"]
ROWS = [
    [("tcp", "tcp", "udp")[n % 3], n * 37 % 1000, n % 16 / 4, ("normal", "scan")[n % 2]]
    for n in range(300)
]
VALUES = [[2 if proto == "tcp" else 3, size, rate] for proto, size, rate, _ in ROWS]


def table(rows=ROWS, header=HEADER, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in [header, *rows] if row)


def zipped(**members):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as file:
        for name, content in members.items():
            file.writestr(name, content)
    return archive.getvalue()


def as_parquet():
    stream = io.BytesIO()
    columns = dict(zip(HEADER, map(pa.array, zip(*ROWS, strict=True)), strict=True))
    columns["proto"] = columns["proto"].dictionary_encode()
    columns["rate"] = columns["rate"].cast(pa.float32())
    parquet.write_table(pa.table(columns), stream, row_group_size=70)
    return stream.getvalue()


def quoted(separator=","):
    return table([[f'"{cell}"' for cell in row] for row in ROWS], separator=separator)


def with_middle(extra):
    return table(ROWS[:200]) + extra + table(ROWS[200:], None)


SAVED = {
    "plain": table(),
    "gzip": gzip.compress(table().encode()),
    "joined gzips": gzip.compress(table(ROWS[:9]).encode())
    + gzip.compress(table(ROWS[9:]).encode()),
    "zip": zipped(**{"a.csv": table(), "__MACOSX/._a.csv": "\0", "README.txt": "Flows."}),
    "zip of two": zipped(a=table(ROWS[:100]), b=gzip.compress(table(ROWS[100:]).encode())),
    "parquet": as_parquet(),
    "zipped parquet": zipped(a=as_parquet()),
    "bom and crlf": "\ufeff" + table(end="\r\n"),
    "cr": table(end="\r"),
    "blank after each row": table(end="\r\r\n"),
    "no final newline": table().rstrip(),
    "semicolons": table(separator=";"),
    "tabs": table(separator="\t"),
    "bars": table(separator="|"),
    "decimal commas": table(separator=";").replace(".", ","),
    "spaces": table(separator=" , "),
    "quotes": quoted(),
    "spaces and quotes": quoted(", "),
    "trailing separator": table(end=",\n"),
    "trailing separator on rows alone": table([]) + table(header=None, end=",\n"),
    "trailing separator on header alone": table([], end=",\n") + table(header=None),
    "title": "Flows, March\n\n" + table(),
    "padded title": "Flows,,,\nRows:,300,,\n,,,\n" + table(),
    "separator line": "sep=;\n" + table(separator=";"),
    "group names": "kind,size,size,kind\n" + table(),
    "rule": table([]) + "---,-,-,\n" + table(header=None),
    "blank rows": with_middle("\n  \n") + "\n\n",
    "bare separators": with_middle(",,,\n") + ",,,\n" * 2000,
    "header again": with_middle(table([])),
    "header again, respelt": with_middle("\ufeff" + table([]).upper()),
    "totals": table() + "Total,1,2,\n",
    "capitals": table().upper(),
    "mixed case": table(ROWS[:200]) + table(ROWS[200:], None).upper(),
    "spaced names": table(header=[" Proto", "Src_Bytes ", "RATE", " Label"]),
    "dotted labels": table([]) + table(header=None, end=".\n"),
    "exponents": table([[p, f"{size:e}", rate, label] for p, size, rate, label in ROWS]),
}


@pytest.fixture(params=["whole", "in blocks"])
def blocks(request):
    if request.param == "in blocks":
        request.getfixturevalue("small_blocks")


@pytest.mark.parametrize("way", SAVED)
def test_a_table_saved_another_way_gives_the_same_rows(way, write, blocks):
    paths = write(SAVED[way], "flows.data")
    dataset = read_dataset(paths)
    assert dataset.values.tolist() == VALUES
    assert dataset.attack.tolist() == [row[3] == "scan" for row in ROWS]
    assert not dataset.left_out

    clean = read_dataset(write(table()))
    chunks = list(read_records(paths, clean.schema, usual_label="label"))
    assert np.array_equal(np.concatenate([chunk.records for chunk in chunks]), clean.records)
    labels = [label.lower() for chunk in chunks for label in chunk.labels.to_pylist()]
    assert labels == [row[3] for row in ROWS]
    done = [chunk.done for chunk in chunks]
    assert done == sorted(done)
    assert done[-1] == 1 or way == "bare separators"  # which ends in blocks that hold no row


@pytest.mark.parametrize("above", ["", "Flows\n", "Flows,,,\n\n"])
def test_a_table_with_no_header_gets_positional_names(above, write):
    dataset = read_dataset(write(above + table(header=None)))
    assert dataset.schema.names == ["column_1", "column_2", "column_3"]
    assert dataset.values.tolist() == VALUES


def test_a_first_row_with_missing_cells_is_not_taken_for_a_title(write):
    assert len(read_dataset(write("tcp,,,normal\n" + table(header=None)))) == 301


def test_a_table_of_text_alone_has_a_header_only_if_it_names_the_columns(write):
    rows = [[proto, "open", label] for proto, _, _, label in ROWS]
    assert len(read_dataset(write(table(rows, None)))) == 300
    assert len(read_dataset(write(table(rows, ["proto", "state", "scan"])))) == 300


def test_several_files_are_matched_by_column_name(write):
    second = table([[*row[::-1], "x"] for row in ROWS[100:]], [*HEADER[::-1], "note"], ";")
    dataset = read_dataset(write(table(ROWS[:100]), "a") + write(second.upper(), "b"))
    assert dataset.values.tolist() == VALUES
    assert dataset.classes == ("normal", "scan")
    assert list(dataset.left_out) == ["NOTE"]


def test_a_pipe_is_read_like_a_file(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[SAVED["gzip"]])
    writer.start()
    assert read_dataset([pipe]).values.tolist() == VALUES
    writer.join()


def test_labels_in_another_encoding_stay_apart(write):
    dataset = read_dataset(write(b"a,label\n1,web \x96 xss\n2,web \x97 xss\n3,normal\n"))
    assert len(dataset.classes) == 3


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(st.floats(), st.text('ab ,;"\n', max_size=8), st.integers(-(10**9), 10**9)),
        min_size=1,
        max_size=30,
    ),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(write, small_blocks, rows, separator, quoting):
    rows = rows * 12
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=quoting)
    writer.writerows([["x", "note", "n", "label"], *([x, f"<{s}", n, "ok"] for x, s, n in rows)])
    dataset = read_dataset(write(text.getvalue()), keep=["x", "note"])
    np.testing.assert_array_equal(dataset.values[:, [0, 2]], [[x, n] for x, _, n in rows])
    notes = dataset.schema.features[1].categories
    assert [notes[int(code) - 2] for code in dataset.values[:, 1]] == [
        f"<{note}".strip() for _, note, _ in rows
    ]
