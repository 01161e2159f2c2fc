import numpy as np
import pytest

from yett_models.codes import FIRST_CATEGORY, MISSING, ZERO
from yett_models.lattice.training_axes import ABSENT, UNSEEN_BUCKET, CategoricalAxis, NumericAxis
from yett_models.lattice.training_rows import Batches, DistinctRows

KEYPOINTS = ZERO + np.arange(10.0)
AXES = [
    NumericAxis(0, KEYPOINTS, 0),
    NumericAxis(1, KEYPOINTS, 0),
    CategoricalAxis(2, np.array([UNSEEN_BUCKET] * FIRST_CATEGORY + [1])),
]
BENIGN = [ZERO, ZERO, FIRST_CATEGORY]
ATTACK = [ZERO + 1, MISSING, FIRST_CATEGORY]


def drawn(records, attack):
    """The places and verdicts of many batches, and which of their rows are real."""
    rows = DistinctRows.of(np.array(records, np.uint16), np.array(attack))
    batches = Batches(rows, AXES, np.random.default_rng(0))
    fields = zip(*(batches.draw() for _ in range(200)), strict=True)
    places, verdicts, weights = map(np.concatenate, fields)
    return places, verdicts == 1, weights == weights.max()


def test_copies_weigh_their_square_root():
    _, attack, real = drawn([BENIGN] + [ATTACK] * 9, [False] + [True] * 9)
    assert attack[real].mean() == pytest.approx(3 / 4, abs=0.01)


def test_equal_records_keep_the_true_share_of_each_verdict():
    _, attack, real = drawn([BENIGN] * 10, [False] + [True] * 9)
    assert attack[real].mean() == pytest.approx(9 / 10, abs=0.01)


def test_a_very_rare_verdict_still_reaches_the_batches():
    _, attack, real = drawn([BENIGN] * 90_000 + [ATTACK], [False] * 90_000 + [True])
    assert attack[real].mean() == pytest.approx(0.02, abs=0.003)


def test_cells_are_blanked_only_in_columns_that_have_no_blanks_of_their_own():
    places, attack, real = drawn([BENIGN, ATTACK], [False, True])
    benign = places[real & ~attack]
    assert (benign == ABSENT).mean(axis=0) == pytest.approx([0.02, 0, 0.02], abs=0.004)
    assert (benign[:, 2] == UNSEEN_BUCKET).mean() == pytest.approx(0.02, abs=0.004)


def test_strays_are_attacks_that_reach_keypoints_no_row_does():
    places, attack, real = drawn([BENIGN, ATTACK], [False, True])
    assert attack[~real].all()
    assert set(places[~real, 0]) == set(range(10))
    assert places[real, 0].max() == 1
