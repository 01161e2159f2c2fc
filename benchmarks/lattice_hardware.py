"""The fastest lattice cores and the board's SoC after place-and-route, beside a frozen peer."""

from pathlib import Path

import numpy as np

from benchmarks import frozen_peer, replay
from benchmarks.cores import measure_core
from benchmarks.lattice_accuracy import PAPER_TRAINING_ROWS, split
from yett_gateware.core import Core
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.lattice.integer import Interpolation
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.training import train_lattice
from yett_soc.boards.bitstream import TimingMissed, build_bitstream
from yett_soc.boards.catalogue import BOARDS, Design

SIMPLEX = LatticeCapacity(lattices=16, parallelism=16, features=41, hypercube=False, reach=2)
LANES = 2
HYPERCUBE = LatticeCapacity(lattices=32, parallelism=8, features=41, steps=256, simplex=False)
HYPERCUBE_BEAT_BITS = 256

_AIM_MHZ = 200
_SIMULATED_RECORDS = 20_000
_BOARD_SEEDS = 3

Figures = dict[str, float]


def figures(data: Path) -> Figures:
    frozen_peer.check_tools()
    kdd = read_dataset([data / "kdd99/kddcup.data_10_percent.gz"])
    train, test = split(kdd, PAPER_TRAINING_ROWS, seed=0)
    simplex = _core(SIMPLEX, SIMPLEX.build_wide(LANES), "simplex", train, test)
    folded = HYPERCUBE.build(beat_bits=HYPERCUBE_BEAT_BITS)
    hypercube = _core(HYPERCUBE, folded, "hypercube", train, test)
    return (
        simplex
        | {"dsp_per_lane": simplex["dsp"] / LANES}
        | {f"hypercube32_{key}": value for key, value in hypercube.items()}
        | replay.figures(data)
        | frozen_peer.figures(train, test)
        | _soc()
    )


def _core(
    capacity: LatticeCapacity,
    core: Core,
    interpolation: Interpolation,
    train: Dataset,
    test: Dataset,
) -> Figures:
    options = LatticeOptions(
        lattices=capacity.lattices,
        interpolation=interpolation,
        steps=capacity.steps,
        reach=capacity.reach,
    )
    model = train_lattice(train, options)
    if misfit := capacity.misfit(model):
        raise RuntimeError(misfit)
    rows = test.records[:_SIMULATED_RECORDS]
    beats = rows[:, capacity.wide_columns(model) or slice(None)]
    accuracy = float(np.mean(model.judge(test.records).attack == test.attack))
    return {"accuracy": accuracy} | measure_core(
        core, capacity.image(model), beats, model.judge(rows), mhz=_AIM_MHZ
    )


def _soc() -> Figures:
    board = BOARDS["ecpix5"]
    try:
        build = build_bitstream(Design(board, board.profile), _BOARD_SEEDS)
    except TimingMissed:
        return {"soc_timing_met": False}
    clocks = {f"{name}_mhz": clock.achieved_mhz for name, clock in build.clocks.items()}
    return {
        f"soc_{key}": value for key, value in ({"timing_met": True} | clocks | build.used).items()
    }
