"""All that a run needs in order to go on, and the file that keeps it."""

import glob
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from yett.learning.history import History
from yett.learning.loop import Course
from yett.learning.queries import Queries
from yett.learning.totals import Totals
from yett_models.archive import part_of, read_archive, reading, within, write_archive
from yett_models.errors import ModelError, YettError
from yett_models.learning.learner import Learner
from yett_models.mirroring import Bucket
from yett_models.model import Model, Tensors, digest
from yett_models.model_file import pack_model, unpack_model

log = logging.getLogger(__name__)

FORMAT_VERSION = 1


@dataclass
class Call:
    """What tells one run from another. `head` is the digest of the first rows, and `digest` that
    of all that were judged.

    Models are known by `identity`. The run began at `origin`. If it learns in place, its input
    may since have become the model that was `given` when it last started, or one of those that
    were `written` last.
    """

    settings: dict[str, Any]
    head: int
    origin: str
    given: str
    written: list[str] = field(default_factory=list)
    digest: int = 0
    finished: bool = False


def identity(model: Model) -> str:
    return digest([model.fingerprint, model.classes], {}).hex()[:16]


@dataclass(eq=False)
class State:
    call: Call
    course: Course
    queries: Queries

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        course = self.course
        description = {
            "format": FORMAT_VERSION,
            "call": asdict(self.call),
            "totals": asdict(course.totals),
            "classes": course.classes,
            "bucket": list(map(int, course.bucket)),
        }
        tensors: Tensors = {}
        for name, (settings, own) in {
            "learner": course.learner.pack(),
            "first": pack_model(course.first),
            "history": course.history.pack(),
            "queries": self.queries.pack(),
        }.items():
            description[name] = settings
            tensors |= within(name, own)
        return description, tensors

    @classmethod
    def unpack(cls, description: dict[str, Any], tensors: Tensors) -> Self:
        def part(name: str) -> tuple[dict[str, Any], Tensors]:
            return description[name], part_of(name, tensors)

        course = Course(
            Learner.unpack(*part("learner")),
            unpack_model(*part("first")),
            description["classes"],
            Bucket(*description["bucket"]),
            Totals(**description["totals"]),
            History.unpack(*part("history")),
        )
        return cls(Call(**description["call"]), course, Queries.unpack(*part("queries")))


class StateFile:
    """Each checkpoint is written twice, so that damage to one file loses nothing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.spare = path.with_name(f"{path.name}.spare")

    @contextmanager
    def locked(self) -> Iterator[None]:
        real = self.path.resolve()
        try:
            held = FileLock(real.with_name(f".{real.name}.lock")).acquire(blocking=False)
        except Timeout as error:
            raise YettError(
                f"another run is using {self.path}; wait for it, or give another -o and --state"
            ) from error
        with held:
            # A killed run may leave drafts.
            for draft in real.parent.glob(f".{glob.escape(real.name)}.*.part"):
                draft.unlink()
            yield

    def save(self, state: State) -> None:
        packed = state.pack()
        for path in (self.path, self.spare):
            write_archive(path, *packed)

    def load(self, *, set_aside: bool = False) -> State | None:
        """`set_aside` renames a state that is past saving, where otherwise it is an error."""
        if not self.path.exists():
            if self.spare.exists():  # only a person removes the state, perhaps by mistake
                kept = self.spare.replace(self.path.with_name(f"{self.path.name}.deleted"))
                log.warning(
                    "%s is gone, so its run is given up; rename %s to have it back",
                    self.path,
                    kept,
                )
            return None
        try:
            return _read(self.path)
        except ModelError as error:
            damage = error
        try:
            state = _read(self.spare)
        except ModelError:
            if not set_aside:
                raise ModelError(
                    f"{damage}, and it has no sound spare. The output and any answers are "
                    "untouched. To go on from what was learnt, give the output as MODEL, with "
                    "--restart"
                ) from damage
            kept = self.path.replace(self.path.with_name(f"{self.path.name}.corrupt"))
            log.warning("%s; it is now %s", damage, kept)
            return None
        log.warning("%s; its copy %s is sound, so nothing is lost", damage, self.spare)
        return state


def _read(path: Path) -> State:
    with reading(path, "a state of `yett learn`"):
        return State.unpack(*read_archive(path, FORMAT_VERSION))
