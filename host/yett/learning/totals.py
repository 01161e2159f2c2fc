"""What a run has done so far."""

from dataclasses import dataclass, field

MIRROR_COUNTERS = ("mirrored", "mirror_over_budget", "mirror_dropped")


@dataclass
class Totals:
    """`swaps` counts new models made live, and not changes of the mirroring rules alone.
    `counters` has what the device's `MIRROR_COUNTERS` gained. `last_setback` gives the reason for
    the last refusal or rollback."""

    records: int = 0
    labels_used: int = 0
    swaps: int = 0
    refusals: int = 0
    rollbacks: int = 0
    last_setback: str | None = None
    new_classes: list[str] = field(default_factory=list)
    counters: dict[str, int] = field(default_factory=lambda: dict.fromkeys(MIRROR_COUNTERS, 0))
