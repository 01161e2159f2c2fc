from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yett_models.codes import FIRST_CATEGORY, UNSEEN
from yett_models.errors import ModelError
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.keras_model import keras_inputs, keras_model
from yett_models.lattice.quantise import quantisation_cost, quantise
from yett_models.schema import Feature, Schema

SCHEMA = Schema(
    (
        Feature("bytes"),
        Feature("rate", exponent=-7),
        Feature("skew", exponent=-2, offset=50.0),
        Feature("service", categories=tuple("abcde")),
    )
)
SEEDS = st.integers(0, 2**16)


def rows(random, count=2000):
    values = np.c_[
        np.rint(random.lognormal(5, 3, count)),
        random.random(count),
        random.normal(50, 10, count),
        random.integers(UNSEEN, FIRST_CATEGORY + 8, count),
    ]
    odd = random.random(values.shape)
    values[odd < 0.02] = np.nan
    values[:, :3][odd[:, :3] > 0.98] = np.inf
    values[:, :3][odd[:, :3] > 0.99] = -np.inf
    return values


def ensemble(random, values, lattices, rank, interpolation, companded=True):
    def calibrator(column):
        feature, seen = SCHEMA.features[column], values[:, column]
        if feature.categorical:
            return Calibrator(column, np.empty(0), random.random(6), random.random())
        keypoints = np.unique(np.quantile(seen[np.isfinite(seen)], np.linspace(0.02, 0.98, 5)))
        keypoints = feature.position(keypoints) if companded else keypoints
        outputs = random.random(len(keypoints))
        return Calibrator(column, keypoints, outputs, random.random(), companded)

    wiring = random.integers(len(SCHEMA), size=(lattices, rank)).tolist()
    calibrators = tuple(tuple(map(calibrator, row)) for row in wiring)
    return FloatLattice(interpolation, calibrators, random.normal(size=(lattices, 1 << rank)), 0.1)


def passing_on(calibrator, interpolation="simplex"):
    """A model whose score is the output of one calibrator."""
    return FloatLattice(interpolation, ((calibrator, calibrator),), np.array([[0, 0, 1.0, 1]]), 0.5)


def integer_scores(parameters, values, schema=SCHEMA):
    return parameters.judge(schema.encode(np.asarray(values, float))).score * parameters.unit


def in_column(column, cells):
    values = np.zeros((len(cells), len(SCHEMA)))
    values[:, column] = cells
    return values


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
@pytest.mark.parametrize(
    ("lattices", "rank", "companded"), [(1, 2, True), (5, 4, False), (3, 6, True)]
)
def test_float_scores_are_those_of_tensorflow_lattice(interpolation, lattices, rank, companded):
    random = np.random.default_rng(rank)
    values = rows(random)
    floating = ensemble(random, values, lattices, rank, interpolation, companded)
    theirs = keras_model(floating, SCHEMA)(keras_inputs(floating, SCHEMA, values)).numpy()[:, 0]
    np.testing.assert_allclose(floating.scores(SCHEMA, values), theirs, atol=1e-4)


@settings(max_examples=25)
@given(SEEDS, st.integers(2, 6), st.sampled_from(INTERPOLATIONS), st.booleans(), st.booleans())
def test_integer_scores_follow_the_float_ones(seed, rank, interpolation, companded, with_rows):
    random = np.random.default_rng(seed)
    values, fresh = rows(random), rows(random)
    floating = ensemble(random, values, 3, rank, interpolation, companded)
    parameters = quantise(floating, SCHEMA, values if with_rows else None)
    expected = floating.scores(SCHEMA, fresh)
    error = np.abs(integer_scores(parameters, fresh) - expected)
    assert error.mean() < 0.015 * expected.std()
    clear = np.abs(expected - floating.threshold) > error.max() + parameters.unit
    verdicts = parameters.judge(SCHEMA.encode(fresh)).attack
    assert (verdicts == (expected >= floating.threshold))[clear].all()


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_calibrator_at_one_reaches_the_vertex(interpolation):
    ramp = Calibrator(0, np.array([1.0, 9.0]), np.array([0.0, 1.0]), 0.25, companded=False)
    parameters = quantise(passing_on(ramp, interpolation), SCHEMA)
    scores = integer_scores(parameters, in_column(0, [-np.inf, 0, 100, np.inf, np.nan]))
    assert scores[:4] == pytest.approx([0, 0, 1, 1], abs=1e-4)
    assert scores[4] == pytest.approx(0.25, abs=1 / 1000)


@pytest.mark.parametrize("keypoints", [(-1e30, 1e30), (-1e30, -1e9), (1e9, 1e30), (7, 7 + 1e-9)])
def test_keypoints_may_lie_beyond_the_codes_or_within_one(keypoints):
    ramp = Calibrator(0, np.array(keypoints, float), np.array([0.2, 0.8]), 0.5, companded=False)
    cells = [-1e6, 0, 6, 8, 1e6]
    scores = integer_scores(quantise(passing_on(ramp), SCHEMA), in_column(0, cells))
    assert scores == pytest.approx(np.interp(cells, keypoints, [0.2, 0.8]), abs=1 / 500)


@settings(max_examples=25)
@given(SEEDS, st.sampled_from(INTERPOLATIONS), st.sampled_from([1, -1]), st.integers(0, 2))
def test_a_monotonic_ensemble_stays_exactly_monotonic(seed, interpolation, direction, axis):
    random = np.random.default_rng(seed)
    curve = np.sort(random.choice([0, 0.5, 0.5, random.random(), 1], 5))
    inputs = [Calibrator(1, np.array([0.0, 1]), np.array([0.0, 1]), 0.5, False)] * 3
    inputs[axis] = Calibrator(0, np.array([0.0, 3, 40, 500, 9000]), curve, 0.5, False)
    # Equal neighbours are where rounding could tip the order.
    cube = direction * np.sort(random.integers(-1, 2, (2, 2, 2)), axis=axis)
    floating = FloatLattice(interpolation, (tuple(inputs),), cube.reshape(1, 8) * 1.0, 0.0)
    parameters = quantise(floating, SCHEMA, rows(random))
    sweep = in_column(0, np.r_[-np.inf, np.geomspace(0.1, 1e5, 3000), np.inf])
    for sweep[:, 1] in (0, 0.3, 1):
        assert (direction * np.diff(integer_scores(parameters, sweep)) >= 0).all()


def test_a_flag_takes_fewer_steps_than_a_measurement():
    floating = passing_on(Calibrator(0, np.array([0.0, 1]), np.array([0.0, 1]), 0.5, False))
    flags, measurements = (in_column(0, cells) for cells in ([0, 1] * 5000, np.linspace(0, 1, 999)))
    few, many = (quantise(floating, SCHEMA, v).integer.last.max() for v in (flags, measurements))
    assert few < many / 2


@pytest.mark.parametrize("steps", [16, 100, 256])
def test_tables_keep_to_the_steps_allowed(steps):
    random = np.random.default_rng(0)
    values = rows(random)
    floating = ensemble(random, values, 4, 4, "simplex")
    assert quantise(floating, SCHEMA, values, steps=steps).integer.table.shape[2] <= steps


def test_categories_beyond_the_table_count_as_unseen_with_a_warning(caplog):
    schema = Schema((Feature("port", categories=tuple(map(str, range(40)))),))
    outputs = np.r_[0.5, np.arange(40) / 100]
    parameters = quantise(passing_on(Calibrator(0, np.empty(0), outputs, 0.9)), schema, steps=16)
    codes = [[UNSEEN], [FIRST_CATEGORY + 12], [FIRST_CATEGORY + 13], [5000], [np.nan]]
    expected = [0.5, 0.12, 0.5, 0.5, 0.9]
    assert integer_scores(parameters, codes, schema) == pytest.approx(expected, abs=1 / 500)
    assert "13 categories of 'port'; the other 27" in caplog.text


def test_weights_that_are_not_numbers_are_refused():
    floating = passing_on(Calibrator(0, np.array([0.0, 1]), np.array([0, np.nan]), 0.5))
    with pytest.raises(ModelError, match="not numbers"):
        quantise(floating, SCHEMA)


def test_the_cost_counts_the_verdicts_that_changed():
    ramp = Calibrator(0, np.array([0.0, 10]), np.array([0.0, 1]), 0.5, False)
    parameters = quantise(passing_on(ramp), SCHEMA)
    moved = replace(parameters, floating=replace(parameters.floating, threshold=0.75))
    values, attack = in_column(0, [1, 6, 8, 9]), np.array([False, True, True, True])
    cost = quantisation_cost(moved, SCHEMA, values, attack)
    assert (cost["agreement"], cost["float_accuracy"], cost["integer_accuracy"]) == (0.75, 0.75, 1)
    assert 0 < cost["mean_score_error"] <= cost["max_score_error"] < 0.01
