import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, recall_score, roc_curve

from yett_models.errors import DataError, ModelError
from yett_models.thresholds import choose_threshold, detection_figures


@st.composite
def scored_rows(draw):
    scores = st.lists(st.integers(-20, 20), min_size=1, max_size=30)
    benign, attacks = draw(scores), draw(scores)
    return np.array(benign + attacks), np.repeat([False, True], [len(benign), len(attacks)])


@given(scored_rows(), st.floats(0.01, 1))
def test_a_recall_is_reached_with_the_fewest_false_alarms(rows, goal):
    scores, attack = rows
    called = scores >= choose_threshold(scores, attack, recall=goal)
    rates, recalls, _ = roc_curve(attack, scores, drop_intermediate=False)
    assert called[attack].mean() >= goal
    assert called[~attack].mean() == rates[recalls >= goal].min()


@given(scored_rows(), st.floats(0, 0.99))
def test_a_false_positive_rate_is_kept_with_the_best_recall(rows, goal):
    scores, attack = rows
    called = scores >= choose_threshold(scores, attack, false_positive_rate=goal)
    rates, recalls, _ = roc_curve(attack, scores, drop_intermediate=False)
    assert called[~attack].mean() <= goal
    assert called[attack].mean() == recalls[rates <= goal].max()


@pytest.mark.parametrize("goal", [{"recall": 0.5}, {"false_positive_rate": 0.5}])
def test_a_goal_that_costs_nothing_puts_the_threshold_between_the_classes(goal):
    scores, attack = np.array([0, 10, 31, 40]), np.array([False, False, True, True])
    assert choose_threshold(scores, attack, **goal) == 21


def test_one_stray_row_does_not_move_the_natural_threshold():
    scores = np.array([-90] * 50 + [30] + [90] * 50)
    assert choose_threshold(scores, scores == 90, natural=5) == 5


@pytest.mark.parametrize("offset", [-1000, 1000])
def test_clear_evidence_moves_the_natural_threshold(offset):
    scores = np.array([-10] * 50 + [10] * 50) + offset
    threshold = choose_threshold(scores, scores > offset)
    assert offset - 10 < threshold <= offset + 10


@pytest.mark.parametrize(
    "goal",
    [
        {"recall": 99},
        {"recall": 0},
        {"recall": float("nan")},
        {"false_positive_rate": -0.1},
        {"recall": 0.9, "false_positive_rate": 0.1},
    ],
)
def test_an_impossible_goal_is_refused(goal):
    with pytest.raises(ModelError, match=r"recall|false-positive"):
        choose_threshold(np.array([0, 1]), np.array([False, True]), **goal)


def test_rows_of_one_kind_are_refused():
    with pytest.raises(DataError, match="both benign and attack"):
        choose_threshold(np.array([0, 1]), np.array([True, True]))


@given(scored_rows())
def test_figures_are_those_of_scikit_learn(rows):
    scores, attack = rows
    called = scores > 0
    assert detection_figures(called, attack) == pytest.approx(
        {
            "accuracy": accuracy_score(attack, called),
            "recall": recall_score(attack, called),
            "false_positive_rate": 1 - recall_score(~attack, ~called),
        }
    )
