"""The forest core's rate beside the CPU's, and swaps under a full stream."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.continual_learning_stream import read_flows, split
from benchmarks.cores import measure_core, simulate_core
from benchmarks.links import link_figures
from benchmarks.measure import best_seconds
from tests.support.core_bench import CoreBench
from tests.support.random_models import random_forest, random_knn, random_lattice
from tests.support.swapping import Swapped, swap_under_load
from yett.device import connect
from yett_gateware.forest.capacity import ForestCapacity
from yett_models.codes import MISSING, Codes
from yett_models.dataset import Dataset
from yett_models.forest.integer import IntegerForest
from yett_models.forest.options import ForestOptions
from yett_models.forest.parameters import forest_parameters
from yett_models.forest.training import train_forest
from yett_models.model import Model
from yett_soc.boards.catalogue import BOARDS

Figures = dict[str, float]

FASTEST = ForestCapacity(nodes=16384, classes=8, forests=2, features=80, units=32, slots=16)
OPTIONS = ForestOptions(trees=32, nodes=14_000, validation=0)
LEAST_NODES, LEAST_PATH = 8000, 8
SWAPS_OF_ONE_ENGINE, SWAPS_AMONG_ENGINES = 350, 60

_BEAT_BITS = 64
_AIM_MHZ = 200
_CORE_RECORDS = 5000
_CPU_RECORDS = 500_000
_MODELS = 7


def figures(data: Path) -> Figures:
    train, test = split(read_flows(data), 0)
    test = test.take(np.random.default_rng(0).permutation(len(test)))
    model = train_forest(train, OPTIONS)
    return _core(model, train, test) | _system(model, test.records) | _swaps()


def _core(model: Model, train: Dataset, test: Dataset) -> Figures:
    forest, records = forest_parameters(model).forest.integer, test.records[:_CORE_RECORDS]
    nodes, path = len(forest.column), _mean_path(forest, records)
    if nodes < LEAST_NODES or path < LEAST_PATH or FASTEST.misfit(model):
        raise RuntimeError(f"a forest of {nodes} nodes and a path of {path} is not the one to time")
    core = FASTEST.build(beat_bits=_BEAT_BITS)
    routed = measure_core(core, FASTEST.image(model), records, model.judge(records), mhz=_AIM_MHZ)
    cpu = _cpu_rates(model, train, test, nodes)
    figures = {"nodes": nodes, "mean_path": path, **routed, **cpu}
    figures["cpu_speedup"] = routed["records_per_s"] / max(cpu.values())
    return {f"forest_{key}": value for key, value in figures.items()}


def _mean_path(forest: IntegerForest, records: Codes) -> float:
    """The splits that a record meets in a tree."""
    shape = forest.shape
    node, rows = np.tile(shape.roots, (len(records), 1)), np.arange(len(records))[:, np.newaxis]
    while (splits := shape.splits[node]).any():
        code = records[rows, forest.column[node]]
        right = np.where(code == MISSING, forest.missing_right[node], code > forest.threshold[node])
        node = np.where(splits, np.where(right, shape.right[node], node + 1), node)
    return float(shape.depths[node].mean())


def _cpu_rates(model: Model, train: Dataset, test: Dataset, nodes: int) -> Figures:
    """Every core, and one large batch. The peer has as many trees and nodes."""
    peer = RandomForestClassifier(
        OPTIONS.trees, max_leaf_nodes=nodes // OPTIONS.trees // 2, n_jobs=-1, random_state=0
    ).fit(train.records, train.target)
    records = np.resize(test.records, (_CPU_RECORDS, len(model.schema)))
    jobs = {
        "scikit_learn": partial(peer.predict, records.astype(np.float32)),
        "reference": partial(model.judge, records),
    }
    return {f"{name}_records_per_s": len(records) / best_seconds(job) for name, job in jobs.items()}


def _system(model: Model, records: Codes) -> Figures:
    """The simulator's SoC over both links, and the rate that a board's core would allow."""
    board, some = ForestCapacity(), records[:1000]
    bench = CoreBench(board.build(beat_bits=_BEAT_BITS))
    cycles = simulate_core(bench, board.image(model), some, model.judge(some))
    figures = link_figures(model, records[:10_000], some) | {
        "board_core_mismatches": cycles["core_mismatches"],
        "board_core_records_per_s": cycles["records_per_cycle"] * BOARDS["ecpix5"].clock_hz,
    }
    return {f"forest_{key}": value for key, value in figures.items()}


def _swaps() -> Figures:
    """Random models of each engine on its own simulator, and then all on one."""
    seeds = range(_MODELS)
    engines = [
        [random_lattice(seed, 1 + seed, steps=8) for seed in seeds],
        [random_knn(seed, neighbours=1 + seed % 3) for seed in seeds],
        [random_forest(seed, classes=2 + seed) for seed in seeds],
    ]
    runs = [_swap(models, SWAPS_OF_ONE_ENGINE, models[0]) for models in engines]
    mixed = [model for models in zip(*engines, strict=True) for model in models]
    runs.append(_swap(mixed, SWAPS_AMONG_ENGINES, None))
    swaps, records, lost = map(sum, zip(*runs, strict=True))
    return {"swaps": swaps, "records_in_swaps": records, "lost_in_swaps": lost}


def _swap(models: Sequence[Model], swaps: int, sized_for: Model | None) -> Swapped:
    with connect("sim", model=sized_for) as device:
        return swap_under_load(device, device.load, models, swaps)
