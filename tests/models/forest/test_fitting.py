from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from yett_models.codes import MISSING
from yett_models.data import dataset_from_frame
from yett_models.errors import DataError, ModelError
from yett_models.forest import fitting
from yett_models.forest.fitting import fit_forest
from yett_models.forest.growing import grow
from yett_models.forest.options import SPLITTINGS, ForestOptions
from yett_models.forest.pruning import leaf_shares, pruned
from yett_models.forest.reference import sums
from yett_models.forest.training import train_forest
from yett_models.model_file import load_model, save_model
from yett_models.schema import Feature, Schema

SCHEMA = Schema(tuple(map(Feature, "abcde")))
QUICK = ForestOptions(trees=8, validation=0)


def whole_tree(X, y, weight, classes=3):
    columns = np.ascontiguousarray(SCHEMA.encode(X).T)
    return grow(columns, y.astype(np.int32), weight, classes, 5, False, 0.0, 0)


def purity(weights):
    return (weights**2 / weights.sum(axis=-1, keepdims=True)).sum()


@given(st.integers(0, 999), st.sampled_from([20, 300]), st.sampled_from([0, 0.2]))
def test_best_split_is_as_pure_as_scikit_learns(rows, seed, count, gaps):
    X, y = rows(count, seed=seed, gaps=gaps)
    weight = np.random.default_rng(seed).uniform(0.1, 3, count)
    tree = whole_tree(X, y, weight)
    stump = DecisionTreeClassifier(max_depth=1).fit(X, y, weight).tree_
    expected = stump.value[1:, 0] * stump.weighted_n_node_samples[1:, None]
    sides = np.array([tree.weights[1], tree.weights[0] - tree.weights[1]])
    assert purity(sides) == pytest.approx(purity(expected))


@given(st.integers(0, 999), st.floats(0.01, 3))
def test_pruning_finds_the_most_profitable_subtree(rows, seed, price):
    X, y = rows(14, seed=seed)
    tree = whole_tree(X, y, np.random.default_rng(seed).uniform(0.1, 3, 14))
    nodes = zip(tree.tests[:, 0], tree.weights, strict=True)

    def profits(column, weights):
        """Of every way to prune below here, and to choose the classes of a leaf."""
        kept = [flags for flags in product([0, 1], repeat=3) if any(flags)]
        own = [(weights**2 / weights.sum() - price) @ flags for flags in kept]
        if column < 0:
            return [max(own)]
        below = product(profits(*next(nodes)), profits(*next(nodes)))
        return [max(own), *(left + right - price for left, right in below)]

    cut = pruned(tree, price)
    leaves = cut.weights[cut.tests[:, 0] < 0]
    earned = (leaves**2 / leaves.sum(axis=1, keepdims=True) - price)[leaf_shares(cut, price) > 0]
    splits = len(cut.tests) - len(leaves)
    assert earned.sum() - price * splits == pytest.approx(max(profits(*next(nodes))))


@given(st.integers(1, 6), st.integers(3, 150), st.sampled_from(SPLITTINGS), st.integers(0, 99))
def test_forest_fits_its_nodes_and_its_sums_are_probabilities(rows, trees, each, splitting, seed):
    X, y = rows(300, classes=4, seed=seed, gaps=0.1)
    options = ForestOptions(trees, trees * each, splitting, seed=seed)
    integer, floating, unit = fit_forest(SCHEMA, SCHEMA.encode(X), y, 4, options)
    assert integer.nodes <= options.nodes
    assert len(integer.shape.roots) == trees
    totals = sums(integer, SCHEMA.encode(X)) * unit
    assert totals.sum(axis=1) == pytest.approx(1, abs=1e-3)
    assert totals == pytest.approx(floating.sums(integer, X), abs=1e-3)


@pytest.mark.parametrize(
    ("splitting", "peer"), [("best", RandomForestClassifier), ("random", ExtraTreesClassifier)]
)
def test_accuracy_is_near_scikit_learns_on_a_part_of_the_nodes(rows, splitting, peer):
    (X, y), (asked, truth) = rows(3000, gaps=0.03), rows(3000, seed=1, gaps=0.03)
    options = ForestOptions(16, 10_000, splitting, candidates=4)
    forest = fit_forest(SCHEMA, SCHEMA.encode(X), y, 3, options).integer
    theirs = peer(16, max_features=4, random_state=0).fit(X, y)
    assert 0.97 * options.nodes < forest.nodes < sum(t.tree_.node_count for t in theirs)
    accuracy = np.mean(sums(forest, SCHEMA.encode(asked)).argmax(axis=1) == truth)
    assert accuracy > theirs.score(asked, truth) - 0.03


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_being_missing_can_be_all_that_tells_classes_apart(splitting):
    y = np.arange(40) % 2
    records = np.full((40, 5), 40_000, np.uint16)
    records[y == 1, 2] = MISSING
    forest = fit_forest(SCHEMA, records, y, 2, replace(QUICK, splitting=splitting))
    assert (sums(forest.integer, records).argmax(axis=1) == y).all()


@pytest.mark.parametrize("target", [[2], [2, 2, 2], [0, 3, 3]])
def test_only_classes_with_rows_are_known(target):
    records = np.arange(1, 1 + 5 * len(target), dtype=np.uint16).reshape(-1, 5)
    forest = fit_forest(SCHEMA, records, np.array(target), 5, QUICK).integer
    assert set(np.flatnonzero(forest.known)) == set(target)
    assert sums(forest, records[-1:]).argmax() == target[-1]


def test_weights_settle_equal_records():
    records, options = np.ones((2, 5), np.uint16), replace(QUICK, splitting="random")
    forest = fit_forest(SCHEMA, records, np.array([0, 1]), 2, options, np.array([1.0, 3.0]))
    assert sums(forest.integer, records)[0] * forest.unit == pytest.approx([0.25, 0.75], abs=1e-4)


@pytest.mark.parametrize(
    ("target", "weight", "message"),
    [([0, 2], [1, 1], "class"), ([0, 1], [1, np.nan], "weight"), ([0], [1], "5 codes")],
)
def test_rows_that_make_no_sense_are_refused(target, weight, message):
    with pytest.raises(DataError, match=message):
        fit_forest(SCHEMA, np.ones((2, 5), np.uint16), np.array(target), 2, QUICK, np.array(weight))


def test_seed_alone_decides_the_model(dataset, monkeypatch):
    fingerprint = train_forest(dataset, QUICK).fingerprint
    assert train_forest(dataset, replace(QUICK, seed=1)).fingerprint != fingerprint
    monkeypatch.setattr(fitting, "THREADS", 3)
    monkeypatch.setattr(fitting, "_ROWS_FOR_THREADS", 1)
    assert train_forest(dataset, replace(QUICK, validation=0.2)).fingerprint == fingerprint


def test_validation_rows_are_unseen_by_the_trial(rows):
    X, y = rows(1000)
    noise = dataset_from_frame(X, np.random.default_rng(0).permutation(y))
    model = train_forest(noise, replace(QUICK, validation=0.2))
    assert np.mean(model.judge(noise.records).class_index == noise.target) > 0.9
    assert model.provenance["validation"]["rows"] == 200
    assert model.provenance["validation"]["class_accuracy"] < 0.5


def test_balance_keeps_a_rare_class_through_pruning(rows):
    X, y = rows(3000)
    X[:4, 2:], y[:4] = 190, 3
    rare = dataset_from_frame(X, y)
    called = [
        train_forest(rare, replace(QUICK, nodes=400, balance=balance)).judge(rare.records[:4])
        for balance in (0, 0.5)
    ]
    assert [(verdicts.class_index == 3).sum() for verdicts in called] == [0, 4]


def test_file_keeps_the_model_and_exemplars_that_stand_for_every_row(dataset, tmp_path):
    twice = dataset.take(np.r_[0:3000, 0:500])
    save_model(model := train_forest(twice, replace(QUICK, exemplars=100)), tmp_path / "f.yett")
    loaded = load_model(tmp_path / "f.yett")
    assert (loaded.fingerprint, len(loaded.exemplars)) == (model.fingerprint, 100)
    kept = loaded.exemplars
    assert np.bincount(kept.target, kept.weight) == pytest.approx(np.bincount(twice.target))
    labelled = set(map(tuple, np.c_[twice.records, twice.target]))
    assert set(map(tuple, np.c_[kept.records, kept.target])) <= labelled
    assert train_forest(twice, replace(QUICK, exemplars=0)).exemplars is None


def test_too_many_classes_are_refused(rows):
    with pytest.raises(DataError, match="129 classes, and a forest holds 128"):
        train_forest(dataset_from_frame(rows(258)[0], np.arange(258) % 129), QUICK)


@pytest.mark.parametrize(
    "bad",
    [{"trees": 0}, {"nodes": 95}, {"splitting": "x"}, {"candidates": 0}, {"balance": np.nan}],
)
def test_bad_options_are_named(bad):
    with pytest.raises(ModelError, match=next(iter(bad))):
        ForestOptions(**bad)
