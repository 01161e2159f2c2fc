"""Clocks and gauges that benchmarks share."""

import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

# A child's own peak starts at its parent's size, so a small parent stands between.
_GAUGE = (
    "import resource, subprocess, sys;"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Cost(NamedTuple):
    seconds: float
    peak_mib: float


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def best_seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of a few runs, after one that compiles and fills caches."""
    job()
    return min(seconds(job) for _ in range(repeats))


def run_yett(*arguments: str | Path) -> Cost:
    """Run a command as a user would."""
    command = [sys.executable, "-c", _GAUGE, sys.executable, "-m", "yett", *map(str, arguments)]
    start = time.perf_counter()
    run = subprocess.run(command, capture_output=True, text=True)
    if run.returncode:
        raise RuntimeError(run.stderr)
    return Cost(time.perf_counter() - start, int(run.stdout) / 1024)
