from dataclasses import replace

import numpy as np
import pytest

from tests.support.judging import assert_judged_by
from tests.support.random_models import random_records
from tests.support.random_nets import random_net
from tests.support.random_paths import reference_path
from yett_models.errors import DataError, ModelError
from yett_models.evasion.attacks import STANDARD
from yett_models.evasion.options import AttackOptions
from yett_models.model_file import load_model, save_model
from yett_models.neural.paths.tracing import Rule
from yett_models.ptolemy.detector import (
    PRESETS,
    Absolute,
    Backward,
    Cumulative,
    Detector,
    Forward,
)
from yett_models.ptolemy.guarding import gather, guard_model, teach
from yett_models.ptolemy.options import GuardOptions
from yett_models.ptolemy.profiling import profile
from yett_models.ptolemy.robustness import attack_model

OPTIONS = GuardOptions(pairs=100, false_alarms=0.05)
TAUGHT, UNSEEN = slice(4000), slice(4000, None)
CONVOLUTIONS = random_net(0, [("conv", 3), "pool", ("conv", 3), 6, 3], (6, 6, 1))


@pytest.fixture(scope="module")
def lessons(net, flows):
    return gather(net, flows.values[TAUGHT], flows.target[TAUGHT], OPTIONS)


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_tells_attacks_on_unseen_rows(preset, net, flows, lessons, tmp_path):
    guarded = teach(net, lessons, Detector.preset(preset), OPTIONS)
    options = AttackOptions(STANDARD, 60)
    found = attack_model(guarded, flows.values[UNSEEN], flows.target[UNSEEN], options)
    assert np.mean([outcome.figures["auc"] for outcome in found.attacks.values()]) > 0.85

    records, guard = flows.records[UNSEEN], guarded.parameters
    verdicts = guarded.judge(records)
    np.testing.assert_array_equal(verdicts.score, net.judge(records).score)
    np.testing.assert_array_equal(
        guard.adversarial(verdicts), guard.suspicion(verdicts) > guard.limit
    )
    assert guard.adversarial(guarded.judge(lessons.calibrating)).mean() <= OPTIONS.false_alarms
    save_model(guarded, tmp_path / "g.yett")
    assert_judged_by(load_model(tmp_path / "g.yett").judge(records), guarded, records)


def test_no_row_has_two_roles(lessons):
    rows = np.vstack(lessons[:3])
    assert len(np.unique(rows, axis=0)) == len(rows) > 3000


@pytest.mark.parametrize("margin", [False, True])
def test_the_classifier_sees_the_lead_only_if_asked_and_never_the_outputs(margin, net, lessons):
    guarded = teach(net, lessons, Detector.preset("fwab", margin=margin), OPTIONS)
    column = guarded.parameters.classifier.forest.integer.column
    assert column[column >= 0].min() == len(net.classes) + (not margin)


def test_with_nothing_rare_a_class_path_is_the_or_of_its_rows_paths():
    net, records = CONVOLUTIONS.parameters, random_records(0, 300)
    tracing = profile(net.integer, Detector(Backward(layers=[-1, -2]), rare=0), records)
    last = reference_path(net.with_tracing(tracing).integer, records)[-1]
    called = net.judge(records).class_index
    shares = np.array([last[called == n].mean(axis=0) for n in range(3)])
    usual, telling = np.unpackbits(tracing.class_paths[:, :, -16:], -1, 6, "little").swapaxes(0, 1)
    np.testing.assert_array_equal(usual, shares > 0)
    np.testing.assert_array_equal(telling, shares > shares.mean(axis=0))
    fewer = profile(net.integer, Detector(Backward(layers=[-1, -2]), rare=0.2), records)
    assert np.bitwise_count(fewer.class_paths).sum() < np.bitwise_count(tracing.class_paths).sum()


def test_phi_does_not_depend_on_how_the_classes_are_interleaved(net, flows):
    pair = [flows.records[flows.target == n][:200] for n in (0, 1)]
    alternating = np.tile(np.stack(pair, axis=1).reshape(400, -1), (2, 1))
    phis = [
        [
            rule.threshold
            for rule in profile(net.parameters.integer, Detector.preset("FwAb"), rows).rules
        ]
        for rows in (alternating, np.roll(alternating, 1, axis=0))
    ]
    assert phis[0] == pytest.approx(phis[1], rel=0.15)


def test_a_detector_is_composed_layer_by_layer():
    def rules(*parts, **settings):
        detector = Detector(parts, **settings)
        return profile(CONVOLUTIONS.parameters.integer, detector, random_records(0, 50)).rules

    slides = Forward(Absolute(77), slice(-3, -1)), Forward(Cumulative(0.25), -1)
    assert rules(*slides) == (Rule(2, True, 77), Rule(3, True, 77), Rule(4, False, 256))
    assert [rule.absolute for rule in rules(*PRESETS["Hybrid"])] == [True, True, False, False]
    assert [rule.layer for rule in rules(Backward(), last=2)] == [3, 4]
    whole, half = (rules(Forward(Absolute(share=share)))[0].threshold for share in (1, 0.5))
    assert half == whole // 2 > 0


@pytest.mark.parametrize(
    ("compose", "cause"),
    [
        (lambda: Detector([Forward(layers=0), Backward(layers=3)]), "cannot come after forward"),
        (lambda: Detector([Backward(layers=0), Forward(layers=3)]), "cannot come after forward"),
        (lambda: Detector(Backward(layers=[1, 3])), "skips none, so it needs layer 2"),
        (lambda: Detector(Backward(layers=0)), "starts at the last layer"),
        (lambda: Detector(Forward(layers=4)), "no layer 4; those with weights are 0 to 3"),
        (lambda: Detector(Forward(layers="top")), "no layer 'top'"),
        (lambda: Detector(Forward(layers=slice(9, None))), "goes beyond the layers"),
        (lambda: Detector([Forward(), Forward(Absolute(), 1)]), "layer 1 is given two rules"),
        (lambda: Detector(Forward(), last=5), "from 1 to 4, not 5"),
        (lambda: Detector(Forward(), optimisations=False), "must be Optimisations"),
        (lambda: Detector([]), "needs parts"),
        (lambda: Detector.preset("FwCu"), "choose from BwCu"),
        (lambda: Cumulative(0), "above 0 and at most 1"),
        (lambda: Cumulative(1.5), "above 0 and at most 1"),
        (lambda: Absolute(-1), "phi must be"),
        (lambda: Backward(0.5), "a rule is"),
    ],
)
def test_a_detector_that_cannot_be_built_is_refused(compose, cause):
    with pytest.raises(ModelError, match=cause):
        profile(CONVOLUTIONS.parameters.integer, compose(), random_records(0, 5))


def test_a_class_with_no_correct_row_is_refused(net, flows):
    rest = flows.take(flows.target != 1)
    with pytest.raises(DataError, match=f"no row of '{net.classes[1]}' right"):
        guard_model(net, rest.values, rest.target, Detector.preset("BwCu"), OPTIONS)


def test_a_net_with_its_own_program_is_refused(net, flows):
    own = replace(net, parameters=net.parameters.with_program("argmax r0"))
    with pytest.raises(ModelError, match="a program of its own"):
        guard_model(own, flows.values, flows.target, Detector.preset("BwCu"), OPTIONS)
