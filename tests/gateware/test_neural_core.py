from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.core_bench import CoreBench, Judge, Load, in_turn
from tests.support.judging import assert_judged_by, assert_judged_in_turn, changed
from tests.support.random_models import random_records
from tests.support.random_nets import (
    FAULTY_PROGRAMS,
    constant_inputs,
    model_of,
    random_net,
    random_shaped_net,
)
from yett_gateware.image import pack_image
from yett_gateware.neural.capacity import NeuralCapacity
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.schedule import Schedule
from yett_models.neural import integer as formats
from yett_models.neural.instructions import assemble
from yett_models.neural.integer import IntegerLayer
from yett_models.neural.reference import judge
from yett_models.neural.window import Window
from yett_models.verdicts import FAULT_SCORE, Fault, pack_verdicts

SMALL = {"weights": 60_000, "inputs": 150, "classes": 8, "features": 41}
ODD = NeuralCapacity(rows=8, columns=3, activations=20_000, scalers=2, **SMALL)
NARROW = NeuralCapacity(rows=2, columns=2, activations=700, scalers=1, slots=4, **SMALL)
WIDE = NeuralCapacity(rows=32, columns=1, scalers=32, slots=32, **SMALL)
CORES = [
    pytest.param(ODD, id="odd"),
    pytest.param(NARROW, id="narrow"),
    pytest.param(NeuralCapacity(), id="usual", marks=pytest.mark.full),
    pytest.param(WIDE, id="wide", marks=pytest.mark.full),
]
SEEDS = st.integers(0, 2**32)


@cache
def bench(capacity):
    return CoreBench(capacity.build(beat_bits=32 if capacity is NARROW else 64))


def judged(capacity, model, records):
    assert capacity.misfit(model) is None
    outcome = bench(capacity).run(Load(0, capacity.image(model)), Judge(0, records))
    assert_judged_by(outcome.verdicts, model, records)
    return outcome


def passing_on(inputs):
    """A net whose outputs are these inputs."""
    count = len(inputs)
    zero = np.zeros(count, int)
    layer = IntegerLayer(Window.dense(count), np.eye(count, dtype=int), zero, False, zero)
    return model_of(constant_inputs(inputs), [layer], 1)


def unchecked(model, program):
    """The image and the net of a program that no model would take."""
    net = replace(model.parameters.integer, program=program)
    return pack_image(Layout(ODD).segments(net, model.parameters.attacks)), net


@pytest.mark.parametrize("capacity", CORES)
@settings(max_examples=30)
@given(seeds=st.tuples(*[SEEDS] * 3), stalls=st.tuples(*[st.sampled_from([0.0, 0.3, 0.97])] * 2))
def test_any_layers_equal_the_reference_through_swaps_and_stalls(capacity, seeds, stalls):
    turns = [(random_shaped_net(seed), random_records(seed, 18)) for seed in seeds]
    assume(not any(capacity.misfit(model) for model, _ in turns))
    steps = in_turn(capacity, turns)
    outcome = bench(capacity).run(*steps, sink_stall=stalls[0], source_stall=stalls[1])
    assert_judged_in_turn(outcome.verdicts, turns)
    assert outcome.refused == 0


@pytest.mark.parametrize("capacity", CORES)
def test_each_record_names_its_own_bank(capacity):
    models = random_net(0, [3], (1, 1, 2), 2), random_net(1, [("conv", 4), "pool", 7], (3, 4, 2), 2)
    records, bank = random_records(0, 300, 2), np.random.default_rng(0).random(300) < 0.3
    loads = [Load(n, capacity.image(model)) for n, model in enumerate(models)]
    outcome = bench(capacity).run(*loads, Judge(bank.astype(int), records))
    np.testing.assert_array_equal(outcome.bank, bank)
    for n, model in enumerate(models):
        assert_judged_by(outcome.verdicts.take(bank == n), model, records[bank == n])


def test_only_the_records_with_a_clamped_activation_are_marked():
    model = random_net(0, [5, 5, 3])
    first, *rest = model.parameters.integer.layers
    louder = changed(model, layers=(replace(first, shift=first.shift - 2), *rest))
    marks = judged(ODD, louder, random_records(0, 300)).verdicts.details[:, 0]
    assert 0.05 < marks.mean() < 0.95


@pytest.mark.parametrize("sign", [1, -1])
def test_the_greatest_sum_does_not_overflow(sign):
    def layer(inputs, outputs, weight, bias, shift):
        weights = np.full((inputs, outputs), weight)
        rest = np.full(outputs, bias), False, np.full(outputs, shift)
        return IntegerLayer(Window.dense(inputs), weights, *rest)

    # A convolution spreads the least activations over as many inputs as a neuron may have.
    count, most = formats.MAX_FAN_IN, sign * formats.MAX_WEIGHT
    spread = replace(layer(1, count // 128, 1, 0, 0), window=Window((8, 16, 1)))
    gather = layer(count, 1, -most, sign * formats.MAX_BIAS, 22)
    model = model_of(constant_inputs([formats.LEAST_ACTIVATION] * 128), [spread, gather], 1)
    verdicts = judged(ODD, model, random_records(0, 2, 1)).verdicts
    assert set(verdicts.score) == {sign * (127 * 2**15 * 2**14 + 2**35 - 1) >> 22}


@pytest.mark.parametrize("inputs", [[5, 9, 9, 2], [-32768] * 3, [-32768, 32767], [-7]])
def test_the_first_of_the_greatest_outputs_wins(inputs):
    verdicts = judged(ODD, passing_on(inputs), random_records(0, 3, 1)).verdicts
    best, second, *_ = [*sorted(inputs, reverse=True), 0]
    assert (set(verdicts.class_index), set(verdicts.score)) == (
        {inputs.index(best)},
        {best - second},
    )


LOOP = """
        mov r1, 6
        inf r0, r0, r1
        mov r2, 1
        mov r3, 12
        mov r4, 3
again:  inf r1, r2, r3      ; the second layer, six times over
        inf r3, r2, r1
        dec r4
        jne r4, r0, again
        argmax r1
"""


def test_a_program_can_loop():
    model = random_net(3, [6, 6], (1, 1, 6))
    looping = replace(model, parameters=model.parameters.with_program(LOOP))
    records = random_records(0, 40)
    assert (judged(ODD, looping, records).verdicts.score != model.judge(records).score).any()


@pytest.mark.parametrize(("fault", "program"), FAULTY_PROGRAMS)
def test_a_bad_program_gives_its_code_for_each_record_and_the_next_model_runs(
    fault, program, monkeypatch
):
    # The deadline follows from this, and a shorter one spares a million cycles.
    monkeypatch.setattr("yett_models.neural.program.MAX_EXECUTED", 100)
    model, records = random_net(0), random_records(0, 3)
    image, net = unchecked(model, program)
    good = Load(1, ODD.image(model)), Judge(1, records)
    verdicts = bench(ODD).run(Load(0, image), *good, Judge(0, records), good[1]).verdicts
    faulty = verdicts.take(slice(3, 6))
    assert (set(faulty.score), set(faulty.class_index)) == ({FAULT_SCORE}, {fault})
    expected = pack_verdicts(judge(net, model.parameters.attacks, records))
    np.testing.assert_array_equal(pack_verdicts(faulty)[:, : model.verdict_words], expected)
    assert_judged_in_turn(verdicts.take(np.r_[:3, 6:9]), [(model, records)] * 2)


@settings(max_examples=150)
@given(place=st.integers(0, 5), word=st.integers(0, 2**24 - 1), bit=st.none() | st.integers(0, 23))
def test_a_damaged_program_stops_as_the_reference_says(place, word, bit):
    model, records = random_net(0), random_records(0, 2)
    program = model.parameters.integer.program.copy()
    program[place] = word if bit is None else program[place] ^ 1 << bit
    image, net = unchecked(model, program)
    expected = judge(net, model.parameters.attacks, records)
    assume(expected.class_index[0] != Fault.TOO_LONG)
    given = bench(ODD).run(Load(0, image), Judge(0, records)).verdicts
    # One that reads what it never wrote still ends, but with any verdict.
    codes = [np.where(v.score == FAULT_SCORE, v.class_index, 0).tolist() for v in (given, expected)]
    assert codes[0] == codes[1]


def test_a_layer_that_would_never_end_is_cut_off_at_the_deadline():
    model, records, layout = random_net(0), random_records(0, 9), Layout(ODD)
    endless = dict.fromkeys(layout.layers.fields, -1) | {"inputs": 1, "outputs": 1}
    image = np.concatenate([ODD.image(model), pack_image(layout.layers.segments(endless))])
    steps = Load(0, image), Judge(0, records), Load(1, ODD.image(model)), Judge(1, records)
    verdicts = bench(ODD).run(*steps).verdicts
    assert set(verdicts.class_index[:9]) == {Fault.TOO_LONG}
    assert_judged_by(verdicts.take(slice(9, None)), model, records)


@pytest.mark.parametrize("capacity", CORES)
def test_latency_is_as_stated(capacity):
    def latency(model):
        outcome = judged(capacity, model, random_records(0, 1, 1))
        return outcome.left[0] - outcome.entered[0]

    assert (
        latency(changed(passing_on([1]), program=assemble("argmax r0"))) == bench(capacity).latency
    )
    one, two = (latency(random_net(0, [1] * count, (1, 1, 1), 1)) for count in (1, 2))
    # A small array waits for the layer's three instructions.
    assert two - one == max(20 + 3 * np.log2(capacity.rows), 29)


@pytest.mark.parametrize("capacity", [CORES[0], CORES[2]])
def test_a_stream_keeps_the_array_busy_in_nearly_every_cycle(capacity):
    model = random_net(0, [96, 96, 96, 96, 2], (1, 1, 48))
    left = judged(capacity, model, random_records(0, 200)).left
    layers = model.parameters.integer.layers
    steps = sum(Schedule(layer, capacity.rows, capacity.columns).cycles for layer in layers)
    assert steps <= (left[-1] - left[0]) / 190 <= 1.1 * steps


@pytest.mark.parametrize("capacity", CORES[:2])
def test_a_reset_at_any_moment_leaves_nothing_behind(capacity):
    model, records = random_net(2, [3, 2], (1, 1, 3), 4), random_records(0, 12, 4)
    steps = Load(0, capacity.image(model)), Judge(0, records)
    for cycles in range(1, 260):
        outcome = bench(capacity).run(*steps, false_start=cycles, seed=cycles)
        assert_judged_by(outcome.verdicts, model, records)


def test_a_write_to_no_block_is_refused():
    assert bench(ODD).run(Load(0, pack_image([(7 << 29, [0])]))).refused == 1


@settings(max_examples=40)
@given(seed=SEEDS, rows=st.sampled_from([2, 4, 64]), slots=st.sampled_from([4, 32]))
def test_the_least_core_for_a_model_holds_it(seed, rows, slots):
    model = random_shaped_net(seed)
    capacity = NeuralCapacity.holding(model, rows=rows, slots=slots)
    assert capacity.misfit(model) is None
    assert len(capacity.image(model))


@pytest.mark.parametrize(
    ("smaller", "cause"),
    [
        ({"weights": 256}, "384 weights, with those that fill out its steps and tiles, and this"),
        ({"neurons": 23}, "24 neurons"),
        ({"activations": 32}, "33 activations"),
        ({"inputs": 15}, "16 inputs"),
        ({"layers": 1}, "2 layers"),
        ({"instructions": 5}, "6 instructions"),
        ({"classes": 3}, "4 outputs"),
        ({"features": 40}, "41 features"),
    ],
)
def test_a_net_over_capacity_is_refused_with_the_limit(smaller, cause):
    assert cause in NeuralCapacity(**smaller).misfit(random_net(0, [13, 4], (1, 1, 16)))


@pytest.mark.parametrize("sizes", [{"rows": 12}, {"columns": 17}, {"scalers": 3}, {"slots": 2}])
def test_an_array_that_cannot_be_built_is_refused(sizes):
    with pytest.raises(ValueError, match=next(iter(sizes))):
        NeuralCapacity(**sizes)
