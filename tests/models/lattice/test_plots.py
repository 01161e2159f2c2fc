import numpy as np
import pytest

from tests.support.random_models import random_lattice
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.plots import plot_model
from yett_models.lattice.quantise import quantise
from yett_models.lattice.structure import describe
from yett_models.model import Model
from yett_models.schema import Feature, Schema

SCHEMA = Schema((Feature("size", exponent=3), Feature("kind", categories=("tcp", "udp"))))
SIZE = Calibrator(0, np.array([0.0, 5000]), np.array([1.0, 0.5]), 0.75, companded=False)
KIND = Calibrator(1, np.empty(0), np.array([0.5, 0.0, 1.0]), 0.25)


def model_of(*vertices):
    floating = FloatLattice("hypercube", ((SIZE, KIND),) * len(vertices), np.array(vertices), 0.0)
    return Model(SCHEMA, quantise(floating, SCHEMA))


def test_trend_and_swing_follow_from_the_weights():
    # The lattice rises by 2 or 6 along a calibrator that falls by a half.
    features = describe(model_of([0.0, 1, 2, 7]))["features"]
    assert features["size"] == {"inputs": 1, "swing": 3.0, "trend": "decreasing"}
    assert features["kind"] == {"inputs": 1, "swing": 5.0, "trend": None}


def test_feature_is_not_monotonic_if_two_lattices_disagree():
    structure = describe(model_of([0.0, 1, 2, 7], [1.0, 1, 0, 0]))
    trends = [lattice["axes"][0]["trend"] for lattice in structure["lattices"]]
    assert trends == ["decreasing", "increasing"]
    assert structure["features"]["size"]["trend"] is None


def test_plot_shows_raw_values_category_names_and_vertices():
    kind, size, lattice = plot_model(model_of([0.0, 1, 2, 7])).axes
    ticks = [float(label.get_text().replace(",", "")) for label in size.get_xticklabels()]
    assert (ticks[0], ticks[-1]) == (0, 5000)
    drawn = np.interp(size.get_xticks(), *size.lines[0].get_data())
    np.testing.assert_allclose(drawn, 1 - np.array(ticks) / 10_000, atol=1e-3)

    names = [label.get_text() for label in kind.get_xticklabels()]
    shown = dict(zip(names, kind.lines[0].get_ydata(), strict=True))
    assert shown == {"(unseen)": 0.5, "tcp": 0, "udp": 1}

    assert (lattice.get_ylabel(), lattice.get_xlabel()) == ("size", "kind")
    assert lattice.images[0].get_array().tolist() == [[0, 1], [2, 7]]


@pytest.mark.parametrize("rank", [3, 6])
def test_any_rank_is_drawn(rank, tmp_path):
    figure = plot_model(random_lattice(0, lattices=4, rank=rank, features=2))
    figure.savefig(tmp_path / "plot.svg")
    assert [axes.images[0].get_array().size for axes in figure.axes[2:]] == [2**rank] * 4
