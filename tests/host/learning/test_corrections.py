from pathlib import Path

import pytest

import yett
from yett.learning.answers import Known, interpret
from yett.learning.queries import Query
from yett.learning.query_file import Line

STATE, SPARE = Path("out.yett.state"), Path("out.yett.state.spare")
SCAN = "new: port_scan"


@pytest.fixture
def answer(edit, answered):
    """Answer every query truly, but for the port scans."""

    def save(scans=SCAN):
        edit(
            lambda rows: [
                r | {"answer": scans} if r["answer"] == SCAN else r for r in answered(rows)
            ]
        )

    return save


def kinds(model):
    return dict(zip(model.classes, model.parameters.attacks.tolist(), strict=True))


def meaning(answers, known, stored=None):
    queries = [Query("", row, "", 0, stored) for row in range(1, 4)]
    lines = [Line(row + 1, str(row), text, "") for row, text in enumerate(answers, 1)]
    return interpret(lines, queries, known)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("new benign: DOS", "known as an attack"),
        ("new: benign", "known as harmless"),
        ("new: backup", "known as harmless"),
        ("new: Normal", "known as harmless"),
        ("new: skip", "an answer of its own"),
    ],
)
def test_answer_cannot_change_what_a_known_name_means(text, cause):
    answers = meaning([text, "new: dos"], Known(["benign", "dos"], 9, ["benign", "backup"]))
    assert (answers.given, answers.declared) == ({1: "dos"}, {})
    assert [cause in each and each.startswith("line 2") for each in answers.problems] == [True]


def test_lines_that_disagree_on_a_kind_change_nothing():
    lines = ["new benign: worm", "new: worm", "new: worm"]
    unknown = meaning(lines, Known(["dos"], 9))
    assert (unknown.given, unknown.declared, len(unknown.problems)) == ({}, {}, 3)
    assert "line 3 says 'new: worm'" in unknown.problems[0]
    known = Known(["worm"], 9, declared=["worm"])
    learnt = meaning(lines, known, "worm")
    assert (learnt.declared, len(learnt.problems)) == ({"worm": False}, 1)
    assert meaning(lines[:1], known, "worm").declared == {}
    assert meaning([lines[0], "worm", "skip"], known, "worm").declared == {"worm": True}


def test_known_attack_stays_one(ask, answer):
    ask()
    answer("new benign: syn_flood")
    result = ask()
    assert kinds(result.model)["syn_flood"]
    assert len(result.problems) == result.pending_queries > 0


LATER = [{}, {"restart": True}, {"model": "out.yett", "restart": True}]


@pytest.mark.parametrize("later", LATER)
def test_kind_of_a_new_class_can_be_corrected_both_ways(ask, answer, later):
    ask()
    for text in ("new benign: port_scan", SCAN, "new benign: port_scan"):
        answer(text)
        result = ask(**later)
        assert (kinds(result.model)["port_scan"], result.problems) == (text == SCAN, [])
        assert kinds(result.model)["syn_flood"]


@pytest.mark.parametrize("later", LATER)
@pytest.mark.parametrize("mistake", ["new: prt_scan", "benign"])
def test_corrected_answers_leave_no_trace(ask, answer, watched, later, mistake):
    ask()
    answer(mistake)
    wrong = ask().model
    answer()
    device = watched()
    result = ask(device=device, **later)
    assert "prt_scan" not in str([result.to_json(), result.model.classes])
    assert device.loaded[-1].fingerprint == result.model.fingerprint
    assert (
        yett.detect(result.model, "rows.csv", device="reference").classes["port_scan"].share > 0.9
    )
    before = yett.roll_back("out.yett", device="reference").model
    assert "prt_scan" not in before.classes
    assert before.fingerprint != wrong.fingerprint


def test_skip_restores_the_first_model_and_a_query_counts_once(
    ask, answer, edit, watched, first_model
):
    asked, device = ask().pending_queries, watched()
    answer()
    learnt = ask().model
    edit(lambda rows: [row | {"answer": "skip"} for row in rows])
    result = ask(device=device)
    assert device.loaded[-1].fingerprint == first_model.fingerprint != learnt.fingerprint
    assert yett.load_model("out.yett").fingerprint == first_model.fingerprint
    assert (result.new_classes, result.to_json()["classes"]) == ([], {})
    answer()
    result = ask()
    assert result.labels_used == result.history.rows.sum() == asked
    assert result.model.fingerprint == learnt.fingerprint


def test_correction_during_the_run_goes_live(ask, eager, edit, answer, first_model):
    def analyst(records, share):
        if records > 1500:
            edit(lambda rows: [row | {"answer": "skip"} for row in rows])
        elif records > 500:
            answer()

    result = ask(progress=analyst)
    assert result.swaps > 1
    assert result.model.fingerprint == first_model.fingerprint


@pytest.mark.parametrize("dropped", ["verdict", "query"])
def test_answers_outlive_both_copies_of_the_state(ask, answer, edit, truth, dropped):
    asked = ask().pending_queries
    answer()
    edit(lambda rows: [{key: row[key] for key in row if key != dropped} for row in rows])
    for path in (STATE, SPARE):
        path.write_text("x")
    result = ask(restart=True, budget=0.001)
    assert result.problems == []
    assert len(result.model.exemplars) == len(yett.load_model("first.yett").exemplars) + asked
    assert "port_scan" in result.model.classes


@pytest.mark.parametrize("dropped", ["verdict", "query"])
def test_answers_on_other_data_are_not_recovered(ask, answer, edit, relabel, first_model, dropped):
    asked = ask().pending_queries
    answer()
    edit(lambda rows: [{key: row[key] for key in row if key != dropped} for row in rows])
    STATE.unlink()
    relabel("tuesday.csv", None)
    result = ask(data="tuesday.csv", budget=0.0001)
    assert (len(result.problems), result.model.fingerprint) == (asked, first_model.fingerprint)


def test_deleted_state_begins_a_new_run_and_can_be_had_back(learn, caplog):
    learn()
    STATE.unlink()
    assert learn("rows.csv").resumed_at == 0
    assert "rename out.yett.state.deleted" in caplog.text
    Path("out.yett.state.deleted").replace(STATE)
    assert learn().resumed_at == 2000
