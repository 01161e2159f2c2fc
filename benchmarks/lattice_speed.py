"""The speed, exactness and memory of the default KDD'99 lattice model, on `corrected`."""

import gzip
import tempfile
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from benchmarks.cores import simulate_core
from benchmarks.links import link_figures
from benchmarks.measure import best_seconds, run_yett
from tests.support.core_bench import CoreBench
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.codes import Codes
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.lattice.keras_model import keras_inputs, keras_model
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.model import Model
from yett_models.model_file import load_model
from yett_models.threads import THREADS

_UART_RECORDS = 50_000
_CORE_RECORDS = 20_000
_PEER_BATCHES = (256, 1024, 4096, 16384, 65536)
_PEER_ROWS = 131_072


def figures(data: Path) -> dict[str, float]:
    table = data / "kdd99" / "corrected.gz"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        path = folder / "kdd.yett"
        training = data / "kdd99" / "kddcup.data_10_percent.gz"
        results = {"train_seconds": run_yett("train", "lattice", training, "-o", path).seconds}
        model = load_model(path)
        test = read_dataset([table], schema=model.schema)
        results |= link_figures(model, test.records, test.records[:_UART_RECORDS]) | _core(
            model, test.records
        )
        results |= _commands(path, table, folder) | _reference(model, test)
    results["mismatches"] = sum(v for k, v in results.items() if k.endswith("_mismatches"))
    return results


def _core(model: Model, records: Codes) -> dict[str, float]:
    lattice = cast(LatticeParameters, model.parameters).integer
    capacity = LatticeCapacity(lattice.lattices, lattice.rank, lattice.lattices, hypercube=False)
    if misfit := capacity.misfit(model):
        raise RuntimeError(misfit)
    rows = records[:_CORE_RECORDS]
    bench = CoreBench(capacity.build_wide())
    return simulate_core(bench, capacity.image(model), rows[:, lattice.ports], model.judge(rows))


def _commands(model: Path, table: Path, folder: Path) -> dict[str, float]:
    text = gzip.decompress(table.read_bytes())
    tables = {name: folder / f"{name}.csv" for name in ("one", "usual", "tenfold")}
    tables["one"].write_bytes(text[: text.index(b"\n") + 1])
    tables["usual"].write_bytes(text)
    tables["tenfold"].write_bytes(text * 10)

    def detect(rows: Path, device: str) -> tuple[float, float]:
        return run_yett("detect", model, rows, "--device", device, "-o", folder / "verdicts.csv")

    usual, tenfold = (detect(tables[size], "reference") for size in ("usual", "tenfold"))
    return {
        "first_verdict_seconds": detect(tables["one"], "sim")[0],
        "corrected_sim_seconds": detect(table, "sim")[0],
        "corrected_reference_seconds": usual[0],
        "time_growth": tenfold[0] / usual[0],
        "peak_memory_mib": usual[1],
        "memory_growth": tenfold[1] / usual[1],
    }


def _reference(model: Model, test: Dataset) -> dict[str, float]:
    """Each side gets its inputs ready in memory, and all of the machine's cores. The peer gets
    its best of several batch sizes, as a graph or compiled by XLA."""
    tf = load_tensorflow()[0]
    floating = cast(LatticeParameters, model.parameters).floating
    rows = test.take(np.random.default_rng(0).choice(len(test), _PEER_ROWS, replace=False))
    peer = keras_model(floating, model.schema)
    inputs = keras_inputs(floating, model.schema, rows.values)

    timings = []
    for compiled in (False, True):
        predict = tf.function(peer, jit_compile=compiled)
        for size in _PEER_BATCHES:
            batches = [tf.constant(batch) for batch in np.split(inputs, len(inputs) // size)]
            timings.append(best_seconds(lambda: [predict(b).numpy() for b in batches]))  # noqa: B023
    ours = best_seconds(partial(model.judge, rows.records))
    return {
        "threads": THREADS,
        "reference_records_per_s": len(rows) / ours,
        "tensorflow_records_per_s": len(rows) / min(timings),
        "reference_speedup": min(timings) / ours,
    }
