"""Writing files so that a failure leaves the old content in place."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from yett_models.errors import YettError


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a file that takes the place of `path` only if the block ends without an exception."""
    if Path(path).is_char_device() or Path(path).is_fifo():
        # A rename would replace /dev/null or a pipe with a plain file.
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    if target.is_dir():
        raise YettError(f"cannot write {path}: it is a folder")
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}.part")
    try:
        file = draft.open("xb")
    except OSError as error:
        raise YettError(f"cannot write {path}: {error.strerror}") from error
    try:
        with file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
