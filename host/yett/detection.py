"""From tables on disk to verdicts, in bounded memory."""

import gzip
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from typing import BinaryIO, cast

from yett.device import Device, connect
from yett.environment import default_device
from yett.outputs import FilePath, check_output
from yett.summary import Summary, Tally
from yett.verdict_file import VerdictWriter
from yett_models.codes import Codes
from yett_models.data import Chunk, read_records
from yett_models.errors import DataError
from yett_models.files import atomic_write
from yett_models.model import Model
from yett_models.model_file import load_model

Progress = Callable[[int, float], None]


def detect(
    model: Model | FilePath,
    data: FilePath | Sequence[FilePath],
    *,
    device: Device | str | None = None,
    output: FilePath | None = None,
    label: str | None = None,
    benign: str | Sequence[str] = (),
    replace: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Judge every row of `data`, write the verdicts to the CSV file `output`, and sum them up.

    `device` is a name, by default `YETT_DEVICE` or `sim`, or a connection, which stays open.
    `progress` gets the number of records judged so far, and their share of the input.
    """
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    if output is not None:
        check_output(output, paths if isinstance(model, Model) else [model, *paths])
    model_name = "the model" if isinstance(model, Model) else os.fspath(model)
    model = model if isinstance(model, Model) else load_model(model)
    chunks = read_records(
        paths,
        model.schema,
        label=label,
        usual_label=model.label or "label",
        usual_classes=model.provenance.get("data", {}).get("classes", ()),
        needed_by=model_name,
    )
    tally = Tally()
    with ExitStack() as stack:
        # Most bad files show it at once, and should not have to wait for a simulator.
        first = next(chunks, None)
        if first is None:
            raise DataError(f"there are no rows in {', '.join(map(str, paths))}")
        writer = None
        if output is not None:
            file = stack.enter_context(atomic_write(output))
            if os.fspath(output).endswith(".gz"):
                file = cast(BinaryIO, stack.enter_context(gzip.GzipFile("", "wb", 1, file)))
            writer = VerdictWriter(file, model, labelled=first.labels is not None)
        if device is None or isinstance(device, str):
            device = stack.enter_context(connect(device or default_device(), model=model))
        elif replace:
            stack.callback(device.release)
        device.use(model, replace=replace)

        feed = _Feed(chain([first], chunks), progress)
        started = time.perf_counter()
        for verdicts in device.stream(feed.records(), feed.advance):
            labels = feed.waiting.popleft().labels
            tally.add(verdicts.attack, labels)
            if writer:
                writer.write(verdicts, labels)
        seconds = time.perf_counter() - started
    if progress:
        progress(tally.rows, 1.0)
    return tally.summary(model, [benign] if isinstance(benign, str) else benign, seconds)


class _Feed:
    """Hands records to a device that reads ahead, and keeps each chunk until it is judged."""

    def __init__(self, chunks: Iterator[Chunk], progress: Progress | None) -> None:
        self.waiting: deque[Chunk] = deque()
        self._chunks, self._progress = chunks, progress
        self._read = self._judged = 0
        self._share_per_record = 0.0

    def records(self) -> Iterator[Codes]:
        for chunk in self._chunks:
            self._read += len(chunk.records)
            self._share_per_record = chunk.done / max(self._read, 1)
            self.waiting.append(chunk)
            yield chunk.records

    def advance(self, judged: int) -> None:
        self._judged += judged
        if self._progress:
            self._progress(self._judged, min(self._judged * self._share_per_record, 0.99))
