from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import yett
from tests.support.random_models import random_knn
from yett.learning.history import BINS, History
from yett.learning.loop import learn_records
from yett.learning.rows import RowStream
from yett_models.data import Chunk
from yett_models.data.columns import Words, cells_of
from yett_models.data.synthetic import traffic
from yett_models.exemplars import Exemplars
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest
from yett_models.learning.options import LearnOptions


def accuracy(model):
    return yett.detect(model, "rows.csv", device="reference").class_accuracy


def test_few_labels_teach_the_attacks_that_the_first_model_lacks(learn, watched):
    device = watched()
    result = learn(device=device)
    assert (result.records, result.labels_used) == (2000, len(device.positions))
    assert 40 <= result.labels_used <= 80
    assert {"port_scan", "amplification"} <= set(result.new_classes)
    assert accuracy("out.yett") > accuracy("first.yett") + 0.1
    assert result.swaps == sum(a.parameters is not b.parameters for a, b in pairwise(device.loaded))
    assert device.loaded[-1].fingerprint == yett.load_model("out.yett").fingerprint


def test_labels_of_rows_that_were_not_mirrored_reach_only_the_report(learn, watched, truth):
    device = watched()
    honest = learn(device=device)
    labels = [name if row - 1 in device.positions else "lie" for row, name in truth.items()]
    pyarrow.csv.write_csv(traffic(2000, seed=2).set_column(14, "label", [labels]), "lies.csv")
    fooled = learn("lies.csv", "fooled.yett")
    assert fooled.model.fingerprint == honest.model.fingerprint
    assert fooled.to_json()["classes"]["lie"]["rows"] == 2000 - honest.labels_used


@pytest.mark.parametrize("budget", [0.0004, 0.003, 0.0112])
def test_labels_are_within_the_budget_at_every_moment(learn, watched, budget):
    device = watched()
    assert learn(device=device, budget=budget).labels_used <= budget * 2000
    assert all(n <= budget * (at + 1) for n, at in enumerate(device.positions, 1))


def test_files_cut_anywhere_and_records_in_memory_give_the_same_run(learn, first_model, truth):
    whole, table = learn(), traffic(2000, seed=2)
    parts = {f"{a}.csv": table[a:b] for a, b in pairwise([0, 7, 450, 451, 2000])}
    for name, part in parts.items():
        pyarrow.csv.write_csv(part, name)
    cut = learn(list(parts), "cut.yett")
    records = yett.read_dataset("stream.csv", schema=first_model.schema).records
    options = LearnOptions(budget=0.04, trees=6, nodes=1000, buffer=256)
    held = learn_records(first_model, records, truth.values(), yett.connect("reference"), options)
    assert whole.model.fingerprint == cut.model.fingerprint == held.model.fingerprint
    assert whole.to_json()["classes"] == cut.to_json()["classes"]
    assert whole.swaps == cut.swaps == held.totals.swaps


def test_report_of_a_model_that_never_changes_equals_that_of_detect(learn):
    frozen = yett.detect("first.yett", "stream.csv", device="reference").classes
    scored = learn(budget=1e-5).to_json()["classes"]
    assert {name: (n["rows"], n["right"]) for name, n in scored.items()} == {
        name: (n.rows, n.right) for name, n in frozen.items()
    }


def test_blank_labels_teach_nothing(learn, relabel):
    relabel("blank.csv", lambda label: "")
    result = learn("blank.csv")
    assert result.counters["mirrored"] > result.labels_used == result.swaps == 0


def test_unrelated_model_on_the_device_stays_unless_replaced(learn):
    device, other = yett.connect("reference"), random_knn(0)
    device.load(other)
    with pytest.raises(yett.DeviceError, match=r"unrelated knn.*--replace"):
        learn(device=device)
    assert device.status().model.engine == "knn"
    learn(device=device, replace=True, budget=0.001)
    assert device.status().model.engine == "forest"


def test_learner_is_sized_to_the_device(learn, watched, caplog):
    class Small(watched):
        def status(self):
            return replace(super().status(), engines={"forest": {"classes": 3, "nodes": 60}})

    model = learn(device=Small()).model
    assert model.parameters.forest.integer.nodes <= 60
    assert len(model.classes) == 3
    assert caplog.text.count("reference holds 3 classes") == 1


def test_forest_over_capacity_is_refused_and_the_old_one_runs_on(learn, watched, caplog):
    def two_classes(device, model):
        if len(model.classes) > 2:
            raise yett.ModelError("this device holds 2 classes")

    device = watched(two_classes)
    result = learn(device=device)
    assert result.records == 2000
    assert result.refusals > 0
    assert result.model.fingerprint == device.loaded[-1].fingerprint
    assert result.new_classes == []
    assert caplog.text.count("the old one runs on: this device holds 2 classes") == 1


def test_rows_to_remember_let_a_model_without_exemplars_learn(learn, first_model, relabel):
    bare = replace(first_model, exemplars=None)
    with pytest.raises(yett.ModelError, match="--remember"):
        learn(model=bare)
    with pytest.raises(yett.DataError, match="'amplification', which the model lacks"):
        learn(model=bare, remember="rows.csv")
    relabel("old.csv", lambda label: label if label in first_model.classes else "")
    assert accuracy(learn(model=bare, remember="old.csv").model) > accuracy(bare) + 0.1


def only(model, name):
    kept = model.exemplars.target == model.classes.index(name)
    return replace(model, exemplars=Exemplars(*(a[kept] for a in vars(model.exemplars).values())))


def test_class_without_exemplars_is_refused_until_rows_are_added(learn, first_model, relabel):
    partial = only(first_model, "benign")
    with pytest.raises(yett.ModelError, match=r"no row of 'syn_flood'.*--remember"):
        learn(model=partial)
    relabel("floods.csv", lambda label: label if label == "syn_flood" else "")
    relabel("blank.csv", lambda label: "")
    whole = learn("blank.csv", model=partial, remember="floods.csv").model
    counts = np.bincount(whole.exemplars.target).tolist()
    assert counts == [len(partial.exemplars), len(yett.read_dataset("floods.csv"))]
    again = learn("blank.csv", model=whole, remember="floods.csv", restart=True).model
    assert len(again.exemplars) == len(whole.exemplars)


def test_learnt_model_and_one_with_an_exemplar_a_class_can_learn(learn, caplog):
    learnt = only(learn("rows.csv").model, "benign")
    assert learn("rows.csv", model=learnt, restart=True).records == 600
    assert "remembers no row of" in caplog.text
    dataset = yett.read_dataset("rows.csv")
    options = ForestOptions(trees=2, nodes=200, exemplars=len(dataset.classes), validation=0)
    assert learn("rows.csv", "few.yett", train_forest(dataset, options)).records == 600


def test_benign_names_that_are_attacks_or_unknown_are_said_aloud(learn, relabel, caplog):
    relabel("blank.csv", lambda label: "")
    model = learn("blank.csv", benign=["SYN_flood", "benign", "bakup"]).model
    assert model.parameters.attacks.tolist() == [False, False]
    first, last = caplog.messages
    assert "makes the attack 'SYN_flood' harmless" in first
    assert "names 'bakup'" in last


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.sampled_from(["a", "b", None]), min_size=1, max_size=30), st.data())
def test_rows_and_their_digest_do_not_depend_on_the_cuts(labels, data):
    records = np.arange(2 * len(labels), dtype=np.uint16).reshape(-1, 2)

    def stream():
        cuts = sorted({0, len(labels), *data.draw(st.sets(st.integers(0, len(labels))))})
        chunks = [
            Chunk(records[a:b], pa.array(labels[a:b], pa.string()).dictionary_encode(), 1)
            for a, b in pairwise(cuts)
        ]
        return RowStream(chunks, labelled=True)

    rows, taken, digest = stream(), [], 0
    while part := rows.take(data.draw(st.integers(1, 9))):
        taken += zip(part.records.tolist(), cells_of(part.labels), strict=True)
        digest = part.digest(digest)
    assert taken == list(zip(records.tolist(), [label or "" for label in labels], strict=True))
    assert digest == stream().skip(len(labels)) != stream().skip(len(labels) - 1)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 10**9), st.sampled_from("aAb"), st.integers(0, 1))))
def test_history_keeps_every_count_in_a_fixed_number_of_bins(events):
    history = History()
    for position, name, called in events:
        history.score(np.array([position]), Words.of([name]), np.array([called]), ["a", "c"])
    rows, right = np.zeros((2, BINS, len(history.classes)), int)
    for position, name, called in events:
        cell = position // history.width, [c.lower() for c in history.classes].index(name.lower())
        rows[cell] += 1
        right[cell] += name.lower() == "ac"[called]
    assert np.array_equal(history.rows, rows)
    assert np.array_equal(history.right, right)


@pytest.mark.full
def test_simulated_soc_learns_the_same_model_as_the_reference(learn):
    reference, simulated = learn(), learn(output="sim.yett", device="sim")
    assert simulated.swaps == reference.swaps > 0
    assert simulated.counters == reference.counters
    assert Path("sim.yett").read_bytes() == Path("out.yett").read_bytes()
