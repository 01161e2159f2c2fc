from operator import methodcaller

import numpy as np
import pytest

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.random_models import random_lattice, random_records
from yett_gateware.lattice.capacity import LatticeCapacity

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

    steps, expected = [], []
    for turn in range(4):
        interpolation = "hypercube" if turn % 2 and capacity.hypercube else "simplex"
        shape = (capacity.lattices, capacity.rank, interpolation, capacity.features, capacity.steps)
        model = random_lattice(turn, *shape, any_wiring=not capacity.unrolled, reach=capacity.reach)
        records = random_records(turn, 60, capacity.features)
        steps += [Load(turn % 2, capacity.image(model)), Judge(turn % 2, records)]
        expected.append(model.judge(records))
    outcome = bench.run(*steps, sink_stall=0.1, source_stall=0.3)
    np.testing.assert_array_equal(outcome.score, np.concatenate([v.score for v in expected]))
    np.testing.assert_array_equal(outcome.attack, np.concatenate([v.attack for v in expected]))
