"""From a model and test rows to a standalone testbed: written, simulated, and built for a board."""

import logging
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from yett.bitstream_file import build_figures, move_aside, write_bitstream
from yett.class_counts import trained_labels
from yett.outputs import FilePath, check_output
from yett.testbed_samples import FEWER_ROWS, Samples, read_samples
from yett_gateware.engines import CAPACITIES, Capacity
from yett_gateware.testbed.design import Testbed
from yett_gateware.testbed.ports import VERILOG
from yett_models.data.spelling import name_list
from yett_models.errors import ModelError, YettError
from yett_models.files import atomic_write
from yett_models.model import Model
from yett_models.model_file import load_model
from yett_soc.boards.catalogue import Board, Design
from yett_soc.boards.fit import TooLarge, check_fit, least_bram
from yett_soc.boards.sources import check_packages
from yett_soc.profiles import Profile
from yett_soc.testbed import simulation
from yett_soc.testbed.bitstream import TESTBED_BOARDS, build_bitstream

log = logging.getLogger(__name__)


class BadCapacity(YettError, ValueError):
    """No core has the size that was asked for."""


@dataclass(frozen=True)
class TestbedSummary:
    """`samples_done`, `successes` and the cycles are the simulation's. `build` has the figures of
    the bitstream, if a board was named."""

    output: str
    files: list[str]
    engine: str
    capacity: dict[str, int]
    samples_done: int
    successes: int
    reference_successes: int
    training_cycles: int
    test_cycles: int
    board: str | None
    build: dict[str, Any] | None

    def to_json(self) -> dict[str, Any]:
        result = asdict(self)
        build = result.pop("build") or {"bitstream": None}
        return result | {"accuracy": self.successes / self.samples_done} | build


def build_testbed(
    model: Model | FilePath,
    data: FilePath | Sequence[FilePath] | Samples,
    output: FilePath = "testbed",
    *,
    label: str | None = None,
    benign: str | Sequence[str] = (),
    board: str | None = None,
    seeds: int = 5,
    progress: Callable[[int, float], None] | None = None,
    **capacities: int,
) -> TestbedSummary:
    """Write a design that tests `model` on the rows of `data` into the folder `output`, simulate
    it, and raise `YettError` unless it counts as the reference does. With `board`, also build it.

    The core is the smallest that holds the model, but for the `capacities` given.
    `progress` gets the samples simulated so far, and their share.
    """
    folder, target = Path(output), check_setting(output, board)
    model = model if isinstance(model, Model) else load_model(model)
    if not isinstance(data, Samples):
        data = read_samples(data, model.schema, label, model.label, trained_labels(model))
    if target:
        data.check_room(target)
    truth = data.truth(model, name_list(benign))
    capacity = _capacity(model, capacities)
    files = Testbed(capacity.build(), capacity.image(model), data.records, truth).files()
    design = Design(target, Profile((capacity,))) if target else None
    if design:
        with _with_remedy():
            check_fit({"bram": least_bram(files[VERILOG])}, design)
    _write(folder, files, data.paths)

    def advance(samples: int) -> None:
        if progress:
            progress(min(samples, len(truth)), min(samples / len(truth), 1.0))

    right = model.judge(data.records).class_index == truth
    trace = simulation.simulate(folder, advance)
    simulation.check_trace(trace, right)
    advance(len(truth))

    figures = None
    if design:
        path = _bitstream(folder, design.board)
        with _with_remedy():
            build = write_bitstream(path, lambda: build_bitstream(design, files, seeds))
        figures = build_figures(build, path)
    trained, last = trace[1], trace[-1]
    return TestbedSummary(
        output=os.fspath(output),
        files=list(files),
        engine=model.engine,
        capacity=asdict(capacity),
        samples_done=int(last["samples_done"]),
        successes=int(last["successes"]),
        reference_successes=int(right.sum()),
        training_cycles=int(trained["cycle"]),
        test_cycles=int(last["cycle"] - trained["cycle"]),
        board=target.name if target else None,
        build=figures,
    )


def check_setting(output: FilePath, board: str | None) -> Board | None:
    """Find out before the long work that a tool is missing, or the folder cannot be one."""
    if board is not None and board.lower() not in TESTBED_BOARDS:
        raise YettError(f"the testbed builds for {' and '.join(TESTBED_BOARDS)}, not {board!r}")
    nearest = next(path for path in (Path(output), *Path(output).parents) if path.exists())
    if not nearest.is_dir():
        raise YettError(f"cannot write {output}: {nearest} is a file; name a folder")
    check_output(nearest / VERILOG)
    simulation.check_tools()
    if board is None:
        return None
    check_packages()
    return TESTBED_BOARDS[board.lower()]


def _capacity(model: Model, chosen: dict[str, int]) -> Capacity:
    if len(model.stages) > 1:
        raise ModelError(f"a testbed has one core, and a {model.engine} model needs two")
    kind = next(kind for kind in CAPACITIES if kind.engine == model.engine)
    if foreign := chosen.keys() - kind.__dataclass_fields__:
        raise BadCapacity(f"a {model.engine} core has no capacity {min(foreign)!r}")
    try:
        capacity = kind.holding(model, **chosen)
    except ValueError as error:
        raise BadCapacity(str(error)) from error
    if misfit := capacity.misfit(model):
        raise ModelError(misfit)
    return capacity


@contextmanager
def _with_remedy() -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        remedy = FEWER_ROWS if error.resource == "bram" else "ask for a less parallel core"
        raise YettError(f"{error}; {remedy}, or train a smaller model") from error


def _bitstream(folder: Path, board: Board) -> Path:
    return folder / f"{board.name}.bit"


def _write(folder: Path, files: dict[str, str], inputs: Sequence[FilePath]) -> None:
    """A bitstream of another design is moved aside, or it would pass for that of these files."""
    folder.mkdir(parents=True, exist_ok=True)
    paths = {folder / name: text.encode() for name, text in files.items()}
    for path in paths:
        check_output(path, inputs)
    if any(path.exists() and path.read_bytes() != content for path, content in paths.items()):
        for board in TESTBED_BOARDS.values():
            if kept := move_aside(_bitstream(folder, board)):
                log.info("moved the earlier design's bitstream to %s", kept)
    with ExitStack() as drafts:
        for path, content in paths.items():
            drafts.enter_context(atomic_write(path)).write(content)
