"""What a command shows on standard error while it works: warnings and progress."""

import logging
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from yett.cli.text import print_message

_PACKAGES = ("yett", "yett_soc", "yett_gateware", "yett_models")
_SECONDS_BETWEEN_LINES = 10

Advance = Callable[[float, str], None]


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "warning: " if record.levelno >= logging.WARNING else ""
        print_message(prefix + record.getMessage())


@contextmanager
def logging_to_terminal() -> Iterator[None]:
    """Show Yett's own messages, once each, whatever other libraries do to the root logger."""
    handler = _Messages()
    before = [(log, log.level, log.propagate) for log in map(logging.getLogger, _PACKAGES)]
    for log, _, _ in before:
        log.addHandler(handler)
        log.setLevel(logging.INFO)
        log.propagate = False
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_message(f"warning: {message}")
            yield
    finally:
        for log, level, propagate in before:
            log.removeHandler(handler)
            log.setLevel(level)
            log.propagate = propagate


@contextmanager
def progress(title: str) -> Iterator[Advance]:
    """Yield a function that takes the share done and a note. Nothing shows until it is called."""
    with (_bar if sys.stderr.isatty() else _sparse_lines)(title) as advance:
        yield advance


@contextmanager
def _bar(title: str) -> Iterator[Advance]:
    from rich import progress as bars
    from rich.console import Console

    bar = bars.Progress(
        bars.TextColumn(title),
        bars.BarColumn(),
        bars.TaskProgressColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=Console(stderr=True),
        redirect_stdout=False,
        refresh_per_second=4,
    )

    def advance(share: float, note: str) -> None:
        if not bar.tasks:
            bar.add_task(note, total=1)
            bar.start()
        bar.update(bar.task_ids[0], completed=share, description=note)

    try:
        yield advance
    finally:
        if bar.tasks:
            bar.stop()


@contextmanager
def _sparse_lines(title: str) -> Iterator[Advance]:
    due = 0.0
    unsaid = ""

    def advance(share: float, note: str) -> None:
        nonlocal due, unsaid
        unsaid = f"{title} {int(share * 100)}% {note}".rstrip()
        if time.monotonic() >= due:
            print_message(unsaid)
            due, unsaid = time.monotonic() + _SECONDS_BETWEEN_LINES, ""

    yield advance
    if unsaid:
        print_message(unsaid)
