"""Splitting tables into a training file and a test file."""

import gzip
import logging
import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import Any, cast

import numpy as np

from yett.outputs import FilePath, check_output
from yett_models.data import roles
from yett_models.data.classes import Classes
from yett_models.data.copying import Originals
from yett_models.data.sampling import Flags, held_out
from yett_models.data.sources import Paths, open_tables, path_list
from yett_models.data.spelling import quote
from yett_models.data.table import Table
from yett_models.errors import DataError, YettError
from yett_models.files import atomic_write, is_stream

log = logging.getLogger(__name__)

_QUICK_GZIP = 4
_NOT_WRITTEN = (".zip", ".bz2", ".xz", ".zst", ".xls", ".xlsx")


@dataclass(frozen=True)
class Part:
    """One file of a split. `classes` counts its rows of each class of the whole."""

    path: str
    rows: int
    classes: dict[str, int]
    unlabelled: int


@dataclass(frozen=True)
class Split:
    train: Part
    test: Part
    label: str | None
    stratified: bool
    seed: int


def split_data(
    paths: Paths,
    train: FilePath,
    test: FilePath,
    *,
    test_share: float = 0.25,
    label: str | None = None,
    stratify: bool = True,
    seed: int = 0,
) -> Split:
    """Copy each row of these tables, unchanged and in order, to either `train` or `test`."""
    if not (isinstance(test_share, Real) and 0 < test_share < 1):
        raise DataError(f"the test share must lie between 0 and 1, not {test_share!r}")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise DataError(f"the seed must be a whole number from 0 up, not {seed!r}")
    _check_outputs(train, test, path_list(paths))

    tables = (table for table, _ in open_tables(paths))
    first = next(tables)
    place = _label_column(first, label, stratify)
    originals, classes, targets = Originals(first), Classes(), []
    for batch, order in chain.from_iterable(map(originals.read, chain([first], tables))):
        targets.append(classes.number(batch, None if place is None else order[place]))
    target = np.concatenate(targets)
    strata = target if stratify else np.zeros_like(target)
    tested = held_out(strata, test_share, np.random.default_rng(seed))
    if len(target) == 1:
        raise DataError(f"{first.source} has one row, and a split needs two")
    if not tested.any():
        raise DataError(
            f"no class of {first.source} has two rows, so none can be tested; "
            "name the label column with --label, or give --no-stratify"
        )

    with ExitStack() as undo, atomic_write(train) as train_file:
        _write(originals, ~tested, train, train_file)
        with atomic_write(test) as test_file:
            _write(originals, tested, test, test_file)
            undo.enter_context(_restored_on_failure(test))

    def part(path: FilePath, rows: Flags) -> Part:
        counts, size = classes.count(target[rows]), int(rows.sum())
        return Part(os.fspath(path), size, counts, size - sum(counts.values()))

    parts = part(train, ~tested), part(test, tested)
    for each in parts:
        if absent := [quote(name) for name, rows in each.classes.items() if not rows]:
            listed = ", ".join(absent[:8]) + ", ..." * (len(absent) > 8)
            log.warning("%s has no row of %s", each.path, listed)
    return Split(*parts, None if place is None else first.names[place], stratify, int(seed))


def _check_outputs(train: FilePath, test: FilePath, inputs: list[str]) -> None:
    for output in (train, test):
        check_output(output, inputs)
        if (suffix := Path(output).suffix.lower()) in _NOT_WRITTEN:
            raise YettError(f"cannot write {output} as {suffix}; name a .csv, .csv.gz or .parquet")
    if Path(train).resolve() == Path(test).resolve():
        raise YettError(f"the training and test rows cannot both go to {test}")


def _label_column(table: Table, label: str | None, stratify: bool) -> int | None:
    if label is not None:
        return table.require(label, "--label")
    column = roles.guess_label(table, set())
    if column is None and stratify:
        raise DataError(
            f"{table.source} has no column that is clearly the label; "
            "name it with --label, or give --no-stratify"
        )
    return column


def _write(originals: Originals, rows: Flags, path: FilePath, file: Any) -> None:
    match Path(path).suffix.lower():
        case ".parquet":
            originals.write_parquet(file, rows)
        case ".gz":
            # With no name and no time in its header, the same rows give the same bytes.
            with gzip.GzipFile("", "wb", _QUICK_GZIP, file, mtime=0) as zipped:
                originals.write_text(cast(Any, zipped), rows)
        case _:
            originals.write_text(file, rows)


@contextmanager
def _restored_on_failure(path: FilePath) -> Iterator[None]:
    """Two renames cannot be one, so the first is undone if the second fails."""
    if is_stream(path):
        yield
        return
    target = Path(path).resolve()
    former = target.with_name(f".{target.name}.{secrets.token_hex(4)}.old")
    if target.exists():
        target.replace(former)
    try:
        yield
    except BaseException:
        target.unlink(missing_ok=True)
        if former.exists():
            former.replace(target)
        raise
    former.unlink(missing_ok=True)
