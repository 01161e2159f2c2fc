from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_nets import random_shaped_net
from yett_models.errors import DataError, ModelError
from yett_models.evasion.attacks import ATTACKS, BOUNDED
from yett_models.evasion.crafting import Attacker
from yett_models.evasion.domain import Domain
from yett_models.evasion.gradients import Differentiable
from yett_models.evasion.options import AttackOptions
from yett_models.ptolemy.robustness import Scores, attack_model


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32))
def test_gradients_are_the_float_nets_own_differences(seed):
    net, rng = random_shaped_net(seed).parameters.floating, np.random.default_rng(seed)
    inputs, way = rng.normal(0, 1e4, (2, 1, len(net.space))).astype(np.float32).astype(float)
    slope, own = rng.normal(size=(1, net.layers[-1].outputs)), Differentiable(net)
    found, outputs = own.forward(inputs), net.outputs(inputs)
    np.testing.assert_allclose(found[-1], outputs, atol=1e-4 * np.abs(outputs).max())
    change = (net.outputs(inputs + 1e-7 * way) - outputs) @ slope.T / 1e-7
    gradient = own.backward(found, {len(net.layers) - 1: slope})
    assert gradient @ way.T == pytest.approx(change, rel=0.01, abs=0.1)


@pytest.mark.parametrize("name", ATTACKS)
def test_crafted_flows_fool_the_integer_net_and_stay_valid(name, net, flows):
    values = flows.values.copy()
    values[::3, 0] = np.nan
    attacker = Attacker(net, values, AttackOptions(name, 20, 0.25))
    rows, crafted, tried = attacker.attack(values)[name]
    originals = values[rows]
    assert len(rows) == 20 <= len(tried) == len(set(tried))
    called = [net.judge(net.schema.encode(each)).class_index for each in (originals, crafted)]
    assert (called[0] != called[1]).all()
    np.testing.assert_array_equal(np.isnan(crafted), np.isnan(originals))
    for feature, own, before, seen in zip(
        net.schema.features, crafted.T, originals.T, values.T, strict=True
    ):
        own, before, seen = (each[~np.isnan(each)] for each in (own, before, seen))
        assert seen.min() <= own.min() <= own.max() <= seen.max()
        assert (seen % 1).any() or not (own % 1).any()
        assert not feature.categorical or (own == before).all()


def changes(net, values, options):
    attacker = Attacker(net, values, options)
    rows, crafted, _ = attacker.attack(values)[options.attacks[0]]
    return np.abs(attacker.domain.points(crafted) - attacker.domain.points(values[rows]))


@pytest.mark.parametrize("name", BOUNDED)
def test_a_bounded_attack_keeps_to_its_strength_even_in_whole_counts(name, net, flows):
    assert 0.15 < changes(net, flows.values, AttackOptions(name, 40, 0.2)).max() < 0.2001


def test_jsma_keeps_to_its_share_of_the_inputs(net, flows):
    changed = changes(net, flows.values, AttackOptions("jsma", 60, 0.2)) > 0
    assert 2 < changed.sum(axis=1).max() <= 0.2 * changed.shape[1]


def test_a_few_rows_of_one_class_have_the_training_rows_ranges(net, flows, caplog):
    few = flows.take(np.flatnonzero(flows.target == 1)[:20])
    own, all_rows = (Domain(net, n.values) for n in (few, flows))
    both = own.movable & all_rows.movable
    assert both.sum() > 5
    assert np.median(own.span[both] / all_rows.span[both]) > 0.95
    found = attack_model(net, few.values, few.target, AttackOptions("bim,adaptive", 3))
    assert list(found.attacks) == ["bim"]
    assert "adaptive attack needs rows of two classes" in caplog.text


def test_protocols_ports_and_fixed_columns_stay(net, flows):
    free = Domain(net, flows.values).columns
    names = dict(zip(free, [" Protocol", "Destination Port", "id.resp_p", "report"], strict=False))
    features = tuple(replace(f, name=names.get(f.name, f.name)) for f in net.schema.features)
    renamed = replace(net, schema=replace(net.schema, features=features))
    held = Domain(renamed, flows.values, [free[4].upper()])
    assert held.columns == ["report", *free[5:]]
    with pytest.raises(DataError, match="no column 'absent' to hold fixed"):
        Domain(renamed, flows.values, ["absent"])


def test_the_same_seed_crafts_the_same_rows(net, flows):
    def crafted(seed):
        found = attack_model(net, flows.values, flows.target, AttackOptions("jsma", 9, seed=seed))
        return found.attacks["jsma"].pairs.crafted.tolist()

    assert crafted(0) == crafted(0) != crafted(1)


def test_an_attack_that_never_succeeds_has_no_auc(net, flows):
    found = attack_model(net, flows.values, flows.target, AttackOptions("fgsm", 3, 1e-7))
    figures = found.attacks["fgsm"].figures
    assert (figures["tried"], figures["success"], figures["margin_auc"]) == (30, 0, None)


def test_scores_give_the_auc_and_what_is_caught():
    scores = Scores(np.arange(100.0), np.array([49.5, 98.5, 200, 200]))
    assert (scores.auc, scores.caught(), scores.caught(0)) == (pytest.approx(0.8725), 0.75, 0.5)


def test_rows_with_nothing_to_change_are_refused(net, flows):
    with pytest.raises(DataError, match="two numbers to change"):
        Domain(net, flows.values, net.schema.names)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"attacks": "pgd"}, "no attack 'pgd'"),
        ({"attacks": []}, "choose from fgsm"),
        ({"strength": float("nan")}, "above 0 and at most 1"),
        ({"pairs": 0}, "pairs must be"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(ModelError, match=cause):
        AttackOptions(**options)
