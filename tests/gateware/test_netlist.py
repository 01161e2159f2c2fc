from operator import methodcaller

import pytest

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.judging import assert_judged_in_turn
from tests.support.random_models import random_forest, random_knn, random_lattice, random_records
from tests.support.random_nets import random_net
from tests.support.random_paths import randomly_traced
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.knn.capacity import KnnCapacity
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.neural.capacity import NeuralCapacity

pytestmark = pytest.mark.full


@pytest.mark.parametrize(
    ("capacity", "stream", "multipliers"),
    [
        (LatticeCapacity(16, 4, 2, steps=256), methodcaller("build", beat_bits=64), 2 * (4 + 15)),
        (
            LatticeCapacity(2, 4, 2, features=41, hypercube=False, reach=2),
            methodcaller("build_wide", lanes=2),
            2 * 2 * 4,
        ),
    ],
    ids=["folded", "unrolled"],
)
@pytest.mark.parametrize("block_registers", [False, True], ids=["as inferred", "block registers"])
def test_the_synthesised_core_equals_the_reference(capacity, stream, multipliers, block_registers):
    bench = CoreBench(stream(capacity), synthesise=True, block_registers=block_registers)
    # The calibrators take none, and each interpolation step takes one.
    assert bench.cells["MULT18X18D"] == multipliers
    if block_registers:
        # A folded core's tables span several blocks, so a multiplexer comes before their register.
        assert bench.cells.get("DP16KD", 0) == (multipliers if capacity.unrolled else 0)
    else:
        assert bench.cells["DP16KD"] >= capacity.parallelism * capacity.rank

    def model(turn):
        interpolation = "hypercube" if turn % 2 and capacity.hypercube else "simplex"
        shape = (capacity.lattices, capacity.rank, interpolation, capacity.features, capacity.steps)
        return random_lattice(turn, *shape, any_wiring=not capacity.unrolled, reach=capacity.reach)

    assert_swaps_exactly(bench, capacity, map(model, range(4)))


@pytest.mark.parametrize(
    ("capacity", "multipliers"),
    [
        (KnnCapacity(256, dimensions=16, neighbours=4, units=3, span=2, features=16), 3 * 2 + 1),
        (KnnCapacity(5, dimensions=4, neighbours=3, units=5, span=2, features=4), 5 * 2 + 2),
    ],
    ids=["tiled", "unrolled"],
)
@pytest.mark.parametrize("block_registers", [False, True], ids=["as inferred", "block registers"])
def test_the_synthesised_knn_core_equals_the_reference(capacity, multipliers, block_registers):
    bench = CoreBench(capacity.build(), synthesise=True, block_registers=block_registers)
    # One for each square, and one for each scaler.
    assert bench.cells["MULT18X18D"] == multipliers
    shape = capacity.references, capacity.dimensions, capacity.neighbours, 5, capacity.features
    assert_swaps_exactly(bench, capacity, (random_knn(turn, *shape) for turn in range(3)), 12)


@pytest.mark.parametrize("block_registers", [False, True], ids=["as inferred", "block registers"])
def test_the_synthesised_forest_core_equals_the_reference(block_registers):
    capacity = ForestCapacity(nodes=1024, classes=32, forests=2, features=80, units=2, slots=16)
    bench = CoreBench(capacity.build(beat_bits=64), True, block_registers)
    assert "MULT18X18D" not in bench.cells
    models = (random_forest(turn, 8, 20, 3 + 10 * turn, 80) for turn in range(3))
    assert_swaps_exactly(bench, capacity, models, 30)


@pytest.mark.parametrize("block_registers", [False, True], ids=["as inferred", "block registers"])
def test_the_synthesised_neural_core_equals_the_reference(block_registers):
    capacity = NeuralCapacity(
        4, 2, weights=8192, activations=4096, classes=4, features=16, scalers=1
    )
    bench = CoreBench(capacity.build(), True, block_registers)
    # One for each place of the array, and one for the scaler.
    assert bench.cells["MULT18X18D"] == 4 * 2 + 1
    models = (random_net(turn, [("conv", 3), "pool", 5, 4], (3, 3, 2), 16) for turn in range(3))
    assert_swaps_exactly(bench, capacity, models, 10)


@pytest.mark.parametrize("block_registers", [False, True], ids=["as inferred", "block registers"])
def test_the_synthesised_path_extraction_equals_the_reference(block_registers):
    sizes = {"weights": 8192, "activations": 8192, "classes": 20, "features": 16, "scalers": 1}
    capacity = NeuralCapacity(4, 2, **sizes, path_words=256, partial_sums=4096, sorter=2)
    bench = CoreBench(capacity.build(), True, block_registers)
    net = random_net(0, [("conv", 3), "pool", 5, 4], (3, 3, 2), 16)
    models = (randomly_traced(net, turn, forward=turn == 1) for turn in range(4))
    assert_swaps_exactly(bench, capacity, models, 3)


def assert_swaps_exactly(bench, capacity, models, count=60):
    steps, turns = [], []
    for turn, model in enumerate(models):
        records = random_records(turn, count, capacity.features)
        steps += [Load(turn % 2, capacity.image(model)), Judge(turn % 2, records)]
        turns.append((model, records))
    assert_judged_in_turn(bench.run(*steps, sink_stall=0.1, source_stall=0.3).verdicts, turns)
