"""Untrained hybrids, started and rounded as training does it. No TensorFlow is needed."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yett_models.codes import FIRST_CATEGORY, MISSING, POSITIVE_INFINITY, UNSEEN
from yett_models.data.scales import fit_feature
from yett_models.dataset import Dataset
from yett_models.hybrid.parameters import HybridParameters, unit_records
from yett_models.hybrid.quantise import quantise_dense, quantise_lattices
from yett_models.hybrid.structure import describe
from yett_models.hybrid.training_inputs import Inputs
from yett_models.hybrid.training_start import choose_signs, first_layer, leading_columns
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.model import Model
from yett_models.scaling.choosing import fit_space
from yett_models.schema import Feature, Schema

COUNT = 400


def table():
    rng = np.random.default_rng(0)
    even = rng.uniform(-3, 80, COUNT)
    numbers = {
        "even": even,
        "twin": even + rng.normal(size=COUNT),
        "tail": np.rint(rng.lognormal(5, 3, COUNT)),
        "gaps": np.where(rng.random(COUNT) < 0.2, np.nan, rng.integers(9, size=COUNT)),
        "constant": np.full(COUNT, 7.0),
        "infinite": rng.choice([1, np.inf], COUNT),
    }
    features = *map(fit_feature, numbers, numbers.values()), Feature("kind", categories=("a", "b"))
    values = np.c_[*numbers.values(), FIRST_CATEGORY + rng.integers(2, size=COUNT)]
    return Dataset(Schema(features), values, (even > 40).astype(np.int32), ("0", "1"), ("0",))


ROWS = table()
SPACE = fit_space(ROWS, "auto", 64, 0)[0]
INPUTS = Inputs(SPACE, ROWS)


def lattices(rng, rising):
    """One for each unit, whose two axes both read it."""

    def calibrator(unit):
        outputs = rng.random(9)
        return Calibrator(
            unit, np.linspace(-1, 1, 9), np.sort(outputs) if rising[unit] else outputs, 0.5
        )

    calibrators = tuple((calibrator(unit), calibrator(unit)) for unit in range(len(rising)))
    return FloatLattice("simplex", calibrators, np.sort(rng.normal(size=(len(rising), 4))), 0.0)


def untrained(seed, units, directions):
    rng = np.random.default_rng(seed)
    lead = leading_columns(rng.permutation(len(ROWS.schema)), units)
    signs = choose_signs(SPACE, lead, directions)
    layer = first_layer(SPACE, INPUTS.of(ROWS.records).astype(float), lead, signs, rng)
    net, _ = quantise_dense(layer, SPACE, ROWS)
    lattice = quantise_lattices(lattices(rng, signs.rising), net, ROWS.records, [], 256)
    return Model(ROWS.schema, HybridParameters(net, lattice))


@settings(max_examples=12)
@given(
    seed=st.integers(0, 99),
    units=st.integers(1, 9),
    directions=st.dictionaries(st.integers(0, 5), st.sampled_from([1, -1]), min_size=1),
)
def test_a_monotonic_feature_holds_over_every_code(seed, units, directions):
    model = untrained(seed, units, directions)
    proved = describe(model)["monotonic"]
    for column, direction in directions.items():
        records = np.tile(ROWS.records[seed], (POSITIVE_INFINITY, 1))
        records[:, column] = 1 + np.arange(POSITIVE_INFINITY)
        changes = direction * np.diff(model.judge(records).score)
        assert changes.min() >= 0
        if changes.any():
            assert proved[ROWS.schema.names[column]] == ("decreasing", "increasing")[direction > 0]


def test_a_monotonic_feature_is_read_and_a_free_one_is_not_called_monotonic():
    model = untrained(0, 8, {0: -1})
    assert describe(model)["monotonic"] == {"even": "decreasing"}


def test_a_unit_that_saturates_downwards_scores_as_its_least_value():
    model = untrained(1, 4, {})
    lattice = model.stages[1]
    codes = np.repeat(np.array([[MISSING], [MISSING + 1]], np.uint16), 4, axis=1)
    assert np.ptp(lattice.judge(codes).score) == 0
    assert all(c.missing == c.outputs[0] for c, _ in lattice.parameters.floating.calibrators)


def test_the_integers_follow_the_float_model_that_is_kept():
    parameters = untrained(2, 6, {}).parameters
    scores = parameters.float_scores(ROWS.schema, ROWS.values)
    errors = parameters.margin(parameters.judge(ROWS.records).score) - scores
    assert np.abs(errors).mean() < scores.std() / 30


def test_the_rounded_layer_is_the_integer_one():
    rng = np.random.default_rng(3)
    lead = leading_columns(np.arange(7), 6)
    start = first_layer(SPACE, INPUTS.of(ROWS.records), lead, choose_signs(SPACE, lead, {}), rng)
    net, rounded = quantise_dense(start, SPACE, ROWS)
    # These values are exactly those of their codes.
    values = np.column_stack(
        [
            values if f.categorical else np.where(np.isfinite(values), f.value(codes), values)
            for f, codes, values in zip(
                ROWS.schema.features, ROWS.records.T, ROWS.values.T, strict=True
            )
        ]
    )
    steps = rounded.apply(net.floating.inputs(ROWS.schema, values)) / net.unit
    assert unit_records(net, ROWS.records) - 32768.0 == pytest.approx(steps, abs=1)


def test_batches_get_the_inputs_that_the_float_net_does():
    values = ROWS.values.copy()
    values[:5], values[5:9, -1] = np.nan, UNSEEN
    expected = untrained(0, 1, {}).parameters.net.floating.inputs(ROWS.schema, values)
    assert INPUTS.of(ROWS.schema.encode(values)) == pytest.approx(expected, abs=1e-3)
