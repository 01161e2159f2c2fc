import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_nets import random_shaped_net
from yett_models.errors import DataError, ModelError
from yett_models.evasion.attacks import ATTACKS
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
    attacker = Attacker(net.parameters, net.schema, values)
    rows, crafted, tried = attacker.attack(values, AttackOptions(name, 20, 0.25))[name]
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


@pytest.mark.parametrize("name", ["fgsm", "bim", "adaptive"])
def test_a_bounded_attack_keeps_to_its_strength(name, net, flows):
    attacker = Attacker(net.parameters, net.schema, flows.values)
    rows, crafted, _ = attacker.attack(flows.values, AttackOptions(name, 20, 0.2))[name]
    change = np.abs(attacker.domain.points(crafted) - attacker.domain.points(flows.values[rows]))
    # Rounding a count may go further.
    fractional = (flows.values % 1).any(axis=0)[net.parameters.floating.space.column]
    assert 0.15 < change[:, fractional].max() < 0.2001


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
        Domain(net.parameters.floating, net.schema, flows.values[:1])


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
