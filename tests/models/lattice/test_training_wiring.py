import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.training_wiring import choose_wiring
from yett_models.lattice.wiring import PORTS, reachable_ports


def noise(features, rows=600):
    return np.random.default_rng(0).integers(1, 100, (rows, features)).astype(np.uint16)


@settings(max_examples=15)
@given(
    st.sampled_from([1, 3, 40, 41, 42, 200]),
    st.integers(1, 128),
    st.integers(2, 6),
    st.integers(1, 8),
)
def test_every_input_reads_a_port_that_it_can_reach(features, lattices, rank, reach):
    records = noise(features, 100)
    options = LatticeOptions(lattices=lattices, rank=rank, reach=reach)
    ports, columns = choose_wiring(records, records[:, 0] > 50, options)
    assert (len(ports), len(set(ports))) == (PORTS, min(features, PORTS))
    assert columns.shape == (lattices, rank)
    for (lattice, axis), column in np.ndenumerate(columns):
        assert column in ports[reachable_ports(lattice, axis)[:reach]]


@pytest.mark.parametrize("features", [3, 14, 40, PORTS])
def test_a_record_that_fits_the_ports_keeps_its_order_whatever_is_learnt(features):
    records = noise(features)
    ports, _ = choose_wiring(records, records[:, -1] > 50, LatticeOptions(lattices=16, reach=2))
    assert ports.tolist() == (list(range(features)) * PORTS)[:PORTS]


@pytest.mark.parametrize("features", [20, 128])
def test_one_small_lattice_reads_the_features_that_matter(features):
    records = noise(features)
    attack = (records[:, 7] > 30) & (records[:, -1] > 30)
    _, columns = choose_wiring(records, attack, LatticeOptions(lattices=1, rank=2))
    assert set(columns[0]) == {7, features - 1}


def test_any_wiring_has_no_ports_and_pairs_the_features_that_interact():
    records = noise(12, 3000)
    high = records > 65
    attack = (high[:, 0] & high[:, 1]) | (high[:, 5] & high[:, 9])
    options = LatticeOptions(lattices=8, rank=2, any_wiring=True)
    ports, columns = choose_wiring(records, attack, options)
    assert ports.size == 0
    assert {(0, 1), (5, 9)} <= {tuple(sorted(row)) for row in columns.tolist()}
