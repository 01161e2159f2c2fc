"""Each engine's core at the size that `yett build --board ecpix5 --engines NAME` gives it."""

from functools import cache

import numpy as np

from benchmarks.cores import route_core, simulate_core
from tests.support.core_bench import CoreBench
from yett_gateware.engines import CAPACITIES, Capacity
from yett_models.codes import Codes
from yett_models.model import Model
from yett_soc.boards.catalogue import BOARDS
from yett_soc.protocol import BEAT_BYTES

CORES: dict[str, Capacity] = {kind.engine: kind() for kind in CAPACITIES} | {
    capacity.engine: capacity for capacity in BOARDS["ecpix5"].profile.engines
}
AIM_MHZ = 190
_RECORDS = 1000
# With the first seed, nextpnr puts this harness's clock on a pin that it then cannot route.
_SEEDS = {"neural": 2}


@cache
def bench(engine: str) -> CoreBench:
    return CoreBench(CORES[engine].build(beat_bits=8 * BEAT_BYTES))


def core_figures(model: Model, records: Codes) -> dict[str, float]:
    """One route serves every model of an engine. The records are a seeded sample of those given."""
    if misfit := CORES[model.engine].misfit(model):
        raise RuntimeError(misfit)
    some = records[np.random.default_rng(0).permutation(len(records))[:_RECORDS]]
    image = CORES[model.engine].image(model)
    cycles = simulate_core(bench(model.engine), image, some, model.judge(some))
    return route_core(bench(model.engine), cycles, mhz=AIM_MHZ, seed=_SEEDS.get(model.engine, 1))
