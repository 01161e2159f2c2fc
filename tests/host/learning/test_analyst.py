import csv
import threading
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import yett
from yett.learning import queries
from yett.learning.answers import Known, interpret
from yett.learning.queries import Query
from yett.learning.query_cells import header, query_cells
from yett.learning.query_file import Line, QueryFile
from yett_models.schema import Feature, Schema

FILE = Path("out.yett.queries.csv")


def test_queries_show_their_rows_and_answers_come_after_the_end(ask, edit, answered, read_csv):
    first, asked, rows = ask(), read_csv(FILE), read_csv("bare.csv")
    assert (first.labels_used, first.swaps, first.pending_queries) == (0, 0, len(asked))
    assert 40 <= len(asked) <= 80
    for query in asked:
        row = rows[int(query["row"]) - 1]
        assert (query["service"], query["ttl"]) == (row["service"], row["ttl"])
        assert float(query["src_bytes"]) == pytest.approx(float(row["src_bytes"]), rel=1e-3)
        assert query["verdict"] in ("benign", "syn_flood")
        assert query["reason"]
    edit(lambda rows: answered(rows[:30]) + rows[30:])
    assert (ask().labels_used, ask().pending_queries) == (30, len(asked) - 30)
    edit(answered)
    saved, last = FILE.read_bytes(), ask()
    assert (last.labels_used, last.pending_queries, last.problems) == (len(asked), 0, [])
    assert "port_scan" in yett.load_model("out.yett").classes
    assert FILE.read_bytes() == saved


def test_answers_that_come_during_the_run_change_the_live_model(ask, eager, edit, answered):
    def analyst(records, share):
        if FILE.exists() and len(FILE.read_text().splitlines()) > 1:
            edit(answered)

    result = ask(progress=analyst)
    assert result.labels_used + result.pending_queries == result.counters["mirrored"]
    assert result.to_json()["classes"]["port_scan"]["right"] > 0


def test_waiting_ends_when_all_is_answered(ask, edit, answered):
    asked, analyst = ask().pending_queries, threading.Timer(0.5, edit, [answered])
    analyst.start()
    result = ask(wait=True)
    analyst.join()
    assert (result.labels_used, result.pending_queries) == (asked, 0)


def with_title(text):
    return "Queries of Monday\n\n" + text.replace("\n", "\n\n", 3)


@pytest.mark.parametrize(
    ("change", "dialect", "finish"),
    [
        (list, {"delimiter": ";", "encoding": "utf-8-sig"}, str),
        (list, {"delimiter": "\t", "quoting": csv.QUOTE_ALL}, str.upper),
        (lambda rows: [dict(reversed(row.items())) for row in reversed(rows)], {}, str.rstrip),
        (lambda rows: [{"notes": "a, b\nc"} | row for row in rows], {}, str),
        (lambda rows: [{key: row[key] for key in ("row", "answer")} for row in rows], {}, str),
        (list, {}, with_title),
    ],
)
def test_resaved_file_is_read_and_lost_queries_are_added_in_its_form(
    ask, edit, answered, change, dialect, finish
):
    asked = ask(budget=0.015).pending_queries
    edit(lambda rows: change(answered(rows[:8]) + rows[8:12]), **dialect)
    saved = finish(FILE.read_bytes().decode()).encode()
    FILE.write_bytes(saved)
    result = ask(budget=0.015)
    assert (result.labels_used, result.pending_queries, result.problems) == (8, asked - 8, [])
    assert FILE.read_bytes().startswith(saved)
    file = QueryFile(FILE, header(result.model.schema))
    file.read()
    assert len({int(line.row) for line in file.lines}) == len(file.lines) == asked


def test_nothing_is_added_to_a_file_that_was_saved_since_it_was_read(workspace):
    file = QueryFile(FILE, ["row", "verdict", "reason", "answer", "query"])
    file.read()
    FILE.write_text("answer;row\nbenign;1")
    file.append([["2", "", "", "", "b"]])
    assert FILE.read_text() == "answer;row\nbenign;1"
    file.read()
    file.append([["2", "", "", "", "b"]])
    assert FILE.read_text() == "answer;row\nbenign;1\n;2\n"


def test_bad_answers_are_named_and_the_good_ones_are_used(ask, edit, answered, caplog):
    asked = ask().pending_queries

    def careless(rows):
        typo, moved, twice, blank, skipped, *good = answered(rows)
        return [
            typo | {"answer": "syn_flod"},
            moved | {"row": "999999"},
            twice | {"answer": "benign"},
            twice | {"answer": "syn_flood"},
            {"row": "0", "answer": "benign"},
            blank | {"answer": " "},
            skipped | {"answer": "Skip"},
            *good,
        ]

    edit(careless)
    result = ask()
    assert (result.labels_used, result.pending_queries) == (asked - 5, 4)
    for cause in ("closest: 'syn_flood'", "not '999999'", "lines 4 and 5", "about row '0'"):
        assert sum(cause in problem for problem in result.problems) == 1
        assert caplog.text.count(cause) == 1
    assert "syn_flod" not in result.model.classes


@pytest.mark.parametrize("content", [b"PK\x03\x04\x00", b"row,reply\n1,x\n", b'row,answer\n1,"x\n'])
def test_unreadable_file_is_left_alone(ask, content):
    asked = ask().pending_queries
    FILE.write_bytes(content)
    result = ask()
    assert (result.pending_queries, len(result.problems), FILE.read_bytes()) == (asked, 1, content)
    with pytest.raises(yett.DataError, match="name another file with --queries"):
        ask(output="other.yett", queries=FILE)


def test_new_class_may_be_called_harmless(ask, edit, answered):
    ask()
    harmless = {"new: port_scan": "New benign: audit"}
    edit(
        lambda rows: [
            r | {"answer": harmless.get(r["answer"], r["answer"])} for r in answered(rows)
        ]
    )
    model = ask().model
    attacks = dict(zip(model.classes, model.parameters.attacks, strict=True))
    assert (attacks["benign"], attacks["audit"], attacks["syn_flood"]) == (False, False, True)


def test_queries_and_answers_outlive_their_run(ask, edit, answered, relabel, read_csv):
    monday = ask().pending_queries
    relabel("tuesday.csv", None)
    edit(answered)
    tuesday = ask(model="out.yett", data="tuesday.csv")
    assert (tuesday.records, tuesday.labels_used, tuesday.problems) == (600, 0, [])
    assert len(read_csv(FILE)) == monday + tuesday.pending_queries
    assert "port_scan" in tuesday.model.classes
    FILE.unlink()
    assert "port_scan" in ask(data="tuesday.csv", restart=True).model.classes


def test_waiting_queries_are_bounded(ask, monkeypatch, read_csv):
    monkeypatch.setattr(queries, "MAX_PENDING", 7)
    result = ask()
    assert result.pending_queries == len(read_csv(FILE)) == 7
    assert result.unasked == result.counters["mirrored"] - 7


def test_text_stays_text_and_features_keep_clear_of_our_columns():
    schema = Schema((Feature("Answer", categories=("=1+1",)), Feature("@x")))
    query = Query("bcd", 1000, "=cmd", 1 << 4)
    assert header(schema)[-2:] == ["feature Answer", "'@x"]
    cells = query_cells([query], np.array([[2, 0]], np.uint16), schema)
    assert cells == [["1000", "'=cmd", "random", "", "bcd", "'=1+1", ""]]
    for row in ("1000", "1,000", "1.000", "1000.0"):
        assert interpret([Line(2, row, "'=cmd", "")], [query], Known(["=cmd"], 2)).given == {
            0: "=cmd"
        }
    full = interpret([Line(2, "1000", "new: x", "")], [query], Known(["a", "b"], 2))
    assert "no room for 'x'" in full.problems[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 0xFFFF), st.integers(-30, 30), st.sampled_from([0.0, 1500.0]))
def test_shown_number_has_the_code_of_the_record(code, exponent, offset):
    schema, record = Schema((Feature("x", exponent, offset),)), np.array([[code]], np.uint16)
    cell = query_cells([Query("b", 1, "", 0)], record, schema)[0][-1]
    assert schema.encode(np.array([[float(cell.lstrip("'") or "nan")]])) == code
