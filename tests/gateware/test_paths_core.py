from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.core_bench import CoreBench, Judge, Load, in_turn
from tests.support.judging import assert_judged_by, assert_judged_in_turn
from tests.support.random_models import random_records
from tests.support.random_nets import random_net, random_shaped_net
from tests.support.random_paths import (
    random_traced_net,
    randomly_traced,
    with_own_path,
    with_rules,
)
from tests.support.slides import convolution_example, dense_example, one_layer
from yett_gateware.image import pack_image
from yett_gateware.neural.capacity import NeuralCapacity
from yett_gateware.neural.layout import Layout
from yett_models.neural.instructions import assemble
from yett_models.neural.paths.simulator import simulate
from yett_models.neural.paths.tracing import WHOLE, Rule
from yett_models.verdicts import FAULT_SCORE, Fault

SIZES = {"weights": 60_000, "activations": 8192, "inputs": 150, "classes": 40, "features": 41}
SIZES |= {"path_words": 401, "partial_sums": 1 << 17}
ODD = NeuralCapacity(rows=8, columns=3, scalers=2, sorter=3, **SIZES)
CORES = [
    pytest.param(ODD, id="odd"),
    *(
        pytest.param(NeuralCapacity(*array, **SIZES, **rest), id=name, marks=pytest.mark.full)
        for name, array, rest in [
            ("narrow", (2, 2), {"scalers": 1, "slots": 4, "sorter": 1}),
            ("usual", (16, 8), {}),
            ("wide", (64, 1), {"sorter": 16}),
        ]
    ),
]
SEEDS = st.integers(0, 2**32)


@cache
def bench(capacity):
    return CoreBench(capacity.build(beat_bits=64))


def judged(model, records, capacity=ODD):
    assert capacity.misfit(model) is None
    outcome = bench(capacity).run(Load(0, capacity.image(model)), Judge(0, records))
    assert_judged_by(outcome.verdicts, model, records)
    return outcome


def with_own(model, record):
    return replace(model, parameters=with_own_path(model.parameters, record))


def unchecked(model, program):
    net = replace(model.parameters.integer, program=program)
    return pack_image(Layout(ODD).segments(net, model.parameters.attacks)), net


@pytest.mark.parametrize("capacity", CORES)
@settings(max_examples=20)
@given(seeds=st.tuples(*[SEEDS] * 3), stalls=st.tuples(*[st.sampled_from([0.0, 0.97])] * 2))
def test_any_detector_equals_the_reference_through_swaps_and_stalls(capacity, seeds, stalls):
    turns = [(random_traced_net(seed), random_records(seed, 3)) for seed in seeds]
    turns[2:2] = [(random_shaped_net(seeds[0]), random_records(0, 9))]
    assume(not any(capacity.misfit(model) for model, _ in turns))
    steps = in_turn(capacity, turns)
    outcome = bench(capacity).run(*steps, sink_stall=stalls[0], source_stall=stalls[1])
    assert_judged_in_turn(outcome.verdicts, turns)
    assert outcome.refused == 0


@settings(max_examples=30)
@given(seed=SEEDS)
def test_every_bit_of_a_path_equals_the_reference(seed):
    model, records = random_traced_net(seed), random_records(seed, 1)
    assume(not ODD.misfit(model))
    judged(with_own(model, records[0]), records)


@pytest.mark.parametrize("model", [dense_example(0.5), convolution_example()])
def test_the_slides_examples(model):
    records = random_records(0, 1, 1)
    judged(with_own(model, records[0]), records)


@pytest.mark.parametrize("recompute", [False, True])
@pytest.mark.parametrize("sign", [1, -1])
def test_many_equal_and_greatest_products_take_many_passes(sign, recompute):
    weights = np.full((150, 2), 127 * sign)
    model = one_layer([-32768] * 150, weights, Rule(0, False, WHOLE - 100), recompute=recompute)
    records = random_records(0, 1, 1)
    verdicts = judged(with_own(model, records[0]), records).verdicts
    assert model.parameters.reported(verdicts)[0, 3] == 136


@pytest.mark.parametrize(
    ("name", "forward"),
    [("layer_pipelining", True), ("neuron_pipelining", False), ("recompute", False)],
)
def test_each_optimisation_saves_cycles(name, forward):
    def cycles(on):
        rules = [Rule(n, forward, 1000) for n in range(3)]
        model = with_rules(random_net(0, [40, 20, 4], (1, 1, 100)), rules, forward, **{name: on})
        return np.diff(judged(model, random_records(0, 2)).left)[0]

    assert cycles(True) < 0.98 * cycles(False)


TRACED = with_rules(random_net(0), [Rule(0, True, 9000), Rule(1, False, 700)])
INFER = "mov r1, 11\ninf r0, r0, r1\nmov r2, 1\nmov r3, 20\ninf r1, r2, r3\nmov r4, 4\ndec r5\n"


@pytest.mark.parametrize(
    ("fault", "text"),
    [
        (Fault.NO_SUCH_LAYER, "genmasks r4, r0"),
        (Fault.NO_SUCH_LAYER, "findneuron r4, r0, r0"),
        (Fault.NO_SUCH_LAYER, "acum r0, r4, r0"),
        (Fault.BAD_ADDRESS, "csps r0, r0, r0"),
        (Fault.BAD_ADDRESS, "csps r1, r0, r0"),
        (Fault.BAD_ADDRESS, "csps r2, r0, r4"),
        (Fault.BAD_ADDRESS, "infsp r0, r0, r1, r0"),
        (Fault.BAD_ADDRESS, "sort r0, r0, r0"),
        (Fault.BAD_ADDRESS, "sort r0, r5, r0"),
        (Fault.BAD_ADDRESS, "sort r0, r1, r4"),
        (Fault.BAD_ADDRESS, "acum r0, r0, r5"),
        (Fault.BAD_ADDRESS, "genmasks r0, r4"),
        (Fault.BAD_ADDRESS, "rank r5"),
        (Fault.BAD_ADDRESS, "rank r3\ncls r0, r0, r1"),
        (Fault.NO_VERDICT, "cls r0, r0, r4"),
        (Fault.NO_VERDICT, "rank r3\ninfsp r0, r0, r1, r5"),
        (Fault.TOO_LONG, "x: csps r2, r0, r5\nsort r0, r1, r0\nacum r0, r2, r4\njne r0, r1, x"),
    ],
)
def test_a_bad_program_gives_its_code_and_leaves_no_marks(fault, text, monkeypatch):
    monkeypatch.setattr("yett_models.neural.program.MAX_EXECUTED", 100)
    (image, net), records = unchecked(TRACED, assemble(INFER + text)), random_records(0, 3)
    assert simulate(net, TRACED.parameters.attacks, records[0]).trace.fault == fault
    steps = Load(0, image), Load(1, ODD.image(TRACED)), Judge(0, records), Judge(1, records)
    verdicts = bench(ODD).run(*steps).verdicts
    assert (set(verdicts.score[:3]), set(verdicts.class_index[:3])) == ({FAULT_SCORE}, {fault})
    assert_judged_by(verdicts.take(slice(3, None)), TRACED, records)


@settings(max_examples=100)
@given(seed=st.integers(0, 5), place=SEEDS, bit=st.integers(0, 23))
def test_a_damaged_program_ends_and_the_next_model_runs(seed, place, bit):
    model = randomly_traced(random_net(0, [3, 2], (1, 1, 3), 4), seed)
    program, records = model.parameters.integer.program.copy(), random_records(0, 2, 4)
    program[place % len(program)] ^= 1 << bit
    steps = Load(0, unchecked(model, program)[0]), Load(1, ODD.image(model))
    verdicts = bench(ODD).run(*steps, Judge(0, records[:1]), Judge(1, records)).verdicts
    assert_judged_by(verdicts.take(slice(1, None)), model, records)


def test_a_reset_at_any_moment_leaves_nothing_behind():
    records = random_records(0, 3)
    steps = Load(0, ODD.image(TRACED)), Judge(0, records)
    for cycles in range(500, 2500, 23):
        outcome = bench(ODD).run(*steps, false_start=cycles, seed=cycles)
        assert_judged_by(outcome.verdicts, TRACED, records)


def test_latency_is_as_stated():
    model = random_net(0, [1], (1, 1, 1), 1)
    model = replace(model, parameters=model.parameters.with_program("argmax r0"))
    outcome = judged(model, random_records(0, 1, 1))
    assert outcome.left[0] - outcome.entered[0] == bench(ODD).latency


@settings(max_examples=20)
@given(seed=SEEDS)
def test_the_least_core_for_a_detector_holds_it(seed):
    model = random_traced_net(seed)
    assert NeuralCapacity.holding(model).misfit(model) is None


@pytest.mark.parametrize(
    ("smaller", "cause"),
    [
        ({"path_words": 0}, "extracts no paths; build one with --path-words 8 or more"),
        ({"path_words": 7}, "8 words of class paths and this device holds 7"),
        ({"classes": 14}, "15 outputs and features of a path"),
        ({"partial_sums": 128}, "832 partial sums"),
    ],
)
def test_a_detector_over_capacity_is_refused_with_the_limit(smaller, cause):
    model = with_rules(random_net(0), TRACED.parameters.integer.tracing.rules, recompute=False)
    assert cause in replace(ODD, **smaller).misfit(model)
