import logging
import os
import socket
import sys
from dataclasses import dataclass, replace
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier

from yett import DataError, ModelError, ToolError, sweep
from yett.sweeps import validation, workers
from yett.sweeps.grid import grid_settings
from yett_models import trainers
from yett_models.data import dataset_from_frame
from yett_models.data.sampling import fold_numbers
from yett_models.data.synthetic import traffic
from yett_models.knn.options import KnnOptions
from yett_models.knn.training import train_knn
from yett_models.trainers import TRAINERS, Trainer

GRID = {"neighbours": [1, 5], "widths": [(3, 6, 6), (8, 16, 16)]}
ONE = {"neighbours": 1, "widths": [(8, 16, 16)]}


def blobs(**sizes):
    """Overlapping classes, in which no two distances are equal."""
    labels = np.repeat(list(sizes), list(sizes.values()))
    centres = np.repeat(np.arange(len(sizes)), list(sizes.values()))[:, None]
    return dataset_from_frame(np.random.default_rng(1).normal(centres, 1, (len(labels), 3)), labels)


@pytest.fixture(scope="module")
def dataset():
    return blobs(normal=50, probe=30, dos=23)


@pytest.fixture(scope="module")
def expected(dataset):
    return sweep("knn", dataset, GRID, folds=4, repeats=2, seed=5, jobs=1)


@dataclass(frozen=True)
class SpyOptions:
    depth: int = 1
    seed: int = 0


@pytest.fixture
def spy(monkeypatch):
    """Register an engine, and list the rows and options that its trainer gets."""
    calls = []

    def train(rows, options):
        calls.append((rows, options))
        logging.getLogger("yett_models.data.loading").warning("few rows")
        return train_knn(rows, KnnOptions(options.depth, validation=0))

    monkeypatch.setattr(trainers, "resolve_name", {"options": SpyOptions, "train": train}.get)
    monkeypatch.setitem(TRAINERS, "spy", Trainer("", "", "options", "train", False, {"depth": [1]}))
    return calls


def test_float_figures_equal_scikit_learn_on_the_same_folds(dataset):
    grid = {"neighbours": [1, 5], "widths": [(16, 32, 32)], "scaling": "none"}
    flags = replace(dataset, target=dataset.attack.astype(np.int32), classes=("normal", "bad"))
    folds = fold_numbers(flags.target, 5, np.random.default_rng(2))
    for row in sweep("knn", flags, grid, folds=5, seed=2).table:
        called = np.empty(len(flags), bool)
        for tested in (folds == fold for fold in range(5)):
            peer = KNeighborsClassifier(row.options["neighbours"])
            peer.fit(flags.values[~tested], flags.attack[~tested])
            called[tested] = peer.predict(flags.values[tested])
        right = called == flags.attack
        assert row.accuracy == row.float_accuracy == right.mean() < 0.9
        assert row.deviation == pytest.approx(np.std([right[folds == n].mean() for n in range(5)]))
        assert row.recall == called[flags.attack].mean()
        assert row.false_positive_rate == called[~flags.attack].mean()


def test_narrow_widths_lose_accuracy_that_floats_keep(dataset):
    coarse, fine = sweep(
        "knn", dataset, {"neighbours": 5, "widths": [(1, 1, 1), (8, 16, 16)]}
    ).table
    assert coarse.float_accuracy == fine.float_accuracy
    assert coarse.loss == pytest.approx(coarse.float_accuracy - coarse.accuracy)
    assert coarse.loss > 0.05 > abs(fine.loss)


def test_lone_widths_stand_for_a_list_of_one(dataset):
    (row,) = sweep("knn", dataset, {"neighbours": 3, "widths": (6, 12, 12)}).table
    assert row.options == {"neighbours": 3, "widths": (6, 12, 12)}


def test_short_cut_gives_the_trainers_own_models():
    table = traffic(150, seed=2)
    rows = dataset_from_frame(table.drop_columns("label"), table["label"])
    grid = GRID | {"dimensions": [5, 64], "references": [40, 200], "scaling": ["auto", "standard"]}
    train = TRAINERS["knn"].trainer_for(rows)
    for options in grid_settings(TRAINERS["knn"], grid, seed=3)[1][::-1]:
        assert train(options).fingerprint == train_knn(rows, options).fingerprint


def test_new_engine_needs_one_entry_and_never_sees_a_tested_row(spy, dataset):
    values = dataset.values.copy()
    values[0, 0] = 1e30
    wild = dataset_from_frame(values, np.array(dataset.classes)[dataset.target])
    swept = sweep("spy", wild, {"depth": [1, 3]}, folds=4, seed=9)
    assert [row.options for row in swept.table] == [{"depth": 1}, {"depth": 3}]
    assert [options for _, options in spy] == [SpyOptions(1, 9), SpyOptions(3, 9)] * 4
    unseen = [~np.isin(values[:, 1], rows.values[:, 1]) for rows, _ in spy[::2]]
    assert (np.sum(unseen, axis=0) == 1).all()
    for tested, (rows, _) in zip(unseen, spy[::2], strict=True):
        assert (rows.schema.features[0] == wild.schema.features[0]) != tested[0]


def test_engine_with_no_classes_is_scored_on_the_attack_flag(spy, dataset):
    (row,) = sweep("spy", dataset, folds=4).table
    assert row.accuracy == pytest.approx(
        (53 * row.recall + 50 * (1 - row.false_positive_rate)) / 103
    )


def test_trainers_warning_comes_once(spy, dataset, caplog):
    sweep("spy", dataset, folds=4)
    logging.getLogger("yett_models.data.loading").warning("later")
    assert caplog.messages == ["few rows", "later"]


def test_seed_and_shuffles_change_the_table(dataset, expected):
    assert sweep("knn", dataset, GRID, folds=4, repeats=2, seed=6).table != expected.table
    once = sweep("knn", dataset, GRID, folds=4, seed=5)
    assert [row.accuracy for row in once.table] != [row.accuracy for row in expected.table]


def test_worker_processes_give_the_same_table(dataset, expected):
    shares = []
    swept = sweep("knn", dataset, GRID, folds=4, repeats=2, seed=5, jobs=2, progress=shares.append)
    assert swept == expected
    assert shares == [n / 32 for n in range(1, 33)]


@pytest.mark.parametrize(("seconds", "shared"), [(1e6, []), (0, [30])])
def test_workers_start_only_for_a_long_sweep(dataset, expected, monkeypatch, seconds, shared):
    counts = []

    def elsewhere(jobs, plan, trials):
        counts.append(len(trials))
        return workers.outcomes(plan, trials)

    monkeypatch.setattr(workers, "_in_processes", elsewhere)
    monkeypatch.setattr(workers, "_cores", lambda: 4)
    monkeypatch.setattr(workers, "_WORTH_SHARING_SECONDS", seconds)
    assert sweep("knn", dataset, GRID, folds=4, repeats=2, seed=5) == expected
    assert counts == shared


@pytest.fixture
def cluster(tmp_path):
    from distributed import LocalCluster

    with LocalCluster(
        n_workers=0,
        threads_per_worker=1,
        host="127.0.0.1",
        protocol="tcp",
        dashboard_address=None,
        # With no dashboard, Dask still serves a health page.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    ) as local:
        yield local


def test_dask_cluster_does_the_work_and_gives_the_same_table(cluster, dataset, expected):
    cluster.scale(1)
    cluster.wait_for_workers(1, timeout=120)
    address = cluster.scheduler_address
    assert sweep("knn", dataset, GRID, folds=4, repeats=2, seed=5, scheduler=address) == expected
    assert any("run_trials" in str(step.key) for step in cluster.scheduler.transition_log)
    with pytest.raises(DataError, match="K is 31"):
        sweep("knn", blobs(a=9, b=9), {"neighbours": 31}, folds=2, scheduler=address)
    with pytest.raises(ToolError, match="not the scheduler"):
        sweep("knn", dataset, scheduler=next(iter(cluster.scheduler.workers)))
    with pytest.MonkeyPatch.context() as patch, pytest.raises(ToolError, match="needs Yett"):
        patch.setattr(workers, "metadata", SimpleNamespace(version=lambda _: os.getpid()))
        sweep("knn", dataset, scheduler=address)
    with pytest.raises(ToolError, match="failed during the sweep"):
        sweep("knn", dataset, repeats=50, scheduler=address, progress=lambda _: cluster.close())


def test_cluster_with_no_workers_is_an_error(cluster, dataset, monkeypatch):
    monkeypatch.setattr(workers, "WORKER_SECONDS", 0.2)
    with pytest.raises(ToolError, match="has no workers"):
        sweep("knn", dataset, scheduler=cluster.scheduler_address)


@pytest.mark.parametrize("listening", [False, True])
def test_silent_scheduler_is_an_error_before_any_data_is_read(monkeypatch, listening):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 0.3)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listening:
            port.listen()
        with pytest.raises(ToolError, match="no Dask scheduler answers"):
            sweep("knn", "absent.csv", scheduler=f"127.0.0.1:{port.getsockname()[1]}")


@pytest.mark.parametrize(
    ("address", "cause"),
    [
        ("127.0.0.1:1", "`cluster` extra"),
        *((text, "not a Dask scheduler's address") for text in ("", "127.0.0.1", ":1", "tcp://")),
    ],
)
def test_missing_extra_or_partial_address_is_named(dataset, monkeypatch, address, cause):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ToolError, match=cause):
        sweep("knn", dataset, scheduler=address)


def test_rare_class_is_refused_kept_or_dropped():
    rows = blobs(ant=1, bee=20, cat=3, normal=20)
    with pytest.raises(DataError, match="'ant' has 1, 'cat' has 3; give --rare-classes keep"):
        sweep("knn", rows, ONE)
    kept = sweep("knn", rows, ONE, rare_classes="keep")
    dropped = sweep("knn", rows, ONE, rare_classes="drop")
    assert (kept.rows, kept.rare) == (44, {"ant": 1, "cat": 3})
    assert (dropped.classes, dropped.rare) == ({"bee": 20, "normal": 20}, kept.rare)
    with pytest.raises(DataError, match="every class"):
        sweep("knn", rows, ONE, folds=21, rare_classes="drop")


def test_sample_keeps_every_class():
    swept = sweep("knn", blobs(a=900, b=98, c=2), ONE, sample=100, rare_classes="keep")
    assert swept.classes == {"a": 90, "b": 10, "c": 1}


def test_class_that_only_the_sample_makes_rare_is_said_to_be():
    with pytest.raises(DataError, match="in the sample 'b' has 5"):
        sweep("knn", blobs(a=950, b=50), ONE, sample=100)


@pytest.mark.parametrize(
    ("engine", "options", "cause"),
    [
        ("svm", {}, "lattice, knn"),
        ("knn", {"grid": {"k": [1]}}, "neighbours"),
        ("knn", {"grid": {"neighbours": []}}, "no value"),
        ("knn", {"grid": {"references": range(100, 10**9)}}, "limit"),
        ("knn", {"folds": validation.MAX_FOLDS, "repeats": 100}, "limit"),
        ("knn", {"folds": 1}, "folds"),
        ("knn", {"rare_classes": "merge"}, "refuse, keep, drop"),
    ],
)
def test_bad_call_fails_before_any_data_is_read(engine, options, cause):
    with pytest.raises(ModelError, match=cause):
        sweep(engine, "absent.csv", **options)


def test_chart_draws_each_width_and_the_float_result(expected):
    (axes,) = expected.chart().axes
    drawn = {line.get_label(): list(line.get_ydata()) for line in axes.lines}
    assert drawn == {
        "widths 3,6,6": [row.accuracy for row in expected.table[::2]],
        "widths 8,16,16": [row.accuracy for row in expected.table[1::2]],
        "float": [row.float_accuracy for row in expected.table[::2]],
    }
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ["1", "5"]
