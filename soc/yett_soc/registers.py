"""The public registers: identity, capabilities and counters."""

from dataclasses import asdict

from litex.gen import LiteXModule
from litex.soc.interconnect.csr import CSRStatus, CSRStorage
from migen import If, Signal

from yett_gateware.engines import CAPACITIES
from yett_gateware.pipeline import Value
from yett_soc.profiles import Profile
from yett_soc.protocol import CAPABILITIES, HARDWARE_COUNTERS, MAGIC, MAP_HASH


class Identity(LiteXModule):
    """The words at `Address.MAGIC`. A new `status_token` asks the firmware for a fresh status."""

    def __init__(self) -> None:
        self.magic = CSRStatus(32, reset=MAGIC, name="magic")
        self.map_hash = CSRStatus(32, reset=MAP_HASH, name="map_hash")
        self.scratch = CSRStorage(32, name="scratch")
        self.status_token = CSRStorage(32, name="status_token")


class Capabilities(LiteXModule):
    """What this build holds, a word for each figure."""

    def __init__(self, profile: Profile, debug: bool, clock_hz: int) -> None:
        known = vars(profile) | {"debug": debug, "clock_hz": clock_hz}
        figures = {name: known[name] for name in CAPABILITIES.names or ()}
        for capacity in profile.engines:
            figures[f"{capacity.engine}_number"] = CAPACITIES.index(type(capacity))
            figures |= {f"{capacity.engine}_{k}": value for k, value in asdict(capacity).items()}
        self.words = len(figures)
        for name, value in figures.items():
            setattr(self, f"_{name}", CSRStatus(32, reset=int(value), name=name))


class Counters(LiteXModule):
    """64-bit event counters. The registers hold a snapshot, all taken in the cycle of `latch`."""

    def __init__(self, latch: Value, **events: Value) -> None:
        for name in HARDWARE_COUNTERS.names or ():
            count, snapshot = Signal(64, name=name), CSRStatus(64, name=name)
            setattr(self, f"_{name}", snapshot)
            self.sync += [
                If(events[name], count.eq(count + 1)),
                If(latch, snapshot.status.eq(count)),
            ]
