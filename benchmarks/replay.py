"""The ECPIX-5's whole SoC, simulated at its clock: from DRAM, and over each link."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.links import link_figures
from benchmarks.measure import run_yett
from tests.support.judging import mismatches
from yett.device import connect
from yett.simulator import Simulator
from yett_models.codes import Codes
from yett_models.data import read_dataset
from yett_models.model import Model
from yett_models.model_file import load_model
from yett_soc.profiles import PROFILES

_PROFILE = "ecpix5"
_RECORDS = 50_000
_UART_RECORDS = 10_000


def figures(data: Path, model: Model | None = None) -> dict[str, float]:
    """On rows drawn from `corrected`. `model` defaults to the default one for the 10% file."""
    model = model or _default_model(data / "kdd99" / "kddcup.data_10_percent.gz")
    PROFILES[_PROFILE].check(model)
    test = read_dataset([data / "kdd99" / "corrected.gz"], schema=model.schema)
    records = test.records[np.random.default_rng(0).choice(len(test), _RECORDS, replace=False)]
    links = link_figures(model, records, records[:_UART_RECORDS], dram=True)
    return _replay(model, records) | {f"board_{key}": value for key, value in links.items()}


def _default_model(training: Path) -> Model:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "kdd.yett"
        run_yett("train", "lattice", training, "-o", path)
        return load_model(path)


def _replay(model: Model, records: Codes) -> dict[str, float]:
    with tempfile.NamedTemporaryFile("r") as printout:
        with (
            Simulator(_PROFILE, printout=Path(printout.name)) as board,
            connect(board.udp) as device,
        ):
            device.load(model)
            start = device.status().counters["cycles"]
            device.upload(records)
            uploading = device.status().counters["cycles"] - start
            result = device.replay()
        violations = printout.read().count("violation")
    timing = result.timing
    assert timing
    return {
        "dram_use": timing.dram_use,
        "dram_useful_use": timing.useful_dram_use,
        "dram_timing_violations": violations,
        "replay_mismatches": mismatches(result.verdicts, model.judge(records)),
        "replay_clock_mhz": timing.clock_hz / 1e6,
        "replay_records_per_s": timing.records_per_s,
        "replay_latency_ns": timing.latency_ns,
        "replay_first_verdict_ns": timing.first_verdict_ns,
        "replay_upload_records_per_s_projected": len(records) * timing.clock_hz / uploading,
    }
