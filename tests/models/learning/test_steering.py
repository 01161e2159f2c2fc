from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.models.learning.blobs import first_model, flows, follow, recall, started
from tests.support.random_models import random_forest, random_records
from yett_models.exemplars import Exemplars
from yett_models.knn.parameters import knn_parameters
from yett_models.mirroring import ONE, Rule, Trigger

RULES = ["default", "poster", "random", "novelty", "margin,entropy", "share,entropy,random"]


@settings(max_examples=12)
@given(st.sampled_from(RULES), st.sampled_from([0.002, 0.02, 0.1]), st.sampled_from([0, 30]))
def test_labels_never_run_ahead_of_the_budget(rules, budget, advance):
    tasks = [flows(1, normal=600), flows(2, normal=100, lag=600, stealth=300)]
    course = follow(first_model(), tasks, rules=rules, budget=budget, advance=advance, trees=3)
    position = course.learner.buffer.position[120:]
    assert np.all(np.arange(1, len(position) + 1) <= advance + budget * (position + 1))


def test_an_advance_is_spent_beyond_the_budget():
    course = follow(first_model(), [flows(1, normal=1000, scan=1000, lag=1000)], advance=60)
    assert 45 < course.totals.labels_used <= 90


def test_random_sampling_alone_is_even_and_uses_the_budget():
    course = follow(first_model(), [flows(1, normal=8000, flood=2000)], rules="random", budget=0.03)
    target = course.learner.buffer.target[120:]
    assert len(target) >= 295
    assert target.mean() == pytest.approx(0.2, abs=0.07)


def test_a_rare_attack_that_passes_for_normal_is_found_only_with_novelty():
    tasks = [flows(1, normal=6000, flood=2000), flows(2, normal=3000, flood=1000, stealth=40)]
    default, poster = (follow(first_model(), tasks, rules=rules) for rules in RULES[:2])
    assert recall(default.model, "stealth") > 0.9
    assert recall(poster.model, "stealth") == 0


def test_labels_that_a_long_attack_leaves_are_spent_on_a_short_one():
    tasks = [flows(1, normal=5000, flood=15000), flows(2, normal=1600, scan=400)]
    target = follow(first_model(), tasks).learner.buffer.target
    assert np.sum(target == 2) > 0.01 * 2000


def test_the_posters_rule_is_a_vote_under_nine_tenths():
    rules = started(rules="poster").mirroring
    assert (rules.triggers, rules.novelty) == ({Rule.SHARE: Trigger(round(0.9 * ONE))}, None)


@pytest.mark.parametrize("rows", [1, 2, 1500])
def test_the_novelty_model_fits_a_board_whatever_the_codes(rows):
    records, target = random_records(0, rows, 90), np.arange(rows, dtype=np.int32) % 4
    model = random_forest(0, features=90)
    model = replace(model, exemplars=Exemplars(records, target, np.ones(rows)))
    rules = started(model).mirroring
    rules.check(model)
    knn = knn_parameters(rules.novelty).integer
    assert (knn.references.shape, knn.widths) == ((np.clip(rows, 2, 512), 64), (8, 16, 16))
