"""The loop itself: judge, take what was mirrored, teach, update, load.

The learner says how long each round is, so the result depends on neither the device nor the time.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from yett.device import Device
from yett.learning.history import History
from yett.learning.kinds import with_benign
from yett.learning.rows import Rows
from yett.learning.totals import MIRROR_COUNTERS, Totals
from yett_gateware.forest.capacity import ForestCapacity
from yett_models.codes import Codes
from yett_models.data.columns import Words
from yett_models.data.spelling import category_key, quote
from yett_models.errors import DataError, ModelError
from yett_models.forest.options import SMALLEST_TREE
from yett_models.learning.learner import Learner
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import EMPTY_BUCKET, Bucket, Mirrored
from yett_models.model import Model
from yett_models.verdicts import MAX_VERDICT_CLASSES

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Course:
    """All that the loop carries from one round to the next. `classes` are all those that the
    learner has been told of, which the live model may not yet have. Learning begins again
    from the `first` model if a label is taken back."""

    learner: Learner
    first: Model
    classes: list[str]
    bucket: Bucket = EMPTY_BUCKET
    totals: Totals = field(default_factory=Totals)
    history: History = field(default_factory=History)

    @property
    def model(self) -> Model:
        return self.learner.model

    def teach(self, mirrored: Mirrored, labels: Sequence[str]) -> None:
        self.learner.teach(mirrored, labels)
        for name in dict.fromkeys(labels):
            self.admit(name, MAX_VERDICT_CLASSES)

    def spend(self, labels: int) -> None:
        """Count these against this stream's budget."""
        self.totals.labels_used += labels
        self.history.count(self.totals.records, labels=labels)

    def admit(self, name: str, most: int) -> bool:
        """Whether this is one of `classes`, to which it is added if there is room."""
        if name in self.classes or category_key(name) in map(category_key, self.classes):
            return True
        if room := len(self.classes) < most:
            self.classes.append(name)
        return room

    def declare(self, harmless: Mapping[str, bool]) -> None:
        """Tell the learner which of these new classes are harmless."""
        options = self.learner.options
        kinds = dict.fromkeys(options.benign, True) | dict(harmless)
        self.learner.options = replace(options, benign=tuple(filter(kinds.get, kinds)))


class Loop:
    """Loads the course's model. A device that fails leaves the course whole, between two steps."""

    def __init__(self, device: Device, course: Course) -> None:
        self._device, self._course = device, course
        self._most_classes = most_classes(device)
        self._warned: set[str] = set()
        self._load()
        device.start_mirroring(course.bucket)
        self._counters = device.status().counters

    def judge(self, rows: Rows) -> Mirrored:
        """If the rows have labels, the learner is told those of the mirrored ones, and no other."""
        course, totals = self._course, self._course.totals
        verdicts = self._device.detect(rows.records)
        mirrored, bucket = self._device.mirrored()
        before, self._counters = self._counters, self._device.status().counters

        course.learner.observe(verdicts, mirrored, bucket)
        start, course.bucket = totals.records, bucket
        totals.records += len(rows.records)
        course.history.reach(totals.records)
        for name in MIRROR_COUNTERS:
            totals.counters[name] += self._counters[name] - before[name]
        if rows.labels is not None:
            positions = np.arange(start, totals.records)
            course.history.score(positions, rows.labels, verdicts.class_index, self.live.classes)
            names = [rows.labels.cell(row) for row in mirrored.position - start]
            if len(known := np.flatnonzero(list(map(self._learnable, names)))):
                course.teach(some_of(mirrored, known), [names[n] for n in known])
                course.spend(len(known))
        return mirrored

    def update(self, *, final: bool = False) -> None:
        """Let the learner retrain, and load whatever it changes."""
        course, totals = self._course, self._course.totals
        update = course.learner.update(final)
        totals.refusals += bool(update.refused)
        totals.rollbacks += bool(update.rolled_back)
        if reason := update.refused or update.rolled_back:
            totals.last_setback = f"after {totals.records:,} records: {reason}"
        if not update.swapped and course.model is self.live:
            return
        swaps = int(course.model.parameters is not self.live.parameters)
        known = totals.new_classes
        gained = dict.fromkeys([*known, *update.new_classes])
        totals.new_classes = [name for name in gained if name in course.classes]
        self._count(swaps)
        try:
            self._load()
        except ModelError as error:  # nothing was written
            if not (swaps and course.learner.roll_back()):
                raise
            self._warn_once("a new model was not loaded, and the old one runs on: %s", error)
            totals.new_classes = known
            self._count(-swaps)
            totals.refusals += 1
            self._load()

    def _learnable(self, name: str) -> bool:
        """One class too many would have every later model refused."""
        if name and not self._course.admit(name, self._most_classes):
            message = "%s holds %d classes, so %s and any further new ones are not learnt"
            self._warn_once(message, self._device.name, self._most_classes, quote(name))
            return False
        return bool(name)

    def _warn_once(self, message: str, *values: object) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning(message, *values)

    def _count(self, swaps: int) -> None:
        self._course.totals.swaps += swaps
        self._course.history.count(self._course.totals.records, swaps=swaps)

    def _load(self) -> None:
        self._device.load(self._course.model, self._course.learner.mirroring)
        self.live = self._course.model


def some_of(mirrored: Mirrored, rows: NDArray[np.intp]) -> Mirrored:
    position, reasons, verdicts, records = mirrored
    return Mirrored(position[rows], reasons[rows], verdicts.take(rows), records[rows])


def begin(model: Model, options: LearnOptions, device: Device) -> Course:
    """With a learner whose forests the device can hold."""
    if capacity := _capacity(device):
        nodes = min(options.nodes, capacity.safe_nodes)
        options = replace(options, nodes=nodes, trees=min(options.trees, nodes // SMALLEST_TREE))
    model = with_benign(model, options.benign)
    return Course(Learner.start(model, options), model, list(model.classes))


def most_classes(device: Device) -> int:
    return capacity.classes if (capacity := _capacity(device)) else MAX_VERDICT_CLASSES


def _capacity(device: Device) -> ForestCapacity | None:
    """None for the reference, which has no limits."""
    sizes = device.status().engines.get("forest")
    return ForestCapacity(**sizes) if sizes else None


def learn_records(
    model: Model, records: Codes, labels: Iterable[str], device: Device, options: LearnOptions
) -> Course:
    """Run the loop on records in memory, with no file. The result has the last `model`, the
    `totals` and the `history`."""
    stream = Rows(records, Words.of(labels))
    if len(stream.labels or ()) != len(records):
        raise DataError(f"each of the {len(records):,} records needs a label, or an empty string")
    course = begin(model, options, device)
    loop = Loop(device, course)
    while (start := course.totals.records) < len(records):
        loop.judge(stream.take(slice(start, start + course.learner.round_records)))
        loop.update()
    loop.update(final=True)
    return course
