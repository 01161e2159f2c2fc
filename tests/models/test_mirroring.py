from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.random_models import random_forest, random_knn, random_records
from yett_models.errors import ModelError
from yett_models.knn.parameters import knn_parameters
from yett_models.mirroring import ONE, TOKEN, Bucket, Mirroring, Rule, Trigger, select, wanted
from yett_models.scaling.reference import coordinates
from yett_models.verdicts import Verdicts

FOREST, KNN = random_forest(0), random_knn(0)


def voted(votes):
    """Class 0 is benign."""
    votes = np.ascontiguousarray(votes, np.int32)
    ranked, winner = np.sort(votes), votes.argmax(axis=1).astype(np.uint8)
    return Verdicts.of(ranked[:, -1] - ranked[:, -2], winner > 0, winner, votes.view(np.uint32))


def random_votes(seed, count=4000):
    return np.random.default_rng(seed).dirichlet([0.4] * 5, count) * 1_000_000 // 1


def passing(rule, trigger, votes, **more):
    rules = Mirroring(0, 0, {rule: trigger}, **more)
    reasons = wanted(rules, voted(votes), random_records(0, len(votes)), 0)
    assert set(reasons.tolist()) <= {0, 1 << rule}
    return reasons != 0


def test_share_is_the_winners_part_of_the_vote():
    votes = random_votes(1)
    expected = votes.max(axis=1) / votes.sum(axis=1) < 0.75
    assert np.array_equal(passing(Rule.SHARE, Trigger(ONE * 3 // 4), votes), expected)


def test_share_leaves_out_negative_sums_and_its_threshold():
    votes = [[3, 1, -9], [3, 2, -9], [-1, -2, -3]]
    assert passing(Rule.SHARE, Trigger(ONE * 3 // 4), votes).tolist() == [False, True, False]


def test_margin_is_the_winners_lead():
    assert passing(Rule.MARGIN, Trigger(3), [[5, 2, 0], [5, 0, 3]]).tolist() == [False, True]


@pytest.mark.parametrize("bits", [0.25, 1.0, 2.0])
def test_entropy_is_within_a_fortieth_of_a_bit(bits):
    votes = random_votes(2)
    shares = votes / votes.sum(axis=1, keepdims=True)
    entropy = -(shares * np.log2(shares + 1e-300)).sum(axis=1)
    passed = passing(Rule.ENTROPY, Trigger(int(bits * ONE)), votes)
    assert entropy[passed].min() > bits - 0.025
    assert entropy[~passed].max() < bits + 0.025


def test_novelty_is_the_distance_to_the_nearest_reference():
    knn = knn_parameters(KNN).integer
    points = coordinates(knn.scaling, 8, random_records(0, 500)).astype(float)
    squares = (points[:, np.newaxis] - knn.references) ** 2 // 2**knn.shift
    distance = squares.sum(axis=2).min(axis=1)
    threshold = int(np.median(distance))
    passed = passing(Rule.NOVELTY, Trigger(threshold), random_votes(0, 500), novelty=KNN)
    assert passed.any()
    assert np.array_equal(passed, distance > threshold)


def test_random_takes_its_share_and_less_of_benign_records():
    votes = random_votes(3, 40_000)
    taken = passing(Rule.RANDOM, Trigger(chance=ONE // 4), votes, benign_chance=ONE // 20)
    benign = votes.argmax(axis=1) == 0
    assert taken[~benign].mean() == pytest.approx(0.25, abs=0.01)
    assert taken[benign].mean() == pytest.approx(0.05, abs=0.01)


triggers = st.builds(Trigger, st.integers(0, 2 * ONE), st.integers(0, ONE), st.integers(0, 4))
rule_sets = st.builds(
    Mirroring,
    st.integers(0, TOKEN),
    st.integers(0, 9),
    st.dictionaries(st.sampled_from(Rule), triggers, min_size=1),
    seed=st.integers(0, 99),
)


@given(rule_sets, st.integers(0, 99), st.lists(st.integers(0, 300)), st.integers(-3, 0))
def test_the_budget_holds_for_any_traffic_in_any_batches(rules, seed, cuts, debt):
    verdicts, records = voted(random_votes(seed, 300) // 16), random_records(seed, 300)
    bucket, rows = Bucket(0, debt * TOKEN), []
    for batch in np.split(np.arange(300), sorted(cuts)):
        chosen = select(rules, verdicts.take(batch), records[batch], bucket, 300)
        rows += batch[chosen.rows].tolist()
        bucket = chosen.bucket

    rate, level, expected = Fraction(rules.rate, TOKEN), Fraction(debt), []
    for row, reasons in enumerate(wanted(rules, verdicts, records, 0)):
        level = min(level + rate, rules.burst)
        if any(reasons >> n & 1 and level >= 1 + t.reserve for n, t in rules.triggers.items()):
            level -= 1
            expected.append(row)
    assert (rows, bucket) == (expected, (300, level * TOKEN))
    for last, end in enumerate(rows):
        assert last + 1 <= debt + rate * (end + 1)
        assert all(last - n < rules.burst + rate * (end - rows[n]) for n in range(0, last, 7))


def test_a_full_queue_drops_and_costs_no_tokens():
    rules = Mirroring(0, 9, {Rule.RANDOM: Trigger()})
    chosen = select(rules, voted(random_votes(0, 7)), random_records(0, 7), Bucket(0, 5 * TOKEN), 2)
    assert (chosen.rows.tolist(), chosen.dropped, chosen.bucket.level) == ([0, 1], 5, 3 * TOKEN)


@pytest.mark.parametrize(
    ("model", "change", "message"),
    [
        (FOREST, {"rate": TOKEN + 1}, "rate"),
        (FOREST, {"rate": 0.01}, "rate"),
        (FOREST, {"burst": -1}, "burst"),
        (FOREST, {"seed": 1 << 32}, "seed"),
        (FOREST, {"benign_chance": ONE + 1}, "benign"),
        (FOREST, {"triggers": {7: Trigger()}}, "no mirroring rule 7"),
        (FOREST, {"triggers": {Rule.MARGIN: Trigger(1 << 31)}}, "margin rule's threshold"),
        (FOREST, {"triggers": {Rule.SHARE: Trigger(chance=-1)}}, "share rule's chance"),
        (FOREST, {"triggers": {Rule.RANDOM: Trigger(reserve=1 << 32)}}, "reserve"),
        (FOREST, {"triggers": {Rule.NOVELTY: Trigger()}}, "needs a kNN model"),
        (FOREST, {"novelty": FOREST}, "by a kNN model"),
        (FOREST, {"novelty": random_knn(0, features=3)}, "same schema"),
        (KNN, {"triggers": {Rule.SHARE: Trigger()}}, "those of a forest"),
    ],
)
def test_rules_that_a_device_cannot_follow_are_refused(model, change, message):
    rules = Mirroring(TOKEN, 1, {Rule.RANDOM: Trigger()})
    rules.check(model)
    with pytest.raises(ModelError, match=message):
        replace(rules, **change).check(model)
