"""The integer net against the float net that it came from."""

from dataclasses import replace
from math import prod

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_nets import random_window
from yett_models.data.scales import fit_feature
from yett_models.errors import DataError, ModelError
from yett_models.neural.calibration import calibration_rows, surveys
from yett_models.neural.fitting import quantisation_cost, quantised
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.layers import Pool
from yett_models.neural.rounding import balanced_units, whole_weights
from yett_models.neural.window import Window
from yett_models.scaling.integer import Scale
from yett_models.scaling.space import Axis, Space
from yett_models.schema import Schema

SEEDS = st.integers(0, 2**32 - 1)


def weighted(rng, window, channels, relu=True):
    weights = rng.normal(0, (2 / window.fan_in) ** 0.5, (window.fan_in, channels))
    return FloatLayer(window, weights, rng.normal(0.2, 0.1, channels), relu)


def dense(rng, *sizes):
    last = len(sizes) - 2
    return [
        weighted(rng, Window.dense(size), sizes[n + 1], n < last)
        for n, size in enumerate(sizes[:-1])
    ]


def net_of(layers, limit=None):
    axes = [Axis(n, Scale.LINEAR, 0, 0, 1, 1, 0) for n in range(layers[0].window.inputs)]
    return FloatNet(Space.of(axes), tuple(layers), limit)


def convert(net, values):
    schema = Schema(tuple(fit_feature(f"x{n}", column) for n, column in enumerate(values.T)))
    return quantised(net, schema, values, np.zeros(net.layers[-1].outputs, bool)), schema


def logits(parameters, schema, values):
    verdicts = parameters.judge(schema.encode(values))
    return parameters.margin(parameters.outputs(verdicts)), verdicts.details[:, 0]


def relative_error(net, values, asked):
    parameters, schema = convert(net, values)
    expected = net.outputs(net.inputs(schema, asked))
    return np.abs(logits(parameters, schema, asked)[0] - expected).mean() / np.abs(expected).mean()


@given(SEEDS, st.sampled_from([None, 2.0]))
def test_any_net_stays_close_to_its_floats_on_new_rows(seed, limit):
    rng = np.random.default_rng(seed)
    shape, layers = tuple(rng.integers(1, [6, 6, 4]).tolist()), []
    width = prod(shape)
    for _ in range(rng.integers(4)):
        if rng.random() < 0.2:  # a reshape, which moves channels to other places
            shape = (shape[2], shape[0], shape[1])
        window = random_window(rng, shape)
        pooled = rng.random() < 0.4
        layers.append(Pool(window) if pooled else weighted(rng, window, int(rng.integers(2, 7))))
        shape = layers[-1].shape
    layers += dense(rng, prod(shape), *rng.integers(4, 20, rng.integers(1, 4)).tolist())
    values, asked = rng.normal(size=(2, 300, width))
    assert relative_error(net_of(layers, limit), values, asked) < 0.02


@settings(max_examples=15)
@given(SEEDS)
def test_scales_that_the_weights_undo_cost_nothing(seed):
    rng = np.random.default_rng(seed)
    first, last = dense(rng, 12, 16, 4)
    columns, channels = 10 ** rng.uniform(-6, 6, 12), 10 ** rng.uniform(-6, 6, 16)
    weights = first.weights / columns[:, np.newaxis] * channels
    first = replace(first, weights=weights, bias=first.bias * channels)
    last = replace(last, weights=last.weights / channels[:, np.newaxis])
    values, asked = rng.normal(size=(2, 500, 12)) * columns
    assert relative_error(net_of([first, last]), values, asked) < 0.015


def test_ten_layers_lose_little():
    rng = np.random.default_rng(0)
    net = net_of(dense(rng, 41, 128, 128, *[64] * 6, 32, 32, 2))
    values, asked = rng.normal(size=(2, 1000, 6)) @ rng.normal(size=(6, 41))
    assert relative_error(net, values, asked) < 0.015


def test_heavy_tail_does_not_squeeze_the_typical_rows():
    rng = np.random.default_rng(0)
    values, asked = rng.normal(size=(2, 3000, 8))
    values[:3, 0] = 1e7
    parameters, schema = convert(net_of(dense(rng, 8, 16, 3)), values)
    assert len(set(parameters.float_classes(schema, asked))) > 1
    assert quantisation_cost(parameters, schema, asked)["agreement"] > 0.97


def test_value_that_only_one_of_many_rows_has_is_within_range():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(100_000, 3))
    values[:, 1], values[77, 1] = rng.normal(0, 0.01, len(values)), 5
    net = net_of(dense(rng, 3, 8, 2))
    rows = np.concatenate(calibration_rows(net, values))
    assert len(rows) < 8200
    assert np.array_equal(np.ptp(rows, axis=0), np.ptp(values, axis=0))
    assert relative_error(net, values, values[77:78]) < 0.02


def test_limit_clamps_wild_infinite_and_missing_values_as_the_floats_do():
    rng = np.random.default_rng(0)
    asked = rng.choice([np.inf, -np.inf, np.nan, 1e5, -40, 0.5], (200, 5))
    assert relative_error(net_of(dense(rng, 5, 9, 3), 2), rng.normal(size=(500, 5)), asked) < 0.02


def test_gaps_and_infinities_among_the_calibration_rows_set_no_range():
    rng = np.random.default_rng(0)
    values, asked = rng.normal(size=(2, 500, 4))
    values[:3, :3] = np.inf, -np.inf, np.nan
    assert relative_error(net_of(dense(rng, 4, 9, 3)), values, asked) < 0.02


def test_feedback_beats_plain_rounding_and_keeps_every_sign():
    rng = np.random.default_rng(0)
    layer = weighted(rng, Window.dense(300), 8)
    layer.weights[::7] = 0
    inputs = rng.normal(size=(4000, 5)) @ rng.normal(size=(5, 300))
    (survey,) = surveys(net_of([layer]), inputs)
    wanted = layer.weights * 127 / np.abs(layer.weights).max()
    whole = whole_weights(wanted, survey, np.full(300, 1e-3))
    assert (inputs @ (whole - wanted)).std() < (inputs @ (wanted.round() - wanted)).std() / 3
    assert np.array_equal(whole, whole.round())
    assert not whole[wanted == 0].any()
    assert (whole * wanted >= 0).all()


@given(SEEDS)
def test_units_grow_for_small_weights_and_never_coarsen_a_column(seed):
    rng = np.random.default_rng(seed)
    layer = weighted(rng, Window((2, 2, 5), (2, 2)), 6)
    layer.weights[3::5] /= 50
    (survey,) = surveys(net_of([layer]), rng.normal(size=(50, 20)))
    least = np.full(5, 1e-4)
    units = balanced_units(layer.weights, survey, least)
    scaled = layer.weights * np.tile(units / least, 4)[:, np.newaxis]
    assert (units >= least).all()
    assert units[3] > 8 * least[3]
    assert np.abs(scaled).max(axis=0) == pytest.approx(np.abs(layer.weights).max(axis=0))


def test_bias_makes_up_for_inputs_that_lie_far_from_zero():
    rng = np.random.default_rng(0)
    net, (values, asked) = net_of(dense(rng, 6, 3), 32), rng.normal(20, 0.01, (2, 500, 6))
    assert relative_error(net, values, asked) < 3e-4


@pytest.mark.parametrize("zeroed", ["weights", "everything", "values"])
def test_zeros_are_no_trouble(zeroed):
    rng = np.random.default_rng(0)
    layers, values = dense(rng, 3, 4, 2), rng.normal(size=(9, 3)) * (zeroed != "values")
    if zeroed != "values":
        kept = zeroed == "weights"
        layers = [replace(n, weights=n.weights * 0, bias=n.bias * kept) for n in layers]
    net = net_of(layers)
    found, clamped = logits(*convert(net, values), values)
    assert found == pytest.approx(net.outputs(values), abs=1e-3)
    assert not clamped.any()


def test_sums_beyond_the_calibrated_range_are_counted():
    layer = FloatLayer(Window.dense(2), np.array([[1.0, 0], [-1, 0]]), np.array([0.01, 0]), False)
    alike = np.linspace(-1, 1, 50)[:, np.newaxis].repeat(2, axis=1)
    parameters, schema = convert(net_of([layer], 1), alike)
    assert quantisation_cost(parameters, schema, alike)["clamped"] == 0
    assert quantisation_cost(parameters, schema, alike * [1, -1])["clamped"] > 0.8


def test_overflowing_weights_and_no_rows_are_refused():
    rng = np.random.default_rng(0)
    layers, values = dense(rng, 3, 4, 4, 2), rng.normal(size=(9, 3))
    with pytest.raises(ModelError, match="overflow"):
        convert(net_of([replace(n, weights=n.weights * 1e200) for n in layers]), values)
    with pytest.raises(DataError, match="no rows"):
        convert(net_of(layers), values[:0])
