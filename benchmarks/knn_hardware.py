"""The kNN cores: Iris after place-and-route beside the CPU's libraries, and tiles in simulation."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import faiss
import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier

from benchmarks.cores import measure_core, simulate_core
from benchmarks.lattice_accuracy import PAPER_TRAINING_ROWS, split
from benchmarks.links import link_figures
from benchmarks.measure import seconds
from tests.support.core_bench import CoreBench
from tests.support.random_models import random_knn, random_records
from yett_gateware.knn.capacity import KnnCapacity
from yett_models.codes import Codes
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.reference import vote
from yett_models.knn.training import train_knn
from yett_models.model import Model
from yett_soc.boards.catalogue import BOARDS

# No sum of four squares saturates once they are shifted by two.
IRIS = KnnCapacity(
    references=75,
    dimensions=4,
    neighbours=5,
    classes=4,
    units=75,
    span=2,
    features=4,
    shift=2,
    any_widths=False,
)
TILED = KnnCapacity(references=4096, dimensions=16, units=32, span=4, features=41)

_BEAT_BITS = 64
_AIM_MHZ = 200
_CPU_QUERIES = 150_000
_CPU_RUNS = 3
_TILED_QUERIES = 300

Figures = dict[str, float]


def figures(data: Path) -> Figures:
    kdd = split(read_dataset([data / "kdd99/kddcup.data_10_percent.gz"]), PAPER_TRAINING_ROWS, 0)
    found = (
        _iris(read_dataset([data / "uci/iris.data"])) | _tiled(*kdd) | _system(*kdd) | _corners()
    )
    wrong = sum(count for key, count in found.items() if key.endswith("mismatches"))
    return found | {"mismatches": wrong}


def _iris(iris: Dataset) -> Figures:
    rows = train_test_split(
        np.arange(len(iris)), test_size=75, stratify=iris.target, random_state=0
    )
    train, test = map(iris.take, rows)
    model = train_knn(train, KnnOptions(neighbours=IRIS.neighbours))
    if misfit := IRIS.misfit(model):
        raise RuntimeError(misfit)
    records = np.tile(test.records, (20, 1))
    core = IRIS.build(beat_bits=_BEAT_BITS)
    routed = measure_core(core, IRIS.image(model), records, model.judge(records), mhz=_AIM_MHZ)
    rate = routed.pop("records_per_s")
    cpu = _cpu_rates(model, train.values, train.target, test.values, _CPU_QUERIES)
    return {
        "iris_queries_per_s": rate,
        "cpu_speedup": rate / max(cpu["scikit_learn_queries_per_s"], cpu["faiss_queries_per_s"]),
        "iris_split_accuracy": float(np.mean(model.judge(test.records).class_index == test.target)),
        **{f"iris_{key}": value for key, value in (routed | cpu).items()},
    }


def _tiled(train: Dataset, test: Dataset) -> Figures:
    model = train_knn(train, KnnOptions(dimensions=TILED.dimensions, validation=0))
    parameters = knn_parameters(model)
    knn, records = parameters.integer, test.records[:_TILED_QUERIES]
    cycles = _simulated(TILED, model, records)
    work = knn.references.size / (TILED.units * TILED.span)
    points = parameters.space.points(model.schema, test.values[:20_000])
    cpu = _cpu_rates(model, parameters.points, knn.classes, points, 20_000, test.records[:20_000])
    return {
        "tiled_use": work * cycles["records_per_cycle"],
        "tiled_references": len(knn.references),
        **{f"tiled_{key}": value for key, value in (cycles | cpu).items()},
    }


def _system(train: Dataset, test: Dataset) -> Figures:
    """The simulator's SoC over both links, and the rate that a board's core would allow."""
    board = KnnCapacity()
    model = train_knn(train, KnnOptions(references=board.references, validation=0))
    links = link_figures(model, test.records[:5000], test.records[:500])
    cycles = _simulated(board, model, test.records[:50])
    # The simulator's core is larger than a board's, so its cycles project to nothing.
    kept = ("mismatches", "simulator_records_per_s")
    return {key: value for key, value in links.items() if key.endswith(kept)} | {
        "board_core_mismatches": cycles["core_mismatches"],
        "board_core_queries_per_s": cycles["records_per_cycle"] * BOARDS["ecpix5"].clock_hz,
        "board_dimensions": knn_parameters(model).integer.dimensions,
    }


def _corners() -> Figures:
    """Random models, whose references repeat and whose narrow sums saturate."""
    capacity, wrong = replace(TILED, references=300, units=7, span=3), 0.0
    for seed, widths in enumerate([(8, 16, 16), (8, 9, 10), (3, 4, 5), (1, 1, 2)]):
        model = random_knn(seed, 300, 16, 15, 5, widths=widths)
        wrong += _simulated(capacity, model, random_records(seed, 300))["core_mismatches"]
    return {"corner_mismatches": wrong}


def _simulated(capacity: KnnCapacity, model: Model, records: Codes) -> Figures:
    if misfit := capacity.misfit(model):
        raise RuntimeError(misfit)
    bench = CoreBench(capacity.build(beat_bits=_BEAT_BITS))
    return simulate_core(bench, capacity.image(model), records, model.judge(records))


def _cpu_rates(
    model: Model,
    references: NDArray[np.floating],
    classes: NDArray[np.integer],
    queries: NDArray[Any],
    count: int,
    records: Codes | None = None,
) -> Figures:
    """Each library at its best: every core, one large batch, and its quickest search."""
    neighbours = knn_parameters(model).integer.neighbours
    queries = np.resize(queries, (count, queries.shape[1]))
    records = model.schema.encode(queries) if records is None else records
    references, queries = (np.ascontiguousarray(each, np.float32) for each in (references, queries))
    index = faiss.IndexFlatL2(references.shape[1])
    index.add(references)
    labels = classes.astype(np.uint32)
    jobs: dict[str, list[Callable[[], object]]] = {
        "scikit_learn": [
            partial(search.fit(references, classes).predict, queries)
            for algorithm in ("brute", "kd_tree")
            for search in [KNeighborsClassifier(neighbours, algorithm=algorithm, n_jobs=-1)]
        ],
        "faiss": [lambda: vote(labels[index.search(queries, neighbours)[1]])],
        "reference": [partial(model.judge, records)],
    }
    return {
        f"{name}_queries_per_s": count / min(seconds(way) for way in ways * _CPU_RUNS)
        for name, ways in jobs.items()
    }
