from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.judging import assert_judged_by
from tests.support.random_models import random_records
from tests.support.random_nets import constant_inputs, model_of, random_net
from tests.support.random_paths import (
    random_traced_net,
    randomly_traced,
    reference_path,
    with_rules,
)
from tests.support.slides import convolution_example, dense_example, one_layer
from yett_models.errors import ModelError
from yett_models.model_file import load_model, save_model
from yett_models.neural.instructions import Opcode, disassemble
from yett_models.neural.integer import IntegerLayer
from yett_models.neural.layers import Pool
from yett_models.neural.paths.simulator import simulate
from yett_models.neural.paths.tracing import WHOLE, Rule
from yett_models.neural.reference import infer
from yett_models.neural.window import Window

SEEDS = st.integers(0, 2**32)
ANY = random_records(0, 1, 1)
HALF = Rule(0, False, WHOLE // 2)


def important(model):
    """The inputs of its first layer, on which the reference and the simulator must agree."""
    net = model.parameters
    mask = reference_path(net.integer, ANY)[0][0]
    np.testing.assert_array_equal(simulate(net.integer, net.attacks, ANY[0]).path[0], mask)
    return np.flatnonzero(mask).tolist()


@pytest.mark.parametrize("theta", [0.5, 0.6])
def test_the_slides_dense_example(theta):
    model = dense_example(theta)
    outputs = model.parameters.outputs(model.judge(ANY))[0] / 600
    assert outputs == pytest.approx([0.06, 0.46, 0.44], abs=0.01)
    assert important(model) == [3, 4]


def test_the_slides_convolution_example():
    model = convolution_example()
    assert model.parameters.outputs(model.judge(ANY))[0, 0] == 547
    inputs = infer(model.parameters.integer, ANY)[0][0][0]
    assert sorted(inputs[important(model)]) == [14, 15, 20]


@pytest.mark.parametrize(
    ("products", "bias", "rule", "taken"),
    [
        pytest.param([1, 4, 3], 0, HALF, [1], id="reaching is enough"),
        pytest.param([2, 4, 3], 1000, HALF, [1, 2], id="the bias is left out"),
        pytest.param([-5, 1, -4, -3], 0, HALF, [0, 2], id="a negative output negates"),
        pytest.param([-9, 2, 3], 100, HALF, [2], id="a sum below zero keeps the largest"),
        pytest.param([-9, -2, -3], 100, HALF, [1], id="even if that is negative"),
        pytest.param([2, 3, 1], -100, HALF, [2], id="negated, the sum is below zero"),
        pytest.param([2, 2, 2, 2], 0, HALF, [0, 1], id="the first among equals"),
        pytest.param([5, -3, 4, 1], 0, Rule(0, False, WHOLE), [0, 2], id="all of the sum"),
        pytest.param([3, 4, -9, 5], 0, Rule(0, True, 3), [1, 3], id="above phi"),
    ],
)
def test_the_rules(products, bias, rule, taken):
    weights = np.column_stack([products, np.zeros(len(products), int)])
    model = one_layer([1] * len(products), weights, rule, bias=np.array([bias, -2000]))
    assert important(model) == taken


def test_a_pool_keeps_its_ties():
    def layer(weights):
        zero = np.zeros(len(weights[0]), int)
        return IntegerLayer(Window.dense(len(weights)), np.array(weights), zero, False, zero)

    layers = [layer(np.eye(4, dtype=int)), Pool(Window((2, 2, 1), (2, 2))), layer([[1, -1]])]
    model = model_of(constant_inputs([7, 3, 7, 6]), layers, 1)
    assert important(with_rules(model, [HALF, HALF._replace(layer=2)])) == [0, 2]


def test_features_are_the_lead_the_size_and_the_shares_in_the_two_likeliest_classes():
    model = dense_example(1.0)
    assert important(model) == [0, 1, 2, 3, 4]
    paths = np.zeros_like(model.parameters.integer.tracing.class_paths)
    paths[:, :, 0] = [[0b11111, 0b11111], [0b01111, 0b00010], [0b00111, 0b11100000]]
    net = model.parameters.with_tracing(
        replace(model.parameters.integer.tracing, class_paths=paths)
    )
    *outputs, lead, size, a, b, c, d = net.reported(net.judge(ANY))[0].tolist()
    assert (lead, size) == ((outputs[1] - outputs[2]) // 2, 5)
    assert [a, b, c, d] == [int(Fraction(n, 5) * 1024) for n in (4, 1, 3, 0)]


@settings(max_examples=120)
@given(seed=SEEDS)
def test_the_compiled_program_gives_the_references_path_and_verdict(seed):
    model, records = random_traced_net(seed), random_records(seed, 1)
    run = simulate(model.parameters.integer, model.parameters.attacks, records[0])
    assert_judged_by(run.verdict, model, records)
    for own, expected in zip(
        run.path, reference_path(model.parameters.integer, records), strict=True
    ):
        np.testing.assert_array_equal(own, expected[0])


def test_the_simulator_runs_a_plain_net_too():
    model, records = random_net(0), random_records(0, 1)
    run = simulate(model.parameters.integer, model.parameters.attacks, records[0])
    assert_judged_by(run.verdict, model, records)


def names(model, *wanted):
    lines = disassemble(model.parameters.integer.program)
    return [name for line in lines if (name := line.split()[0]) in wanted]


def test_layer_pipelining_starts_the_next_layer_first():
    def order(ahead):
        rules = [Rule(0, True, 9), Rule(1, True, 9)]
        model = with_rules(random_net(0), rules, True, layer_pipelining=ahead)
        return " ".join(names(model, "infsp", "genmasks", "rank"))

    assert order(False) == "infsp genmasks infsp genmasks rank"
    assert order(True) == "infsp infsp genmasks rank genmasks"


def test_neuron_pipelining_sorts_the_next_neuron_first():
    def order(ahead):
        model = with_rules(random_net(0), [HALF._replace(layer=1)], neuron_pipelining=ahead)
        return names(model, "sort", "acum")[:3]

    assert (order(False), order(True)) == (["sort", "acum"], ["sort", "sort", "acum"])


@pytest.mark.parametrize(("recompute", "used"), [(True, {"csps"}), (False, {"infsp", "findrf"})])
def test_partial_sums_are_recomputed_or_stored(recompute, used):
    model = with_rules(random_net(0), [HALF._replace(layer=1)], recompute=recompute)
    assert set(names(model, "csps", "infsp", "findrf")) == used


def test_the_compiler_uses_every_instruction_of_the_slides():
    every = [opcode.name.lower() for opcode in Opcode if opcode <= Opcode.CLS]
    assert {name for n in range(12) for name in names(random_traced_net(n), *every)} == set(every)


@given(seed=SEEDS)
@settings(max_examples=10)
def test_a_traced_net_survives_its_file(seed, tmp_path_factory):
    model, path = random_traced_net(seed), tmp_path_factory.mktemp("paths") / "n.yett"
    save_model(model, path)
    records, loaded = random_records(0, 5), load_model(path)
    assert_judged_by(loaded.judge(records), model, records)
    assert loaded.fingerprint == model.fingerprint


def test_class_paths_from_another_net_are_refused():
    tracing = randomly_traced(random_net(0), 0).parameters.integer.tracing
    with pytest.raises(ModelError, match="class paths are from another net"):
        random_net(1).parameters.with_tracing(tracing)


def test_a_traced_net_takes_no_other_program():
    with pytest.raises(ModelError, match="program that its detector compiles to"):
        randomly_traced(random_net(0), 0).parameters.with_program("argmax r0")
