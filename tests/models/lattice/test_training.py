import sys
from itertools import combinations

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from yett_models.codes import FIRST_CATEGORY, UNSEEN
from yett_models.data import dataset_from_frame, read_dataset, synthetic
from yett_models.data.scales import fit_feature
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError, ToolError
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.lattice.training import train_lattice
from yett_models.lattice.training_rows import split_rows
from yett_models.model_file import save_model
from yett_models.schema import Feature, Schema


def table(values, attack, benign=("normal",)):
    features = [fit_feature(f"x{index}", column) for index, column in enumerate(values.T)]
    target = np.asarray(attack, np.int32)
    return Dataset(Schema(tuple(features)), values, target, ("normal", "attack"), benign)


def train(dataset, **options):
    return train_lattice(dataset, LatticeOptions(**{"lattices": 4} | options))


def judge(model, values):
    return model.judge(model.schema.encode(np.asarray(values, float)))


def uniform(rows, columns, seed=0):
    return np.random.default_rng(seed).uniform(1, 100, (rows, columns))


@pytest.fixture(scope="module")
def traffic():
    frame = synthetic.traffic(12_000, seed=1)
    dataset = dataset_from_frame(frame.drop_columns("label"), frame["label"].to_pylist())
    return dataset.take(np.arange(4000)), dataset.take(np.arange(4000, 12_000))


@pytest.fixture(scope="module")
def trained(traffic):
    shares = []
    return train_lattice(traffic[0], LatticeOptions(), shares.append), shares


def test_the_default_model_is_about_as_accurate_as_a_random_forest(traffic, trained):
    (known, fresh), (model, _) = traffic, trained
    forest = RandomForestClassifier(random_state=0).fit(known.values, known.attack)
    accuracy = np.mean(model.judge(fresh.records).attack == fresh.attack)
    assert accuracy > forest.score(fresh.values, fresh.attack) - 0.005
    assert model.parameters.integer.column.shape == (32, 4)


def test_progress_rises_to_one(trained):
    _, shares = trained
    assert shares == sorted(shares)
    assert 0 <= shares[0] < 0.2 < shares[-2] < shares[-1] == 1


def test_the_report_describes_the_validation_rows(traffic, trained):
    (known, _), (model, _) = traffic, trained
    held = known.take(split_rows(known, 0.1, seed=0)[1])
    accuracy = np.mean(model.judge(held.records).attack == held.attack)
    assert model.provenance["validation"]["rows"] == pytest.approx(400, abs=1)
    assert model.provenance["validation"]["accuracy"] == accuracy
    assert model.provenance["quantisation"]["integer_accuracy"] == accuracy
    assert model.provenance["quantisation"]["agreement"] > 0.99


def test_a_kind_of_cell_that_training_never_saw_changes_few_verdicts(traffic, trained):
    (_, fresh), (model, _) = traffic, trained
    for column, feature in enumerate(fresh.schema.features):
        for cell in (np.nan, UNSEEN) if feature.categorical else (np.nan,):
            values = fresh.values.copy()
            values[:, column] = cell
            assert np.mean(judge(model, values).attack == fresh.attack) > 0.93, feature.name


def test_infinities_score_as_the_most_extreme_numbers_do(traffic, trained):
    (_, fresh), (model, _) = traffic, trained
    numeric = [not feature.categorical for feature in fresh.schema.features]
    for sign in (1, -1):
        infinite, huge = (np.where(numeric, sign * x, fresh.values[:50]) for x in (np.inf, 1e12))
        assert (judge(model, infinite).score == judge(model, huge).score).all()


def test_the_same_seed_gives_the_same_file_and_another_seed_does_not(traffic, tmp_path):
    files, vertices = [], []
    for index, seed in enumerate([5, np.int64(5), 6]):
        model = train(traffic[0], seed=seed, epochs=2)
        save_model(model, tmp_path / f"{index}.yett")
        files.append((tmp_path / f"{index}.yett").read_bytes())
        vertices.append(model.parameters.integer.vertices)
    assert files[0] == files[1]
    assert not np.array_equal(vertices[0], vertices[2])


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_monotonic_features_hold_exactly_even_against_the_data(interpolation):
    values = uniform(3000, 3)
    trend = values[:, 0] - values[:, 1] + 0.5 * (values[:, 2] - 50)
    dip = (np.abs(values[:, 0] - 70) < 2) | (np.abs(values[:, 1] - 30) < 2)
    dataset = table(values, (trend > 0) & ~dip)
    model = train(dataset, interpolation=interpolation, rank=3, monotonic={"x0": 1, " X1": -1})
    assert np.mean(judge(model, values).attack[~dip] == (trend > 0)[~dip]) > 0.93
    sweep = np.r_[-np.inf, np.linspace(-5, 120, 1500), np.inf]
    for column, direction in ((0, 1), (1, -1)):
        for row in values[:30]:
            rows = np.tile(row, (len(sweep), 1))
            rows[:, column] = sweep
            assert (direction * np.diff(judge(model, rows).score) >= 0).all()
            floats = model.parameters.floating.scores(model.schema, rows)
            assert (direction * np.diff(floats) >= -1e-12).all()


def test_lattices_learn_an_interaction_that_torsion_irons_out():
    values = uniform(2000, 2)
    dataset = table(values, (values[:, 0] > 50) ^ (values[:, 1] > 30))
    free, flat = (train(dataset, rank=3, torsion=torsion) for torsion in (0, 100))

    def twist(model):
        cubes = model.parameters.floating.vertices.reshape(-1, 2, 2, 2)
        pairs = combinations((1, 2, 3), 2)
        return max(np.abs(np.diff(np.diff(cubes, axis=a), axis=b)).max() for a, b in pairs)

    assert np.mean(free.judge(dataset.records).attack == dataset.attack) > 0.96
    assert twist(flat) < twist(free) / 100


@pytest.mark.parametrize("goal", [{"recall": 0.98}, {"false_positive_rate": 0.02}])
def test_a_goal_holds_for_the_integer_model_on_the_validation_rows(goal):
    values = uniform(4000, 2)
    dataset = table(values, values[:, 0] > uniform(4000, 1, seed=1)[:, 0])
    model = train(dataset, validation=0.25, epochs=5, **goal)
    held = dataset.take(split_rows(dataset, 0.25, seed=0)[1])
    called = model.judge(held.records).attack
    if "recall" in goal:
        assert 0.98 <= called[held.attack].mean() < 0.995
    else:
        assert 0.005 < called[~held.attack].mean() <= 0.02


def test_a_goal_finer_than_the_validation_rows_gets_a_warning(caplog):
    values = uniform(200, 1)
    train(table(values, np.arange(200) < 100), recall=0.999, epochs=1)
    assert "only 10 validation rows are attack rows" in caplog.text


def test_two_rows_and_a_constant_column_train_a_lattice_of_higher_rank():
    values = np.array([[1.0, 7, np.nan], [900, 7, np.nan]])
    model = train(table(values, [0, 1]), lattices=1, rank=6)
    assert judge(model, values).attack.tolist() == [False, True]


def test_missing_and_infinite_cells_are_learned_as_evidence():
    values, kind = uniform(900, 2), np.arange(900) % 3
    values[kind == 1, 0], values[kind == 2, 1] = np.nan, np.inf
    model = train(table(values, kind > 0))
    rows = [[50, 50], [np.nan, 50], [50, np.inf], [50, 95]]
    assert judge(model, rows).attack.tolist() == [False, True, True, False]


def test_a_flood_of_equal_rows_does_not_hide_a_rare_attack():
    benign, rare = uniform(3000, 3), uniform(12, 3, seed=1)
    rare[:, 2] += 150
    values = np.r_[benign, rare, np.tile([5000.0, 1, 1], (50_000, 1))]
    model = train(table(values, np.arange(len(values)) >= 3000))
    assert judge(model, rare).attack.all()
    assert judge(model, uniform(500, 3, seed=2)).attack.mean() < 0.02


def test_the_widest_table_keeps_its_useful_features_and_names_the_rest():
    values = uniform(600, 1024)
    model = train(table(values, (values[:, 3] > 30) & (values[:, 1000] > 30)), steps=128)
    features = model.provenance["features"]
    assert {"x3", "x1000"} <= set(features["selected"])
    assert sorted(features["selected"] + features["left_out"]) == sorted(model.schema.names)
    assert model.parameters.integer.table.shape[2] <= 128
    fresh = uniform(1000, 1024, seed=1)
    truth = (fresh[:, 3] > 30) & (fresh[:, 1000] > 30)
    assert np.mean(judge(model, fresh).attack == truth) > 0.9


def test_a_table_of_categories_alone_trains_however_many_there_are(caplog):
    schema = Schema((Feature("port", categories=tuple(map(str, range(3000)))),))
    ports = np.r_[np.arange(3000), np.tile(np.arange(20), 300)]
    attack = (ports < 20) & (ports % 2 == 1)
    values = (FIRST_CATEGORY + ports)[:, np.newaxis].astype(float)
    dataset = Dataset(schema, values, attack.astype(np.int32), ("ok", "bad"), ("ok",))
    assert (judge(train(dataset, rank=2), values).attack == attack).all()
    assert "first 1021 categories of 'port'" in caplog.text


@pytest.mark.parametrize(
    ("attack", "benign", "message"),
    [
        ([0, 0, 0], ("normal",), "every row is benign"),
        ([1, 1, 1], ("normal",), "every row has the class 'attack'"),
        ([0, 1, 1], (), "no class is benign .* --benign"),
        ([], ("normal",), "no labelled rows"),
    ],
)
def test_rows_without_both_verdicts_are_refused(attack, benign, message):
    with pytest.raises(DataError, match=message):
        train(table(uniform(len(attack), 2), attack, benign))


@pytest.mark.parametrize(
    ("monotonic", "message"),
    [
        ({"src_byte": 1}, "no such feature .closest: 'src_bytes'"),
        ({"service": 1}, "'service' monotonic: it is categorical"),
        ({"ttl": 1, "TTL": -1}, "both increasing and decreasing"),
    ],
)
def test_a_feature_that_cannot_be_monotonic_is_refused(traffic, monotonic, message):
    with pytest.raises(DataError, match=message):
        train(traffic[0], monotonic=monotonic)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("lattices", 0),
        ("lattices", 129),
        ("rank", 1),
        ("rank", 7),
        ("rank", 2.5),
        ("interpolation", "cubic"),
        ("torsion", float("nan")),
        ("torsion", 1e30),
        ("monotonic", {"ttl": 0}),
        ("monotonic", ["ttl"]),
        ("recall", 99.9),
        ("validation", 0),
        ("epochs", 0),
        ("steps", 2048),
        ("seed", -1),
    ],
)
def test_an_option_out_of_range_is_refused_by_name(name, value):
    with pytest.raises(ModelError, match=name):
        LatticeOptions(**{name: value})


def test_without_tensorflow_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensorflow", None)
    with pytest.raises(ToolError, match="`train` extra"):
        load_tensorflow.__wrapped__()


@pytest.mark.full
def test_the_papers_share_of_kdd_gives_half_the_error_of_its_best_network(public_data):
    kdd = read_dataset([public_data / "kdd99/kddcup.data_10_percent.gz"])
    order = np.random.default_rng(100).permutation(len(kdd))
    known, fresh = kdd.take(order[:98_000]), kdd.take(order[98_000:])
    called = train_lattice(known, LatticeOptions()).judge(fresh.records).attack
    assert np.mean(called == fresh.attack) >= 0.9995
    assert called[fresh.attack].mean() >= 0.9995
