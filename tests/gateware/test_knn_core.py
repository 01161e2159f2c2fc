from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.judging import assert_judged_by, assert_judged_in_turn, changed
from tests.support.random_models import random_knn, random_records
from yett_gateware.image import pack_image
from yett_gateware.knn.capacity import KnnCapacity
from yett_models.codes import ZERO
from yett_models.knn.integer import Widths
from yett_models.knn.neighbours import Neighbours
from yett_models.scaling.integer import Scale, Scaling

FIXED = {"any_widths": False, "features": 4}
WIDEST = {"coordinate_bits": 16, "square_bits": 32, "sum_bits": 32, "shift": 31}
TILED = KnnCapacity(references=4096, units=4, span=8)
ODD = KnnCapacity(references=100, dimensions=11, neighbours=6, units=3, span=3, **WIDEST)
UNROLLED = KnnCapacity(
    11, dimensions=4, neighbours=5, classes=3, units=11, span=2, shift=3, **FIXED
)
ONE_STEP = KnnCapacity(7, dimensions=3, neighbours=7, units=7, span=3, features=4)
SERIAL = KnnCapacity(40, 2, neighbours=31, units=1, span=1, square_bits=11, sum_bits=13, **FIXED)
SMALLEST = KnnCapacity(1, 1, neighbours=1, classes=1, units=1, span=1, features=1, shift=0)
CORES = [TILED, ODD, UNROLLED, ONE_STEP, SERIAL, SMALLEST]
NAMES = ["tiled", "odd", "unrolled", "one step", "serial", "smallest"]


@cache
def bench(capacity):
    return CoreBench(capacity.build(beat_bits=32 if capacity is ODD else 64))


@st.composite
def models_for(draw, capacity):
    def up_to(most):
        return draw(st.integers(1, most) | st.just(most))

    references = up_to(min(capacity.references, 150))
    distances = capacity.square_bits, capacity.sum_bits
    return random_knn(
        draw(st.integers(0, 2**32)),
        references,
        up_to(capacity.dimensions),
        up_to(min(capacity.neighbours, references)),
        up_to(capacity.classes),
        up_to(capacity.features),
        (up_to(capacity.coordinate_bits), *map(up_to if capacity.any_widths else int, distances)),
        capacity.shift,
    )


def judged(capacity, model, records):
    outcome = bench(capacity).run(Load(0, capacity.image(model)), Judge(0, records))
    assert_judged_by(outcome.verdicts, model, records)
    return outcome


def on_a_line(places, classes, neighbours, **changes):
    """A model of one dimension, in which the code `ZERO + n` lies at `n`."""
    fields = 0, Scale.LOGARITHMIC, 0, 1, 1, 0, 0
    return changed(
        random_knn(0, len(places), 1, neighbours, features=1),
        scaling=Scaling(*(np.array([each], np.int32) for each in fields)),
        references=np.array(places, np.uint16)[:, np.newaxis],
        classes=np.array(classes, np.uint8),
        **{"shift": 0} | changes,
    )


def at(*places):
    return ZERO + np.array(places, np.uint16)[:, np.newaxis]


@pytest.mark.parametrize("capacity", CORES, ids=NAMES)
@settings(max_examples=15)
@given(data=st.data(), stalls=st.tuples(*[st.sampled_from([0.0, 0.3, 0.99])] * 2))
def test_models_swap_under_a_stream_and_each_equals_its_reference(capacity, data, stalls):
    steps, turns = [], []
    for turn in range(3):
        model = data.draw(models_for(capacity))
        assert capacity.misfit(model) is None
        records = random_records(turn, 25, len(model.schema))
        steps += [Load(turn % 2, capacity.image(model)), Judge(turn % 2, records)]
        turns.append((model, records))
    outcome = bench(capacity).run(*steps, sink_stall=stalls[0] / 2, source_stall=stalls[1])
    assert_judged_in_turn(outcome.verdicts, turns)
    assert outcome.refused == 0


@pytest.mark.parametrize("capacity", [TILED, ONE_STEP], ids=["tiled", "unrolled"])
def test_ties_go_to_the_lower_index_and_then_to_the_nearer_class(capacity):
    model = on_a_line([13, 7, 9, 12, 7, 13, 200], [0, 1, 3, 1, 3, 2, 2], neighbours=5)
    found = Neighbours.of(verdicts := judged(capacity, model, at(10)).verdicts)
    assert found.reference[0, :5].tolist() == [2, 3, 0, 1, 4]
    assert found.distance[0, :5].tolist() == [1, 4, 9, 9, 9]
    assert (verdicts.class_index[0], found.votes[0], verdicts.score[0]) == (3, 2, 1)


@pytest.mark.parametrize("capacity", [TILED, ONE_STEP], ids=["tiled", "unrolled"])
@pytest.mark.parametrize(("widths", "most"), [((8, 6, 16), 63), ((8, 16, 5), 31)])
def test_a_distance_saturates_and_an_empty_place_is_no_neighbour(capacity, widths, most):
    model = on_a_line([255, 128, 16, 8, 5], [0] * 5, 5, widths=Widths(*widths))
    found = Neighbours.of(judged(capacity, model, at(0)).verdicts)
    assert found.reference[0, :5].tolist() == [4, 0, 1, 2, 3]
    assert found.distance[0, :5].tolist() == [25, most, most, most, most]


@settings(max_examples=30)
@given(seed=st.integers(0, 2**32))
def test_any_scaling_of_any_code_equals_the_reference(seed):
    rng = np.random.default_rng(seed)
    fields = {
        "column": 0,
        "scale": seed % len(Scale),
        "category": ZERO,
        "gain": rng.integers(1 << rng.integers(1, 17)),
        "shift": rng.integers(rng.choice([20, 50, 128])),
        "bias": rng.integers(-(1 << 31), 1 << 31) >> rng.integers(24),
        "missing": rng.integers(1 << 16),
    }
    scaling = Scaling(**{name: np.array([value], np.int32) for name, value in fields.items()})
    model = random_knn(0, 1, 1, 1, features=1, widths=(16, 32, 32))
    # The distance from the origin is the square of the coordinate, so every bit of it shows.
    model = changed(model, scaling=scaling, references=np.zeros((1, 1), np.uint16), shift=0)
    edges = [0, 1, 0xFFFF, *(ZERO + n for n in (-1025, -1024, -1023, -1, 0, 1, 1023, 1024, 2048))]
    judged(ODD, model, np.array([*edges, *rng.integers(1 << 16, size=300)], np.uint16)[:, None])


def test_the_largest_model_keeps_every_unit_busy_and_takes_the_stated_time():
    model = random_knn(1, 4096, 64, 15, 128, features=1024)
    outcome = judged(TILED, model, random_records(2, 5, 1024))
    assert set(np.diff(outcome.left)) == {4096 // 4 * 64 // 8}
    assert outcome.left[0] - outcome.entered[0] == bench(TILED).latency


def test_the_search_of_one_query_hides_behind_the_distances_of_the_next():
    outcome = judged(TILED, random_knn(1, 400, 8, 15), random_records(2, 20))
    assert set(np.diff(outcome.left)) == {400 // 4}


@pytest.mark.parametrize("capacity", [UNROLLED, ONE_STEP], ids=NAMES[2:4])
def test_an_unrolled_core_takes_a_cycle_for_each_step(capacity):
    model = random_knn(1, capacity.references, capacity.dimensions, 5, 3, features=4)
    outcome = judged(capacity, changed(model, shift=1), random_records(2, 300, 4))
    assert set(np.diff(outcome.left)) == {capacity.steps}
    assert outcome.left[0] - outcome.entered[0] == bench(capacity).latency


@pytest.mark.parametrize("capacity", [TILED, ONE_STEP], ids=["tiled", "unrolled"])
def test_neighbouring_records_may_use_different_banks(capacity):
    models = [random_knn(1, 7, 3, 7, features=4), random_knn(2, 2, 1, 1, 9, 4, (5, 7, 7))]
    records = random_records(3, 300, 4)
    banks = np.random.default_rng(4).integers(0, 2, len(records))
    loads = [Load(bank, capacity.image(model)) for bank, model in enumerate(models)]
    outcome = bench(capacity).run(*loads, Judge(banks, records))
    np.testing.assert_array_equal(outcome.bank, banks)
    for bank, model in enumerate(models):
        assert_judged_by(outcome.verdicts.take(banks == bank), model, records[banks == bank])


@pytest.mark.parametrize(
    "address", [1 << 20, 1 << 29 | 1 << 20, 2 << 29 | 1 << 20, 3 << 29 | 100, 4 << 29]
)
def test_a_write_outside_the_core_is_refused_and_changes_nothing(address):
    model, records = random_knn(1, 100, 11, 6), random_records(1, 20)
    stray = Load(0, pack_image([(address, [0xFFFF] * 16)]))
    outcome = bench(ODD).run(Load(0, ODD.image(model)), stray, Judge(0, records))
    assert outcome.refused == 16
    assert_judged_by(outcome.verdicts, model, records)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"references": 39}, "40 references and this device holds 39; train with --references 39"),
        ({"dimensions": 5, "span": 5}, "6 dimensions and this device holds 5"),
        ({"neighbours": 2}, "train with --neighbours 2"),
        ({"classes": 3}, "4 classes"),
        ({"features": 40}, "41 features"),
        ({"coordinate_bits": 7}, "--bits 7,16,16"),
        ({"square_bits": 15}, "--bits 8,15,16"),
        ({"sum_bits": 15}, "--bits 8,16,15"),
        ({"shift": 1}, "--shift 1"),
        ({"sum_bits": 17}, "--any-widths"),
    ],
)
def test_a_model_that_does_not_fit_is_told_the_limit(change, cause):
    model = changed(random_knn(0), shift=2)
    least = KnnCapacity.holding(model)
    assert least.misfit(model) is None
    assert cause in replace(least, **change).misfit(model)
