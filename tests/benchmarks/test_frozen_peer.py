"""The conifer forest that the lattice core is compared with."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks import frozen_peer, peer_forest
from yett_models.dataset import Dataset
from yett_models.errors import ModelError, ToolError
from yett_models.schema import Feature, Schema

SCHEMA = Schema((*map(Feature, "abcdefgh"), Feature("port", categories=("x", "y", "z"))))


def rows(count, seed, noise=0.0):
    """Attacks are a corner of three features, one of them negative and one a category."""
    random = np.random.default_rng(seed)
    values = random.choice([-4096.0, -16, 0, 16, 4096], (count, len(SCHEMA)))
    values[:, -1] = random.integers(2, 5, count)
    attack = ((values[:, 0] < 0) & (values[:, 3] > 16)) | (values[:, -1] == 4)
    attack ^= random.random(count) < noise
    return Dataset(SCHEMA, values, attack.astype(np.int32), ("normal", "attack"), ("normal",))


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    for name, value in {"WIDTHS": (8, 16), "DEPTHS": (2, 3), "MAX_LEAVES": 32}.items():
        monkeypatch.setattr(peer_forest, name, value)


def test_the_smallest_forest_fits_its_width_and_judges_new_rows():
    forest, test = peer_forest.smallest_forests(rows(3000, 0), 0.99)[-1], rows(1000, 1)
    # Three comparisons say it all.
    assert (forest.depth, len(forest.values), forest.compared_bits) == (3, 1, 3 * 8)
    scores = forest.scores(peer_forest.inputs(test, 8))
    assert np.array_equal(scores > 0, test.attack)
    assert 100 < np.abs(scores).max() <= 127


@pytest.mark.parametrize("train", [rows(3000, 0, noise=0.05), rows(300, 0)], ids=["noisy", "few"])
def test_an_accuracy_that_the_rows_cannot_show_is_refused(train):
    with pytest.raises(ModelError, match="no forest reaches"):
        peer_forest.smallest_forests(train, 0.99)


def test_absent_tools_are_named_before_any_work(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ToolError, match="make peers"):
        frozen_peer.figures(None, None)


@pytest.mark.full
def test_the_verilog_gives_the_forests_scores_in_every_cycle():
    # With the bias, an even number of trees leaves one adder a spare input.
    forest = peer_forest.smallest_forests(rows(3000, 0), 0.99)[0]
    forest = replace(forest, values=forest.values[:2])
    records, verilog = peer_forest.inputs(rows(1000, 1), 8), frozen_peer.convert(forest)
    assert "'bZ" not in verilog
    simulated = frozen_peer.simulate(verilog, records, 8)
    assert np.array_equal(simulated.scores, forest.scores(records))
    # A tree takes three cycles more than its depth, and three terms take two to add.
    assert (simulated.records_per_cycle, simulated.latency_cycles) == (1, 2 + 3 + 2)
