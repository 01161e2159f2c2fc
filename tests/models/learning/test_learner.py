import json

import numpy as np
import pytest

from tests.models.learning.blobs import first_model, flows, labels, recall, started, teach
from tests.support.random_models import random_forest, random_knn
from yett.device.reference import ReferenceDevice
from yett.learning.loop import Loop, begin
from yett.learning.rows import Rows
from yett_models.data.columns import Words
from yett_models.errors import DataError, ModelError
from yett_models.forest.parameters import forest_parameters
from yett_models.learning.learner import Learner
from yett_models.learning.options import LearnOptions
from yett_models.model import digest
from yett_models.model_file import load_model, save_model


@pytest.mark.parametrize(
    ("model", "remedy"),
    [
        (random_knn(0), "yett train forest"),
        (random_forest(0, forests=2), "several forests"),
        (random_forest(0), "--remember"),
    ],
)
def test_a_model_that_cannot_learn_is_refused_with_the_remedy(model, remedy):
    with pytest.raises(ModelError, match=remedy):
        started(model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": float("nan")}, "budget"),
        ({"buffer": 5}, "buffer"),
        ({"advance": -1}, "advance"),
        ({"nodes": 5}, "fewer trees"),
        ({"rules": "share,luck"}, "no rule 'luck'"),
        ({"rules": "poster", "share": 90}, "share must be from 0 to 1"),
        ({"entropy": 1.0}, "name it among the rules"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ModelError, match=message):
        LearnOptions(**options)


def test_one_label_teaches_a_new_class_which_is_appended():
    learner = started()
    teach(learner, flows(1, scan=1))
    assert learner.update().new_classes == ("scan",)
    assert learner.model.classes == ("normal", "flood", "scan")
    assert learner.model.parameters.attacks.tolist() == [False, True, True]
    assert min(recall(learner.model, name) for name in learner.model.classes) > 0.8


def test_names_match_however_they_are_spelt_and_may_be_benign():
    learner = started(benign=["SCAN"])
    teach(learner, flows(1, scan=2), [" Scan.", "scan"])
    teach(learner, flows(1, flood=1), ["FLOOD"])
    teach(learner, flows(1, stealth=1), ["Benign"])
    learner.update()
    assert learner.model.classes[:2] == ("normal", "flood")
    assert [name.lower() for name in learner.model.benign] == ["normal", "scan", "benign"]


@pytest.mark.parametrize("names", [["scan"], ["scan", " "] * 100, [f"c{n}" for n in range(200)]])
def test_unusable_labels_change_nothing(names):
    learner = started()
    before = digest(*learner.pack())
    with pytest.raises(DataError):
        teach(learner, flows(1, scan=200), names)
    assert digest(*learner.pack()) == before


def test_the_first_forest_stays_until_it_errs_but_remembers_the_labels():
    learner = started(model := first_model())
    teach(learner, flows(1, normal=40))
    learner.update(final=True)
    assert learner.model.parameters is model.parameters
    assert len(learner.model.exemplars) == 160


def test_a_saved_model_learns_on(tmp_path):
    learner = started()
    teach(learner, flows(1, scan=9))
    learner.update(final=True)
    save_model(learner.model, tmp_path / "learnt.yett")
    learner = started(load_model(tmp_path / "learnt.yett"))
    teach(learner, flows(2, stealth=9))
    learner.update(final=True)
    assert min(recall(learner.model, name) for name in ("normal", "scan", "stealth")) > 0.9


def test_a_flood_of_labels_leaves_rare_and_old_classes_in_the_buffer():
    learner = started(first_model(normal=100, scan=5), buffer=128)
    for seed in range(10):
        teach(learner, flows(seed, flood=100))
        learner.update()
        assert len(learner.buffer) == 128
    normal, scan, flood = np.bincount(learner.model.exemplars.target)
    assert scan == 5
    assert flood > normal >= 32
    assert recall(learner.model, "scan") > 0.9


def test_a_retrained_forest_keeps_to_its_nodes():
    sizes = []
    for nodes in 16384, 100:
        learner = started(nodes=nodes)
        teach(learner, flows(1, lag=60, scan=60))
        assert learner.update().new_classes
        sizes.append(forest_parameters(learner.model).forest.integer.nodes)
    assert sizes[1] <= 100 < sizes[0]


def test_rolling_back_keeps_the_labels():
    learner = started(model := first_model())
    assert not learner.roll_back()
    teach(learner, flows(1, scan=9))
    learner.update()
    assert learner.roll_back()
    assert learner.model is model
    teach(learner, flows(2, stealth=9))
    assert learner.update().new_classes == ("scan", "stealth")
    assert recall(learner.model, "scan") > 0.9


def test_a_learner_that_is_packed_at_every_step_goes_on_the_same():
    stream = flows(1, normal=2000, flood=500, scan=300, lag=400)
    rows, ends = Rows(stream.records, Words.of(labels(stream))), []
    for repacked in False, True:
        device, options = ReferenceDevice(), LearnOptions(0.03, buffer=128, trees=4, advance=9)
        course = begin(first_model(), options, device)

        def repack(course=course, repacked=repacked):
            if repacked:
                state, tensors = course.learner.pack()
                course.learner = Learner.unpack(json.loads(json.dumps(state)), tensors)

        while (start := course.totals.records) < len(stream):
            loop = Loop(device, course)
            loop.judge(rows.take(slice(start, start + course.learner.round_records)))
            repack()
            loop.update()
            repack()
        assert course.totals.swaps > 3
        ends.append((digest(*course.learner.pack()), course.bucket))
    assert ends[0] == ends[1]
