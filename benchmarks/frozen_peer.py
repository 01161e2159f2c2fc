"""A peer whose weights are frozen into logic: a conifer forest, on Yett's part and tools.

conifer's VHDL is fully pipelined, and has no setting for that. GHDL turns it into Verilog.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from importlib.metadata import distribution
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.peer_forest import Forest, Integers, inputs, smallest_forests
from yett_gateware.export.verilog import Port
from yett_models.dataset import Dataset
from yett_models.errors import ToolError
from yett_soc import tools
from yett_soc.cache import run_tool
from yett_soc.harness import route_module
from yett_soc.parts import ECP5_5G_85F

ACCURACY = 0.999
AIM_MHZ = 400

# It is small enough for the slower router, which gives better timing.
_PLACER = ("--placer", "static")
_TOP = "BDTTop"
_UNITS = ("Constants", "Split", "Types", "Tree", "AddReduce", "Arrays0", "BDT", _TOP)
_DRIVER = Path(__file__).with_suffix(".cpp")


class Simulated(NamedTuple):
    scores: Integers
    records_per_cycle: float
    latency_cycles: int


def figures(train: Dataset, test: Dataset) -> dict[str, float]:
    """Shallow forests clock faster and deep ones are smaller, so this routes one of each depth.
    It gives the fastest, and the one with fewest LUTs."""
    check_tools()
    runs = [measure(forest, test) for forest in smallest_forests(train, ACCURACY)]
    chosen = {
        "peer": max(runs, key=lambda run: run["records_per_s"]),
        "peer_smallest": min(runs, key=lambda run: run["lut"]),
    }
    return {f"{name}_{key}": value for name, run in chosen.items() for key, value in run.items()}


def check_tools() -> None:
    if not (all(map(tools.installed_version, ("conifer", "da4ml"))) and shutil.which("ghdl")):
        raise ToolError("the frozen peer needs conifer, da4ml and GHDL; run `make peers`")


def measure(forest: Forest, test: Dataset) -> dict[str, float]:
    rows = inputs(test, forest.bits)
    start = time.perf_counter()
    verilog = convert(forest)
    converting = time.perf_counter() - start
    simulated = simulate(verilog, rows, forest.bits)
    if not np.array_equal(simulated.scores, forest.scores(rows)):
        raise ToolError("the peer's Verilog does not give its forest's scores")

    widths = {"X": rows.shape[1] * forest.bits, "X_vld": 1, "y": forest.bits, "y_vld": 1}
    ports = [Port(n, "input" if n[0] == "X" else "output", bits, "") for n, bits in widths.items()]
    routed = route_module(verilog, _TOP, "clk", ports, ECP5_5G_85F, mhz=AIM_MHZ, options=_PLACER)
    mhz = routed.clock.achieved_mhz
    return {
        "accuracy": float(np.mean((simulated.scores > 0) == test.attack)),
        "records_per_s": simulated.records_per_cycle * mhz * 1e6,
        "latency_ns": simulated.latency_cycles * 1e3 / mhz,
        **routed.used,
        "model_change_s": converting + sum(routed.seconds.values()),
        "mhz": mhz,
        "trees": len(forest.values),
        "depth": forest.depth,
        "bits": forest.bits,
    }


def convert(forest: Forest) -> str:
    from conifer.backends import vhdl

    # conifer compiles its rounding in the working folder, with `python3` and AMD's headers.
    headers = distribution("da4ml").locate_file("da4ml/codegen/hls/source/ap_types/include")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    with (
        tempfile.TemporaryDirectory() as work,
        chdir(work),
        patch.dict(os.environ, XILINX_AP_INCLUDE=str(headers), PATH=path),
    ):
        # With no fraction bits, it leaves out the multiplier that normalises a score.
        settings = {"OutputDir": ".", "Precision": f"ap_fixed<{forest.bits},{forest.bits}>"}
        vhdl.make_model(_ensemble(forest), vhdl.auto_config() | settings).write()
        files = [f"firmware/{unit}.vhd" for unit in _UNITS]
        command = ["ghdl", "--synth", "--std=08", "--out=verilog", *files, "-e", _TOP]
        verilog = subprocess.check_output(command, text=True)
    # GHDL 2 floats an adder's spare input, which the VHDL starts at zero, and Yosys may then drop
    # the sum. It also writes start values that are not constants; an ECP5 starts at zero anyway.
    return re.sub(r"(?m)^ *initial\n.*\n", "", re.sub(r"'bZ+\b", "'b0", verilog))


def _ensemble(forest: Forest) -> dict[str, Any]:
    from conifer.converters.sklearn import convert_bdt

    ensemble = convert_bdt(forest.boosted)
    trees = [
        [tree | {"value": values.tolist()}]
        for (tree,), values in zip(ensemble["trees"], forest.values, strict=False)
    ]
    return ensemble | {"trees": trees, "n_trees": len(trees), "init_predict": [forest.bias]}


def simulate(verilog: str, rows: Integers, bits: int) -> Simulated:
    # The first feature has the port's highest bits, and Verilator keeps a port in 32-bit words.
    pins = np.unpackbits(rows[:, ::-1].astype("<i2", "C").view(np.uint8), 1, bitorder="little")
    pins = pins.reshape(*rows.shape, -1)[..., :bits].reshape(len(rows), -1)
    pins = np.pad(pins, [(0, 0), (0, -pins.shape[1] % 32)])
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        np.packbits(pins, 1, bitorder="little").tofile(work / "records.bin")
        (work / "forest.v").write_text(verilog)
        shutil.copy(_DRIVER, work)
        flags = ["--cc", "--exe", "--build", "-Wno-fatal", "--top-module", _TOP]
        run_tool(["verilator", *flags, "forest.v", _DRIVER.name], "verilator", work)
        run_tool([work / "obj_dir" / f"V{_TOP}"], "simulating the peer", work)
        cycles, words = np.fromfile(work / "results.bin", "<u4").reshape(-1, 2).astype(np.int64).T
    scores = words - (words >> bits - 1 << bits)
    return Simulated(scores, len(cycles) / float(cycles[-1] - cycles[0] + 1), int(cycles[0]))
