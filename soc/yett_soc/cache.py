"""Builds, cached by content in the user's cache folder."""

import hashlib
import os
import shutil
import signal
import subprocess
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from yett_models.errors import ToolError

_LOG_LINES = 15
_WATCH_SECONDS = 1.0

Watch = Callable[[], None]


def cache_folder() -> Path:
    return Path(os.environ.get("YETT_CACHE") or user_cache_path("yett")).absolute()


def cached(kind: str, inputs: Iterable[str | bytes], build: Callable[[Path], None]) -> Path:
    """The folder that `build` filled for these inputs. It appears whole or not at all, and a
    second process that wants the same one waits for the first."""
    key = hashlib.sha256()
    for item in inputs:
        key.update(hashlib.sha256(item.encode() if isinstance(item, str) else item).digest())
    folder = cache_folder() / kind / key.hexdigest()[:24]
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.with_suffix(".lock")):
        if not folder.is_dir():
            draft = folder.with_suffix(".draft")
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            try:
                build(draft)
                draft.rename(folder)
            finally:
                shutil.rmtree(draft, ignore_errors=True)
    return folder


def run_tool(
    command: Sequence[str | Path], purpose: str, folder: Path, watch: Watch = lambda: None
) -> None:
    """Run a build step quietly, and call `watch` now and then. An interruption, or an exception
    from `watch`, ends everything that it started."""
    # An enclosing make's job server does not reach here, and its flags do not apply.
    environment = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    # A compiler that is killed leaves its temporary files, so they go where the build's do.
    environment["TMPDIR"] = str(folder.absolute())
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        start_new_session=True,
    ) as process:
        try:
            output = None
            while output is None:
                try:
                    output = process.communicate(timeout=_WATCH_SECONDS)[0]
                except subprocess.TimeoutExpired:
                    watch()
        except BaseException:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    if process.returncode:
        raise ToolError("\n".join([f"{purpose} failed:", *output.splitlines()[-_LOG_LINES:]]))
