"""The whole system's rate over each link, from the simulator's cycles."""

from functools import partial

from benchmarks.measure import seconds
from tests.support.judging import mismatches
from yett.device import connect
from yett.device.links.uart import BITS_PER_BYTE
from yett_models.codes import Codes
from yett_models.model import Model
from yett_models.verdicts import Verdicts
from yett_soc.protocol import BAUD
from yett_soc.sim.config import UART_CYCLES_PER_BYTE, WIRE_HZ


def link_figures(
    model: Model, over_ethernet: Codes, over_uart: Codes, *, dram: bool = False
) -> dict[str, float]:
    """Cycles run from a status request before the first frame to one after the last verdict.
    With `dram`, the simulator has the board's profile and clock."""
    results: dict[str, float] = {}
    for link, name, rows, byte_hz in (
        ("ethernet", "sim", over_ethernet, WIRE_HZ),
        ("uart", "sim+uart", over_uart, BAUD / BITS_PER_BYTE),
    ):
        with connect(name, model=model, dram=dram) as device:
            start = device.status()
            device.load(model)
            loaded = device.status().counters["cycles"]
            parts: list[Verdicts] = []
            wall = seconds(partial(parts.extend, device.stream([rows])))
            cycles = device.status().counters["cycles"] - loaded
        assert start.clock_hz
        cycles_per_byte = start.clock_hz / WIRE_HZ if link == "ethernet" else UART_CYCLES_PER_BYTE
        byte_times = cycles / cycles_per_byte
        loading = (loaded - start.counters["cycles"]) / cycles_per_byte
        results |= {
            f"{link}_mismatches": mismatches(parts[0], model.judge(rows)),
            "link_use" if link == "ethernet" else f"{link}_link_use": rows.nbytes / byte_times,
            f"{link}_records_per_s_projected": len(rows) * byte_hz / byte_times,
            f"{link}_load_seconds_projected": loading / byte_hz,
            f"{link}_simulator_records_per_s": len(rows) / wall,
            f"{link}_simulator_cycles_per_s": cycles / wall,
        }
    return results
