from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_models import random_records
from tests.support.random_nets import constant_inputs, model_of, random_net, random_shaped_net
from yett_models.errors import ModelError
from yett_models.neural.integer import MAX_FAN_IN, IntegerLayer
from yett_models.neural.layers import Pool
from yett_models.neural.reference import inputs
from yett_models.neural.window import Window


def by_the_book(layer, values):
    """One output at a time, in Python's own integers."""
    window = layer.window
    (height, width, channels), ((top, _), (left, _)) = window.shape, window.padding
    outputs, clamped = [], False
    for y, x, out in np.ndindex(layer.shape):
        seen = {}
        for number, (down, across, channel) in enumerate(
            product(*map(range, (*window.kernel, channels)))
        ):
            row, column = y * window.stride[0] + down - top, x * window.stride[1] + across - left
            if 0 <= row < height and 0 <= column < width:
                seen[number] = values[(row * width + column) * channels + channel]
        if isinstance(layer, Pool):
            outputs.append(max(value for n, value in seen.items() if n % channels == out))
            continue
        total = sum(value * int(layer.weights[n, out]) for n, value in seen.items())
        exact = total + int(layer.bias[out]) >> int(layer.shift[out])
        exact = max(exact, 0) if layer.relu else exact
        outputs.append(min(max(exact, -32768), 32767))
        clamped |= outputs[-1] != exact
    return outputs, clamped


@settings(max_examples=40)
@given(seed=st.integers(0, 2**32))
def test_it_equals_plain_loops(seed):
    model, records = random_shaped_net(seed), random_records(seed, 3)
    net, verdicts = model.parameters.integer, model.judge(records)
    for row, values in enumerate(inputs(net, records).astype(int).tolist()):
        any_clamped = False
        for layer in net.layers:
            values, clamped = by_the_book(layer, values)
            any_clamped |= clamped
        assert model.parameters.outputs(verdicts)[row].tolist() == values
        assert verdicts.class_index[row] == values.index(max(values))
        assert verdicts.details[row, 0] == any_clamped


def test_the_dense_layer_of_ptolemys_slides():
    weights = np.array([[2, 2, 3], [3, 2, 4], [4, 1, 2], [-1, 1, 1], [-10, 21, 5]])
    layer = IntegerLayer(Window.dense(5), weights, np.zeros(3, int), False, np.zeros(3, int))
    model = model_of(constant_inputs([3, 4, 2, 10, 1]), [layer], 1)
    verdicts = model.judge(random_records(0, 1, 1))
    # The slides' 0.06, 0.46 and 0.44, with their weight of 0.09 rounded.
    assert model.parameters.outputs(verdicts).tolist() == [[6, 47, 44]]
    assert (verdicts.class_index[0], verdicts.score[0]) == (1, 3)


def test_no_records_give_no_verdicts():
    assert random_net(0).judge(random_records(0, 0)).details.shape == (0, 3)


@pytest.mark.parametrize(
    ("side", "kernel", "stride", "padding"),
    [(28, 3, 1, (1, 1)), (28, 3, 2, (0, 1)), (7, 2, 3, (0, 1))],
)
def test_same_padding_puts_the_odd_row_last(side, kernel, stride, padding):
    window = Window.same((side, side, 1), (kernel, kernel), (stride, stride))
    assert (window.padding, window.places[0]) == ((padding, padding), -(-side // stride))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda n: {"weights": np.full_like(n.weights, -128)}, "weights must lie between -127"),
        (lambda n: {"weights": n.weights[1:]}, "cannot have weights of shape"),
        (lambda n: {"weights": n.weights * np.nan}, "not finite"),
        (lambda n: {"bias": n.bias * 0 + 2**35}, "biases must lie between"),
        (lambda n: {"shift": n.shift * 0 + 32}, "shifts must lie between 0 and 31"),
        (lambda n: {"window": Window((2, 2, 11), (3, 3))}, "3x3 is larger than its input of 2x2"),
        (
            lambda n: {
                "window": Window((2, 1, MAX_FAN_IN), (2, 1)),
                "weights": np.zeros((2 * MAX_FAN_IN, n.channels), int),
            },
            "at most 16,384 inputs",
        ),
    ],
)
def test_a_layer_outside_the_formats_is_refused(change, cause):
    layer = random_net(0).parameters.integer.layers[0]
    with pytest.raises(ModelError, match=cause):
        replace(layer, **change(layer))


def test_layers_that_do_not_join_are_refused():
    net = random_net(0).parameters.integer
    with pytest.raises(ModelError, match="layer 2 takes 11 inputs, and is given 9"):
        replace(net, layers=net.layers[:1] * 2)
