"""What a replay gives: its verdicts, and what the hardware measured."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from yett.status import LoadedModel
from yett_models.verdicts import Verdicts
from yett_soc.protocol import BEAT_BYTES, BURST_BYTES


@dataclass(frozen=True)
class Timing:
    """Figures from the device's counters, over all passes.

    `latency_ns` is a record's mean time in the engine, from its first beat to its verdict, and
    `first_verdict_ns` runs from the start of a pass. `dram_use` is the bytes read and written, as
    a share of what the pins could carry. `useful_dram_use` counts only codes and verdicts.
    """

    clock_hz: int
    cycles: int
    records_per_s: float
    latency_ns: float
    first_verdict_ns: float
    dram_use: float
    useful_dram_use: float

    @classmethod
    def of(cls, passes: list[np.void], model: LoadedModel, clock_hz: int) -> Self:
        """From the `protocol.REPLAY_COUNTERS` of each pass."""

        def total(name: str) -> int:
            return sum(int(counters[name]) for counters in passes)

        cycles, records, cycle_ns = total("cycles"), total("records"), 1e9 / clock_hz
        peak_bytes = BEAT_BYTES * cycles
        return cls(
            clock_hz,
            cycles,
            records_per_s=records * clock_hz / cycles,
            latency_ns=total("record_cycles") / records * cycle_ns,
            first_verdict_ns=total("first_verdict_cycles") / len(passes) * cycle_ns,
            dram_use=(total("bursts_read") + total("bursts_written")) * BURST_BYTES / peak_bytes,
            useful_dram_use=records * (2 * model.features + 4 * model.verdict_words) / peak_bytes,
        )


@dataclass(frozen=True)
class Replay:
    """`verdicts` has one entry for each record of the set. The reference has no `timing`."""

    verdicts: Verdicts
    timing: Timing | None = None
