"""Training hybrids, from the command line and from Python. All that needs TensorFlow is here."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone

from yett import HybridClassifier, LatticeClassifier, ModelError, load_model, read_dataset
from yett_models.codes import POSITIVE_INFINITY
from yett_soc.profiles import PROFILES

DIRECTIONS = {"column_1": 1, "column_2": -1}


def rows(count, seed):
    """A slanted trend over six columns, with two dips that go against it, and some gaps."""
    rng = np.random.default_rng(seed)
    values = rng.uniform(1, 100, (count, 6))
    trend = (values - 50) @ [1, -1, 0.5, -0.7, 0.8, 0.6] > 0
    dip = (np.abs(values[:, 0] - 70) < 2) | (np.abs(values[:, 1] - 30) < 2)
    values[rng.random(count) < 0.02, 0] = np.nan
    return values, (trend & ~dip).astype(int)


KNOWN, FRESH = rows(3000, seed=0), rows(2000, seed=1)


@pytest.fixture(scope="module")
def fitted():
    return HybridClassifier(units=8, lattices=4, monotonic=DIRECTIONS, recall=0.9).fit(*KNOWN)


def test_it_learns_and_meets_its_goal_and_loses_little_to_integers(fitted):
    provenance = fitted.model_.provenance
    # The dips cost about 4%, and the recall that is asked for as much again.
    assert fitted.score(*FRESH) > 0.85
    assert provenance["validation"]["recall"] >= 0.9
    assert provenance["quantisation"]["agreement"] > 0.98
    assert provenance["quantisation"]["mean_score_error"] < 0.05
    assert ((fitted.decision_function(FRESH[0]) >= 0) == fitted.predict(FRESH[0])).all()


@given(row=st.integers(0, 1999), wild=st.dictionaries(st.integers(0, 5), st.integers(0, 0xFFFF)))
def test_monotonic_features_hold_exactly_even_against_the_data(fitted, row, wild):
    model = fitted.model_
    record = model.schema.encode(FRESH[0][[row]])
    record[0, list(wild)] = list(wild.values())
    codes = np.r_[1, np.arange(2 + row % 7, POSITIVE_INFINITY, 7), POSITIVE_INFINITY]
    for column, direction in enumerate(DIRECTIONS.values()):
        records = np.tile(record, (len(codes), 1))
        records[:, column] = codes
        assert (direction * np.diff(model.judge(records).score)).min() >= 0


def test_the_estimator_keeps_its_options_in_the_file(fitted, tmp_path):
    fitted.save(tmp_path / "h.yett")
    loaded = HybridClassifier.load(tmp_path / "h.yett")
    assert loaded.get_params() == clone(fitted).get_params()
    assert (loaded.predict(FRESH[0]) == fitted.predict(FRESH[0])).all()
    with pytest.raises(ModelError, match="not a hybrid one"):
        LatticeClassifier.load(tmp_path / "h.yett")


def test_train_inspect_and_detect(yett):
    rising = next(f.name for f in read_dataset(["rows.csv"]).schema.features if not f.categorical)
    outcome = yett("train hybrid rows.csv -o h.yett --units 6 --lattices 3 --monotonic", rising)
    assert "6 units, then 3 lattices of rank 4" in outcome.out
    assert "in integers" in outcome.out
    structure = yett("inspect h.yett --json").json["structure"]
    assert structure["monotonic"] == {rising: "increasing"}
    assert "heaviest weights" in yett("inspect h.yett --plot h.png").out
    assert Path("h.png").stat().st_size
    assert yett("detect h.yett rows.csv --device reference --json").json["accuracy"] > 0.95


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--units 0", "units must be"),
        ("--units 129", "units must be"),
        ("--inputs 0", "inputs must be"),
        ("--rank 9", "rank must be"),
        ("--monotonic nothing", "no such feature"),
    ],
)
def test_bad_options_are_refused_by_name(yett, options, words):
    assert words in yett(f"train hybrid rows.csv -o h.yett {options}").error
    assert not Path("h.yett").exists()


@pytest.mark.full
def test_the_default_model_fits_the_small_core_and_the_same_seed_gives_the_same_file(yett):
    for name in "ab":
        assert yett(f"train hybrid rows.csv -o {name}.yett").status == 0
    assert Path("a.yett").read_bytes() == Path("b.yett").read_bytes()
    lattice = load_model("a.yett").stages[1]
    assert PROFILES["small"].capacity_for(lattice).misfit(lattice) is None


@pytest.mark.full
def test_one_hybrid_lattice_follows_a_slant_that_one_plain_lattice_cannot():
    hybrid, plain = (
        kind(lattices=1, rank=2).fit(*KNOWN).score(*FRESH)
        for kind in (HybridClassifier, LatticeClassifier)
    )
    assert hybrid > plain + 0.1


@pytest.mark.full
@pytest.mark.parametrize(
    ("values", "options"),
    [
        ([[0.0], [1.0]], {"units": 1, "lattices": 1, "keypoints": 2, "steps": 16}),
        ([[0, 5, np.nan], [np.inf, 5, np.nan]], {"lattices": 2, "monotonic": {"column_2": 1}}),
        ([[1, 1e-200], [1e300, 0]], {"inputs": 1, "lattices": 2, "interpolation": "hypercube"}),
    ],
)
def test_tiny_and_odd_tables_train(values, options):
    X, y = np.array(values * 10), [0, 1] * 10
    assert HybridClassifier(**options).fit(X, y).score(X, y) == 1


@pytest.mark.full
def test_a_sweep_varies_the_units(yett):
    line = "sweep hybrid rows.csv --units 2,4 --lattices 2 --epochs 20 --folds 2 --jobs 1"
    outcome = yett(line)
    assert outcome.status == 0, outcome.err
    assert "units" in outcome.out
