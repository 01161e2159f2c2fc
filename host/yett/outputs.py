"""Finding out before the long work that its result could not be saved."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from yett_models.errors import YettError
from yett_models.files import atomic_write

FilePath = str | os.PathLike[str]


class _TrialOver(Exception):
    pass


def check_output(output: FilePath, inputs: Iterable[FilePath] = ()) -> None:
    """Raise `YettError` if `output` cannot be written, or would take the place of an input."""
    path = Path(output)
    if path.is_fifo() or path.is_char_device():
        return
    if os.fspath(output).endswith(os.sep):
        raise YettError(f"cannot write {output}: it names a folder")
    for source in map(Path, inputs):
        if path.exists() and source.exists() and path.samefile(source):
            raise YettError(f"cannot write {output}: it is one of the inputs")
    with suppress(_TrialOver), atomic_write(path):
        raise _TrialOver
