import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.random_models import random_lattice, random_records
from yett_gateware.image import pack_image
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.lattice.layout import Block, InputField, address
from yett_gateware.lattice.segments import port_choices
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.wiring import reachable_ports
from yett_models.verdicts import Verdicts, pack_verdicts

FOLDED = LatticeCapacity(lattices=12, parallelism=3, features=131, steps=100)
UNROLLED = LatticeCapacity(lattices=16, parallelism=16, hypercube=False)
GATHERED = LatticeCapacity(lattices=3, parallelism=3, rank=3, features=200, reach=7)
LARGEST = LatticeCapacity(lattices=128, rank=6)
SMALLEST = LatticeCapacity(lattices=2, rank=2, features=1, steps=2, simplex=False)
TWO_LANES = LatticeCapacity(lattices=3, parallelism=3, steps=77, reach=2)
LONG_BEATS = LatticeCapacity(lattices=8, parallelism=2, features=70, steps=100)
CORES = [FOLDED, UNROLLED, GATHERED, LARGEST, SMALLEST, TWO_LANES, LONG_BEATS]
NAMES = ["folded", "unrolled", "gathered", "largest", "smallest", "two lanes", "long beats"]
LANES = {UNROLLED: 1, TWO_LANES: 2}
BEAT_BITS = {FOLDED: 64, GATHERED: 64, LONG_BEATS: 256}


@cache
def bench(capacity):
    if capacity in LANES:
        return CoreBench(capacity.build_wide(LANES[capacity]))
    return CoreBench(capacity.build(beat_bits=BEAT_BITS.get(capacity, 32)))


def models_for(capacity):
    return st.builds(
        random_lattice,
        seed=st.integers(0, 2**32),
        lattices=st.integers(1, min(capacity.lattices, 20)),
        rank=st.integers(2, capacity.rank),
        interpolation=st.sampled_from([i for i in INTERPOLATIONS if getattr(capacity, i)]),
        features=st.just(41) if capacity in LANES else st.integers(1, capacity.features),
        steps=st.integers(2, min(capacity.steps, 100)),
        any_wiring=st.just(not capacity.unrolled),
        reach=st.integers(1, capacity.reach),
    )


def assert_equal(outcome, *expected):
    np.testing.assert_array_equal(*map(pack_verdicts, (outcome.verdicts, Verdicts.join(expected))))
    assert outcome.refused == 0


@pytest.mark.parametrize("capacity", CORES, ids=NAMES)
@settings(max_examples=15)
@given(data=st.data(), stalls=st.tuples(*[st.sampled_from([0.0, 0.3, 0.97])] * 2))
def test_models_swap_under_a_stream_and_each_equals_its_reference(capacity, data, stalls):
    steps, expected = [], []
    for turn in range(3):
        model = data.draw(models_for(capacity))
        assert capacity.misfit(model) is None
        records = random_records(turn, 40, len(model.schema))
        steps += [Load(turn % 2, capacity.image(model)), Judge(turn % 2, records)]
        expected.append(model.judge(records))
    outcome = bench(capacity).run(*steps, sink_stall=stalls[0] / 2, source_stall=stalls[1])
    assert_equal(outcome, *expected)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_model_that_fills_the_largest_core_is_exact(interpolation):
    model = random_lattice(1, 128, 6, interpolation, features=1024, steps=1024, any_wiring=True)
    integer = model.parameters.integer
    integer = replace(integer, last=np.full_like(integer.last, 1023))
    model = replace(model, parameters=replace(model.parameters, integer=integer))
    records = random_records(2, 30, 1024)
    outcome = bench(LARGEST).run(Load(1, LARGEST.image(model)), Judge(1, records))
    assert_equal(outcome, model.judge(records))


@pytest.mark.parametrize("vertex", [-32768, 32767])
def test_the_extreme_sum_does_not_overflow_and_the_threshold_is_inclusive(vertex):
    model = random_lattice(1, 128, 2, steps=2)
    steps = []
    for bank in (0, 1):
        vertices = np.full((128, 4), vertex, np.int16)
        integer = replace(
            model.parameters.integer, vertices=vertices, threshold=128 * vertex + bank
        )
        image = LARGEST.image(replace(model, parameters=replace(model.parameters, integer=integer)))
        steps += [Load(bank, image), Judge(bank, random_records(0, 1))]
    outcome = bench(LARGEST).run(*steps)
    assert outcome.verdicts.score.tolist() == [128 * vertex] * 2
    assert outcome.verdicts.attack.tolist() == [True, False]


@pytest.mark.parametrize("capacity", [FOLDED, UNROLLED], ids=NAMES[:2])
def test_neighbouring_records_may_use_different_banks(capacity):
    models = [random_lattice(1, 12), random_lattice(2, 2, rank=3)]
    records = random_records(3, 500)
    banks = np.random.default_rng(4).integers(0, 2, len(records))
    loads = [Load(bank, capacity.image(model)) for bank, model in enumerate(models)]
    outcome = bench(capacity).run(*loads, Judge(banks, records))
    scores = np.where(banks, models[1].judge(records).score, models[0].judge(records).score)
    np.testing.assert_array_equal(outcome.verdicts.score, scores)
    np.testing.assert_array_equal(outcome.bank, banks)


@pytest.mark.parametrize("capacity", [FOLDED, UNROLLED], ids=NAMES[:2])
def test_a_write_waits_until_the_last_record_of_its_bank_has_left(capacity):
    old, new = random_lattice(1, 12), random_lattice(2, 12)
    records = random_records(3, 50)
    outcome = bench(capacity).run(
        *(Load(0, capacity.image(old)), Judge(0, records)),
        *(Load(0, capacity.image(new)), Judge(0, records)),
    )
    assert_equal(outcome, old.judge(records), new.judge(records))


@pytest.mark.parametrize("capacity", LANES, ids=["one lane", "two lanes"])
def test_each_lane_takes_a_record_every_cycle_while_the_other_bank_loads(capacity):
    model = random_lattice(1, capacity.lattices, steps=capacity.steps, reach=capacity.reach)
    image, records = capacity.image(model), random_records(2, 2000)
    outcome = bench(capacity).run(Load(0, image), Judge(0, records), Load(1, image))
    assert_equal(outcome, model.judge(records))
    assert (outcome.left - outcome.left[0] == np.arange(2000) // LANES[capacity]).all()
    assert (outcome.left - outcome.entered == bench(capacity).latency).all()
    assert bench(capacity).latency <= 40


@pytest.mark.parametrize("capacity", [FOLDED, UNROLLED, GATHERED], ids=NAMES[:3])
def test_a_record_right_behind_a_write_sees_it(capacity):
    """The first stage to read a model is its wiring, so that is written last."""
    old = random_lattice(1, 1, rank=2, reach=2)
    integer = old.parameters.integer
    (port,) = set(reachable_ports(0, 0, 2)) - {integer.column[0, 0]}
    moved = replace(integer, column=np.array([[port, integer.column[0, 1]]], np.int32))
    new = replace(old, parameters=replace(old.parameters, integer=moved))
    source = port_choices(moved)[0, 0] if capacity.unrolled else port
    rewiring = pack_image([(address(Block.INPUTS, offset=InputField.SOURCE), [source])])
    records = random_records(2, 400)
    record = records[old.judge(records).score != new.judge(records).score][:1]
    steps = Load(0, capacity.image(old)), Load(0, rewiring), Judge(0, record)
    assert_equal(bench(capacity).run(*steps), new.judge(record))


@pytest.mark.parametrize("capacity", [FOLDED, TWO_LANES], ids=["folded", "two lanes"])
def test_the_steepest_slopes_and_equal_fractions_are_exact(capacity):
    model = random_lattice(1, 3, reach=capacity.reach)
    random, integer = np.random.default_rng(2), model.parameters.integer
    steep = replace(
        integer,
        vertices=random.choice([-32768, 32767], integer.vertices.shape).astype(np.int16),
        table=random.choice([0, 256, 511], integer.table.shape).astype(np.uint16),
    )
    model = replace(model, parameters=replace(model.parameters, integer=steep))
    records = random_records(3, 500)
    outcome = bench(capacity).run(Load(0, capacity.image(model)), Judge(0, records))
    assert_equal(outcome, model.judge(records))


@pytest.mark.parametrize(
    ("lattices", "features", "cycles"), [(12, 41, 21), (40, 6, 40), (21, 41, 21), (1, 2, 1)]
)
def test_the_folded_core_takes_a_cycle_per_beat_or_per_fold(lattices, features, cycles):
    model = random_lattice(1, lattices, features=features, steps=2)
    outcome = bench(LARGEST).run(
        Load(0, LARGEST.image(model)), Judge(0, random_records(2, 50, features))
    )
    assert (np.diff(outcome.left) == cycles).all()
    assert outcome.left[0] - outcome.entered[0] == bench(LARGEST).latency + lattices - 1


def test_writes_past_the_core_are_refused_and_change_nothing():
    model, records = random_lattice(1, 12), random_records(2, 50)
    stray = pack_image(
        [
            (address(Block.VERTICES, unit=3), [1]),
            (address(Block.TABLE, axis=4), [1]),
            (address(Block.TABLE, offset=512), [1, 2]),
            (address(Block.VERTICES, offset=4 << 4), [1, 2, 3]),
            (address(Block.VERTICES), []),
            (address(max(Block) + 1), [1]),
        ]
    )
    outcome = bench(FOLDED).run(Load(0, FOLDED.image(model)), Load(0, stray), Judge(0, records))
    assert outcome.refused == 8
    np.testing.assert_array_equal(outcome.verdicts.score, model.judge(records).score)


@pytest.mark.parametrize(
    ("capacity", "model", "message"),
    [
        (FOLDED, random_lattice(1, 48), "48 lattices and this device holds 12; .* --lattices 12"),
        (FOLDED, random_lattice(1, 4, rank=5), "5 inputs per lattice .* --rank 4"),
        (FOLDED, random_lattice(1, 4, features=132), "132 features and this device holds 131"),
        (FOLDED, random_lattice(1, 12, steps=1024), "steps per calibrator .* --steps 100"),
        (UNROLLED, random_lattice(1, interpolation="hypercube"), "hypercube interpolation"),
        (UNROLLED, random_lattice(1, any_wiring=True), "wiring"),
        (TWO_LANES, random_lattice(1, 3, reach=4), "4 ports per input .* --reach 2"),
    ],
)
def test_a_model_that_does_not_fit_is_told_which_limit_it_exceeds(capacity, model, message):
    assert re.search(message, capacity.misfit(model))
