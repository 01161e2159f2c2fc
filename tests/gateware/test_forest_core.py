from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.judging import assert_judged_by, assert_judged_in_turn
from tests.support.random_models import random_forest, random_records
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.forest.layout import Layout
from yett_gateware.forest.placement import divide
from yett_gateware.image import pack_image
from yett_models.codes import MISSING
from yett_models.forest.floating import FloatForest
from yett_models.forest.integer import IntegerForest
from yett_models.forest.parameters import Forest, ForestParameters
from yett_models.forest.shape import LEAF

USUAL = ForestCapacity()
ODD = ForestCapacity(nodes=1050, classes=5, forests=3, features=11, units=3, slots=4)
SMALLEST = ForestCapacity(nodes=40, classes=1, forests=1, features=1, units=1, slots=2)
CORES, NAMES = [USUAL, ODD, SMALLEST], ["usual", "odd", "smallest"]


@cache
def bench(capacity):
    return CoreBench(capacity.build(beat_bits=32 if capacity is ODD else 64))


@st.composite
def models_for(draw, capacity):
    def up_to(most):
        return draw(st.integers(1, most) | st.just(most))

    forests, room = up_to(capacity.forests), min(capacity.nodes, 1000) // 4
    trees = up_to(min(room // forests, 40))
    model = random_forest(
        draw(st.integers(0, 2**32)),
        trees,
        room // forests // trees,
        up_to(capacity.classes),
        up_to(capacity.features),
        forests,
        lean=draw(st.sampled_from([0.0, 0.5])),
        votes=draw(st.booleans()),
    )
    assume(not capacity.misfit(model))
    return model


def judged(capacity, model, records):
    assert capacity.misfit(model) is None
    outcome = bench(capacity).run(Load(0, capacity.image(model)), Judge(0, records))
    assert_judged_by(outcome.verdicts, model, records)
    return outcome


def written(column, threshold, missing_right, scores, base=0, known=True):
    """A model of one feature, from its nodes."""
    classes = len(scores[0])
    integer = IntegerForest(
        np.array(column, np.int16),
        np.array(threshold, np.uint16),
        np.array(missing_right, bool),
        np.array(scores, np.int16),
        np.full(classes, base, np.int32),
        np.full(classes, known, bool),
    )
    floating = FloatForest(integer.threshold, integer.scores, integer.base)
    model = random_forest(0, classes=classes, features=1)
    bank = (Forest(integer, floating, 1.0),)
    return replace(model, parameters=ForestParameters(bank, model.parameters.attacks))


@pytest.mark.parametrize("capacity", CORES, ids=NAMES)
@settings(max_examples=20)
@given(data=st.data(), stalls=st.tuples(*[st.sampled_from([0.0, 0.3, 0.97])] * 2))
def test_it_equals_the_reference_through_swaps_and_stalls(capacity, data, stalls):
    steps, turns = [], []
    for turn in range(3):
        model = data.draw(models_for(capacity))
        steps.append(Load(turn % 2, capacity.image(model)))
        for forest in reversed(range(model.parameters.choices)):
            records = random_records(turn + forest, 25, len(model.schema))
            steps.append(Judge(turn % 2, records, forest))
            turns.append((model.choose(forest), records))
    outcome = bench(capacity).run(*steps, sink_stall=stalls[0], source_stall=stalls[1])
    assert_judged_in_turn(outcome.verdicts, turns)
    assert outcome.refused == 0


def test_each_record_names_its_own_bank_and_forest():
    models = [random_forest(seed, classes=3 + seed, features=11, forests=3) for seed in (0, 1)]
    records, (bank, forest) = random_records(0, 300, 11), random_records(1, 300, 2).T % [[2], [4]]
    loads = [Load(n, ODD.image(model)) for n, model in enumerate(models)]
    outcome = bench(ODD).run(*loads, Judge(bank, records, forest))
    np.testing.assert_array_equal(outcome.bank, bank)
    for n, number in np.ndindex(2, 4):
        rows = (bank == n) & (forest == number)
        # The fourth is one that the models lack.
        assert_judged_by(outcome.verdicts.take(rows), models[n].choose(number % 3), records[rows])


@pytest.mark.parametrize(("missing_right", "missing_class"), [(False, 0), (True, 1)])
def test_a_code_goes_right_above_the_threshold_or_as_missing_ones_do(missing_right, missing_class):
    model = written([0, LEAF, LEAF], [500, 0, 0], [missing_right, 0, 0], [[7, -2], [0, 5]])
    records = np.array([[MISSING], [1], [500], [501], [0xFFFF]], np.uint16)
    verdicts = judged(ODD, model, records).verdicts
    assert verdicts.class_index.tolist() == [missing_class, 0, 0, 1, 1]
    assert verdicts.score[1:].tolist() == [9, 9, 5, 5]
    assert verdicts.details.view(np.int32)[1, :2].tolist() == [7, -2]


@pytest.mark.parametrize(
    ("known", "winner", "lead"),
    [([1, 1, 1, 1], 1, 0), ([1, 0, 1, 0], 2, 4), ([0, 0, 0, 1], 3, -19)],
    ids=[
        "a tie goes to the first",
        "an unknown class is no rival",
        "a lone class leads by its sum",
    ],
)
def test_only_known_classes_compete(known, winner, lead):
    model = written([LEAF], [0], [0], [[1, 5, 5, -9]], base=-10, known=known)
    verdicts = judged(ODD, model, random_records(0, 3, 1)).verdicts
    assert (set(verdicts.class_index), set(verdicts.score)) == ({winner}, {lead})


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_larger_than_a_unit_is_divided(seed):
    model = random_forest(seed, 1, 440, 5, 11, lean=0.3, votes=True)
    shares = divide([model.parameters.forest.integer], ODD.units, ODD.places)
    assert all(share.pieces for share in shares)
    judged(ODD, model, random_records(seed, 1000, 11))


def test_the_advice_for_a_forest_that_is_too_large_makes_it_fit():
    assert USUAL.misfit(random_forest(0, 100, 110, votes=True)) == (
        "the model has 22,100 nodes and this device holds 20,480; "
        "train with --nodes 18205, or build a larger core"
    )
    for trees in (1, 10, 100):
        model = random_forest(0, trees, (18205 // trees - 1) // 2, 32, votes=True)
        judged(USUAL, model, random_records(0, 50))


def test_a_chain_too_long_to_divide_is_refused():
    chain = written([0] * 400 + [LEAF] * 401, [9] * 801, [0] * 801, [[1]] * 401)
    assert "once its trees are divided among 3 units" in ODD.misfit(chain)
    assert ForestCapacity.holding(chain).misfit(chain) is None


@settings(max_examples=25)
@given(model=models_for(USUAL), units=st.integers(1, 12))
def test_the_least_core_for_a_model_holds_it(model, units):
    capacity = ForestCapacity.holding(model, units=units)
    assert capacity.misfit(model) is None
    assert len(capacity.image(model))


@pytest.mark.parametrize("capacity", CORES, ids=NAMES)
def test_latency_is_as_stated(capacity):
    def latency(model):
        # A core clears its sums after a reset, and loading outlasts that.
        image = np.tile(capacity.image(model), 10)
        outcome = bench(capacity).run(Load(0, image), Judge(0, random_records(0, 1, 1)))
        return outcome.left[0] - outcome.entered[0]

    assert latency(written([LEAF], [0], [0], [[1]])) == bench(capacity).latency
    assert latency(written([0, LEAF, LEAF], [0] * 3, [0] * 3, [[1], [2]])) == (
        bench(capacity).latency + 7
    )


def test_a_busy_unit_visits_a_node_in_nearly_every_cycle():
    stumps = written([0, LEAF, LEAF] * 180, [600] * 540, [0] * 540, [[1], [2]] * 180)
    left = judged(USUAL, stumps, random_records(0, 200, 1)).left
    visits = 2 * 180 // USUAL.units
    assert visits <= (left[-1] - left[0]) / 199 <= 1.1 * visits


def test_a_write_past_the_core_is_refused():
    past_the_nodes = 2 << 29 | ODD.places << Layout(ODD).nodes.part_bits
    assert bench(ODD).run(Load(0, pack_image([(past_the_nodes, [0])]))).refused == 1


@pytest.mark.parametrize("capacity", CORES, ids=NAMES)
def test_a_reset_at_any_moment_leaves_no_score_behind(capacity):
    model = random_forest(0, 3, 4, min(capacity.classes, 3), capacity.features, votes=True)
    records = random_records(0, 20, capacity.features)
    steps = Load(0, capacity.image(model)), Judge(0, records)
    for cycles in range(1, 330, 3):
        assert_judged_by(bench(capacity).run(*steps, false_start=cycles).verdicts, model, records)
