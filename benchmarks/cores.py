"""A core by itself: its rate in simulation, and its clock and area after place-and-route."""

from tests.support.core_bench import CoreBench, Judge, Load
from yett_gateware.core import Core
from yett_gateware.image import Words
from yett_models.codes import Codes
from yett_models.verdicts import Verdicts
from yett_soc.harness import route_module
from yett_soc.parts import ECP5_5G_85F
from yett_soc.routing import FOR_LARGE_DESIGNS


def measure_core(
    core: Core, image: Words, records: Codes, expected: Verdicts, *, mhz: float
) -> dict[str, float]:
    """The Verilog that is routed is the one that is simulated. `mhz` is what the router aims at."""
    bench = CoreBench(core)
    outcome = bench.run(Load(0, image), Judge(0, records))
    wrong = (outcome.score != expected.score) | (outcome.attack != expected.attack)
    if wrong.any():
        raise RuntimeError(f"{wrong.sum()} verdicts differ from the reference's")
    later = outcome.left > outcome.left[0]
    per_cycle = later.sum() / (outcome.left[-1] - outcome.left[0])
    latency = (outcome.left - outcome.entered).max()

    routed = route_module(
        bench.verilog, "core", "aclk", bench.ports, ECP5_5G_85F, mhz=mhz, options=FOR_LARGE_DESIGNS
    )
    hertz = routed.clock.achieved_mhz * 1e6
    return {
        "records_per_s": float(per_cycle * hertz),
        "latency_ns": float(latency / hertz * 1e9),
        "mhz": hertz / 1e6,
        "records_per_cycle": float(per_cycle),
        "latency_cycles": int(latency),
        # The first record went in as soon as the image had.
        "model_change_s": float(outcome.entered[0] / hertz),
        **routed.used,
    }
