"""A core by itself: its rate in simulation, and its clock and area after place-and-route."""

from tests.support.core_bench import CoreBench, Judge, Load
from tests.support.judging import mismatches
from yett_gateware.core import Core
from yett_gateware.image import Words
from yett_models.codes import Codes
from yett_models.verdicts import Verdicts
from yett_soc.harness import route_module
from yett_soc.parts import ECP5_5G_85F
from yett_soc.routing import FOR_LARGE_DESIGNS


def simulate_core(
    bench: CoreBench, image: Words, records: Codes, expected: Verdicts
) -> dict[str, float]:
    outcome = bench.run(Load(0, image), Judge(0, records))
    later = outcome.left > outcome.left[0]
    return {
        "core_mismatches": mismatches(outcome.verdicts, expected),
        "records_per_cycle": float(later.sum() / (outcome.left[-1] - outcome.left[0])),
        "latency_cycles": int((outcome.left - outcome.entered).max()),
        # The first record went in as soon as the image had.
        "load_cycles": int(outcome.entered[0]),
    }


def measure_core(
    core: Core, image: Words, records: Codes, expected: Verdicts, *, mhz: float
) -> dict[str, float]:
    """The Verilog that is routed is the one that is simulated. `mhz` is what the router aims at."""
    bench = CoreBench(core)
    return route_core(bench, simulate_core(bench, image, records, expected), mhz=mhz)


def route_core(
    bench: CoreBench, cycles: dict[str, float], *, mhz: float, seed: int = 1
) -> dict[str, float]:
    """What `simulate_core` counted, at the clock that the core reaches."""
    if wrong := cycles["core_mismatches"]:
        raise RuntimeError(f"{wrong} verdicts differ from the reference's")
    routed = route_module(
        bench.verilog,
        "core",
        "aclk",
        bench.ports,
        ECP5_5G_85F,
        mhz=mhz,
        seed=seed,
        options=FOR_LARGE_DESIGNS,
    )
    hertz = routed.clock.achieved_mhz * 1e6
    return {
        "records_per_s": cycles["records_per_cycle"] * hertz,
        "latency_ns": cycles["latency_cycles"] / hertz * 1e9,
        "model_change_s": cycles["load_cycles"] / hertz,
        "mhz": hertz / 1e6,
        **cycles,
        **routed.used,
    }
