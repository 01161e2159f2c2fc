"""Where trials run: in this process, in joblib's worker processes, or on a Dask cluster."""

import asyncio
import math
import re
import time
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from importlib import metadata
from typing import Any

from yett.sweeps.trials import Outcome, Plan, Trial, outcomes, run_trials
from yett_models.errors import ToolError

CONNECT_SECONDS = 3
WORKER_SECONDS = 10

# Worker processes take a few seconds to start, import the trainer and load its compiled code.
_WORTH_SHARING_SECONDS = 10
_TRIALS_TO_TIME = 3
_TASKS_PER_WORKER = 8
_ADDRESS = re.compile(r"(\w+://)?(\[[\da-fA-F:.]+\]|[\w.-]+):(?P<port>\d{1,5})")

Runner = Callable[[Plan, list[Trial]], Iterator[Outcome]]


@contextmanager
def workers(jobs: int | None, scheduler: str | None) -> Iterator[Runner]:
    """Yield a function that runs trials. A scheduler is reached first, so that it fails early."""
    if scheduler is not None:
        with _cluster(scheduler) as client:
            yield partial(_on_cluster, client, scheduler)
    elif jobs is None:
        yield _here_while_quick
    else:
        yield outcomes if jobs == 1 else partial(_in_processes, jobs)


def _here_while_quick(plan: Plan, trials: list[Trial]) -> Iterator[Outcome]:
    """Start in this process, and share the rest out once that would clearly pay."""
    times, last = [], time.monotonic()
    for outcome in outcomes(plan, trials):
        times.append(time.monotonic() - last)
        yield outcome
        last, left = time.monotonic(), len(trials) - len(times)
        # The first trials also pay for imports and compiling, so the quickest of a few counts.
        ahead = min(times[-_TRIALS_TO_TIME:]) * left if len(times) > 1 else 0
        if ahead > _WORTH_SHARING_SECONDS and (jobs := min(_cores(), left)) > 1:
            break
    else:
        return
    yield from _in_processes(jobs, plan, trials[len(times) :])


def _cores() -> int:
    from joblib import cpu_count

    return cpu_count()


def _in_processes(jobs: int, plan: Plan, trials: list[Trial]) -> Iterator[Outcome]:
    try:
        yield from _on_joblib(min(jobs, len(trials)), plan, trials)
    except BrokenExecutor as error:
        raise ToolError(
            "a worker process ended, perhaps for lack of memory; give a smaller --jobs"
        ) from error


def _on_joblib(jobs: int, plan: Plan, trials: list[Trial]) -> Iterator[Outcome]:
    from joblib import Parallel, delayed

    size = math.ceil(len(trials) / (jobs * _TASKS_PER_WORKER))
    tasks = (delayed(run_trials)(plan, trials[n : n + size]) for n in range(0, len(trials), size))
    # In order, so that a failure is the same one whatever the number of jobs.
    for done in Parallel(jobs, batch_size=1, return_as="generator")(tasks):
        yield from done


def _on_cluster(client: Any, address: str, plan: Plan, trials: list[Trial]) -> Iterator[Outcome]:
    from distributed import KilledWorker
    from joblib import parallel_config

    try:
        jobs = max(sum(client.nthreads().values()), 2)
        with parallel_config("dask", client=client, scatter=[plan]) as config:
            # Finding a cluster of one thread, joblib would do the work in this process.
            config["backend"].effective_n_jobs = lambda _: jobs
            yield from _on_joblib(jobs, plan, trials)
    except (OSError, CancelledError, KilledWorker) as error:
        raise ToolError(
            f"the Dask cluster at {address} failed during the sweep: {error}"
        ) from error


@contextmanager
def _cluster(address: str) -> Iterator[Any]:
    # Dask fills in an address that lacks a host or a port, or starts a cluster of its own.
    parts = _ADDRESS.fullmatch(address)
    if not (parts and 0 < int(parts["port"]) < 1 << 16):
        raise ToolError(f"{address!r} is not a Dask scheduler's address, such as tcp://HOST:8786")
    try:
        from distributed import Client
    except ImportError as error:
        raise ToolError(
            f"--scheduler needs Dask ({error}); "
            "install the `cluster` extra: in Yett's checkout, run `make setup`"
        ) from error
    try:
        # A notebook's thread has an event loop already.
        with ThreadPoolExecutor(1) as thread:
            identity = thread.submit(asyncio.run, _identity(address)).result()
    except Exception as error:  # another kind of server fails Dask's handshake in many ways
        raise ToolError(
            f"no Dask scheduler answers at {address} ({str(error) or 'timed out'}); "
            "check the address, or start one with `dask scheduler`"
        ) from error
    if identity["type"] != "Scheduler":
        raise ToolError(f"{address} is a Dask {identity['type'].lower()}, and not the scheduler")
    with Client(address, set_as_default=False) as client:
        _check_workers(client, address)
        yield client


async def _identity(address: str) -> dict[str, Any]:
    """Dask's client would wait for ever on a port that accepts it and then says nothing."""
    from distributed import Security, rpc

    secure = Security().get_connection_args("client")
    async with asyncio.timeout(CONNECT_SECONDS), rpc(address, connection_args=secure) as server:
        return await server.identity()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise ToolError(
            f"the Dask scheduler at {address} has no workers; start one with `dask worker`"
        ) from error
    ours = metadata.version("yett")
    for worker, theirs in client.run(metadata.version, "yett", on_error="return").items():
        if theirs != ours:
            raise ToolError(f"the Dask worker at {worker} needs Yett {ours} installed")
