"""What every device offers, whether it is a board, a simulator or the integer reference."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import Self

import numpy as np

from yett.status import Alert, LoadedModel, Status
from yett_models.codes import Codes
from yett_models.errors import DataError, DeviceError
from yett_models.model import Model
from yett_models.verdicts import Verdicts

Progress = Callable[[int], None]


class Device(ABC):
    """A connection. Close it, or use it in a `with` block. It is not safe to share by threads."""

    name: str
    _live: LoadedModel | None = None
    _kept: LoadedModel | None = None

    def load(self, model: Model) -> int:
        """Make a model live, for the device to keep. Returns its version."""
        self._take_hold(model)
        return self._install(model, keep=True)

    def use(self, model: Model, *, replace: bool = False) -> int:
        """Make a model live for this connection alone. Returns its version."""
        wanted = describe(model, 0).fingerprint

        def refuse_to_displace(kept: LoadedModel | None) -> None:
            if kept and kept.fingerprint != wanted and not replace:
                raise DeviceError(
                    f"{self.name} is running a different model (version {kept.version}); give "
                    "--replace to use this one for now, or 'yett load' it to change what the "
                    "device keeps"
                )

        # Taking hold can cut off an idle host, so a refusal comes first. The kept model may still
        # change up to that moment.
        refuse_to_displace(self.status().model)
        self._take_hold(model)
        refuse_to_displace(self._kept)
        if self._live and self._live.fingerprint == wanted:
            return self._live.version
        return self._install(model, keep=False)

    @abstractmethod
    def release(self) -> None:
        """Give up a model that was only in use, and let the kept one run again."""

    def detect(self, records: Codes) -> Verdicts:
        """Judge records, one per row, as `Schema.encode` makes them."""
        return Verdicts.join(list(self.stream([records])))

    @abstractmethod
    def stream(
        self, chunks: Iterable[Codes], progress: Progress | None = None
    ) -> Iterator[Verdicts]:
        """The verdicts of each chunk, in order. It may read ahead. `progress` is given the number
        of records newly judged. A model with the same schema may be loaded at any time."""

    @abstractmethod
    def alerts(self) -> list[Alert]:
        """Take the queued alerts, oldest first."""

    @abstractmethod
    def status(self) -> Status: ...

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _take_hold(self, model: Model) -> None:
        """Check that the model fits, then become the device's one host."""

    @abstractmethod
    def _install(self, model: Model, *, keep: bool) -> int: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _checked(self, chunks: Iterable[Codes]) -> Iterator[tuple[Codes, LoadedModel]]:
        """Each chunk, with the model that is live when it comes."""
        schema = None
        for chunk in chunks:
            records, live = np.asarray(chunk), self._live
            if live is None:
                raise DeviceError(f"{self.name} has no model; load one first")
            schema = schema or live.schema
            if live.schema != schema:
                raise DeviceError("a model with another schema was loaded; start a new stream")
            if records.dtype != np.uint16 or records.shape[1:] != (live.features,):
                raise DataError(
                    f"records must be rows of {live.features} 16-bit codes, as the model's "
                    f"schema.encode makes them, not {records.dtype} of shape {records.shape}"
                )
            yield records, live


def describe(model: Model, version: int) -> LoadedModel:
    return LoadedModel.of(
        version, model.engine, model.fingerprint, model.schema.hash, len(model.schema)
    )
