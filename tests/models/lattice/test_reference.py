from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.random_models import random_lattice, random_records
from yett_models.errors import DataError, ModelError
from yett_models.lattice.integer import INTERPOLATIONS, IntegerLattice
from yett_models.lattice.reference import judge
from yett_models.lattice.wiring import MAX_REACH, PORTS, reachable_ports

MODELS = st.builds(
    random_lattice,
    seed=st.integers(0, 2**32),
    lattices=st.integers(1, 5),
    rank=st.integers(2, 6),
    interpolation=st.sampled_from(INTERPOLATIONS),
)


def ramps(vertices, interpolation):
    """One lattice whose fraction on axis `n` is the code in column `n`, less one."""
    rank = len(vertices).bit_length() - 1
    every = np.ones((1, rank), np.int32)
    return IntegerLattice(
        interpolation=interpolation,
        column=every * np.arange(rank),
        shift=0 * every,
        base=0 * every,
        last=512 * every,
        table=np.tile(np.r_[256, 0:512].astype(np.uint16), (1, rank, 1)),
        vertices=np.array([vertices], np.int16),
        threshold=0,
        ports=np.empty(0, np.int32),
    )


@pytest.mark.parametrize(
    ("interpolation", "expected"),
    [
        # At (3/4, 1/4): 0 + 3/4 * (200 - 0) + 1/4 * (1000 - 200).
        ("simplex", 350),
        # 1/16 * 100 + 9/16 * 200 + 3/16 * 1000 = 306.25.
        ("hypercube", 306),
    ],
)
def test_a_point_worked_by_hand(interpolation, expected):
    lattice = ramps([0, 100, 200, 1000], interpolation)
    assert judge(lattice, np.array([[385, 129]], np.uint16)).score.tolist() == [expected]


def test_codes_outside_the_window_are_clamped_and_missing_has_its_own_step():
    lattice = replace(ramps([0, 0, 512, 512], "simplex"), base=np.array([[100, 0]]))
    codes = np.array([[0, 1], [1, 1], [101, 1], [102, 1], [612, 1], [65535, 1]], np.uint16)
    assert judge(lattice, codes).score.tolist() == [256, 0, 0, 1, 511, 511]


@given(MODELS)
def test_scores_are_the_papers_weighted_sum_of_vertices_rounded_down(model):
    lattice, records = model.parameters.integer, random_records(1, 600)
    codes = records[:, lattice.column].astype(int)
    steps = np.where(codes == 0, 0, ((codes >> lattice.shift) - lattice.base).clip(1, lattice.last))
    x = lattice.table[*np.indices(lattice.column.shape), steps][:, :, np.newaxis] / 512
    high = np.array(list(np.ndindex(*[2] * lattice.rank)), bool)
    if lattice.interpolation == "hypercube":
        weights, roundings = np.where(high, x, 1 - x).prod(axis=-1), lattice.rank
    else:
        gap = np.where(high, x, 1).min(axis=-1) - np.where(high, 0, x).max(axis=-1)
        weights, roundings = gap.clip(0), 1
    shortfall = (weights * lattice.vertices).sum(axis=(1, 2)) - judge(lattice, records).score
    assert shortfall.min() > -1e-6
    assert shortfall.max() < roundings * lattice.lattices


@given(st.sampled_from(INTERPOLATIONS), st.integers(0, 3), st.integers(0, 2**32))
def test_rounding_never_breaks_monotonicity(interpolation, axis, seed):
    rng = np.random.default_rng(seed)
    vertices = np.sort(rng.integers(-300, 300, [2] * 4), axis=axis)
    records = np.tile(rng.integers(1, 513, 4), (512, 1)).astype(np.uint16)
    records[:, axis] = np.arange(1, 513)
    assert np.diff(judge(ramps(vertices.ravel(), interpolation), records).score).min() >= 0


def test_a_batch_large_enough_for_threads_scores_as_its_parts_do():
    model, records = random_lattice(1), random_records(2, 40_001)
    parts = [model.judge(part).score for part in np.array_split(records, 9)]
    np.testing.assert_array_equal(model.judge(records).score, np.concatenate(parts))


def test_records_too_narrow_are_refused():
    with pytest.raises(DataError, match="at least 2 codes"):
        judge(ramps([0, 1, 2, 3], "simplex"), np.zeros((3, 1), np.uint16))


@pytest.mark.parametrize(
    "change",
    [
        {"last": np.array([[513, 1]])},
        {"shift": np.array([[8, 0]])},
        {"column": np.array([[-1, 0]])},
        {"base": np.array([[0.5, 0]])},
        {"vertices": np.zeros((1, 8), np.int16)},
        {"threshold": 1 << 23},
        {"ports": np.arange(3)},
        {"interpolation": "cubic"},
    ],
    ids=lambda change: next(iter(change)),
)
def test_parameters_outside_their_formats_are_refused(change):
    with pytest.raises(ModelError):
        replace(ramps([0, 1, 2, 3], "simplex"), **change)


def test_the_unrolled_wiring_offers_every_port_often_and_no_lattice_the_same_one_twice():
    offers = [[p for axis in range(4) for p in reachable_ports(n, axis)] for n in range(16)]
    assert {len(set(ports)) for ports in offers} == {4 * MAX_REACH}
    assert np.bincount(np.ravel(offers), minlength=PORTS).min() >= 7


def test_the_papers_shape_reaches_every_port_with_two_per_input():
    offered = {p for n in range(16) for axis in range(4) for p in reachable_ports(n, axis, 2)}
    assert offered == set(range(PORTS))
