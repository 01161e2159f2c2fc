"""The integer reference, behaving as a device does."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np

from yett.device.base import Device, Progress, alerts_of, describe
from yett.status import Alert, LoadedModel, Status
from yett.timing import Replay
from yett_models.codes import Codes
from yett_models.model import Model
from yett_models.verdicts import Verdicts
from yett_soc.protocol import ALERT_CAPACITY


class ReferenceDevice(Device):
    name = "reference"

    def __init__(self) -> None:
        self._models: dict[int, Model] = {}
        self._alerts: list[Alert] = []
        self._counters = Counter(records=0, attacks=0, alerts_dropped=0, records_replayed=0)
        self._set: tuple[str, Codes] | None = None

    def _take_hold(self, model: Model) -> None:
        """It has no limits, and no other host."""

    def _install(self, model: Model, *, keep: bool) -> int:
        self._live = describe(model, max(self._models, default=0) + 1)
        self._models[self._live.version] = model
        if keep:
            self._kept = self._live
        held = {each.version for each in (self._kept, self._live) if each}
        self._models = {version: self._models[version] for version in held}
        return self._live.version

    def release(self) -> None:
        self._live = self._kept

    def stream(
        self, chunks: Iterable[Codes], progress: Progress | None = None
    ) -> Iterator[Verdicts]:
        for records, live in self._checked(chunks):
            verdicts = self._models[live.version].judge(records).by(live.version)
            attacks = np.flatnonzero(verdicts.attack)
            queued = attacks[: ALERT_CAPACITY - len(self._alerts)]
            self._alerts += alerts_of(self._counters["records"] + 1 + queued, verdicts.take(queued))
            self._counters.update(
                records=len(records),
                attacks=len(attacks),
                alerts_dropped=len(attacks) - len(queued),
            )
            if progress:
                progress(len(records))
            yield verdicts

    def _attend(self) -> None:
        """It has no other host."""

    def _room(self, model: LoadedModel) -> None:
        return None

    def _set_schema(self) -> str | None:
        return self._set[0] if self._set else None

    def _upload(self, records: Codes, live: LoadedModel, progress: Progress | None) -> bool:
        if self._set and self._set[0] == live.schema and np.array_equal(self._set[1], records):
            return False
        self._set = live.schema, records.copy()
        if progress:
            progress(len(records))
        return True

    def _replay(self, live: LoadedModel, passes: int, progress: Progress | None) -> Replay:
        assert self._set
        for _pass in range(passes):
            verdicts = self._models[live.version].judge(self._set[1])
            self._counters.update(records_replayed=len(verdicts.score))
            if progress:
                progress(len(verdicts.score))
        return Replay(verdicts.by(live.version))

    def alerts(self) -> list[Alert]:
        taken, self._alerts = self._alerts, []
        return taken

    def status(self) -> Status:
        return Status(
            self.name,
            model=self._kept,
            live_version=self._live.version if self._live else 0,
            alerts_queued=len(self._alerts),
            counters=dict(self._counters),
        )

    def close(self) -> None:
        """It holds nothing to release."""
