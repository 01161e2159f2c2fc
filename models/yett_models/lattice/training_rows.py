"""The rows that training sees: the validation split, distinct rows, and batches drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.lattice.training_axes import ABSENT, UNSEEN_BUCKET, Axis, CategoricalAxis, Places
from yett_models.thresholds import Flags

BATCH_ROWS = 256
_STRAY_ROWS = 24
_STRAY_WEIGHT = 0.005
_STRAY_SHARE = 0.1
_BLANKED_SHARE = 0.02
_RARER_VERDICT_ODDS = 0.02


def split_rows(dataset: Dataset, share: float, seed: int) -> tuple[Flags, Flags]:
    """Which rows to fit and which to validate on, with both verdicts on both sides."""
    _require_both_verdicts(dataset)
    random = np.random.default_rng(seed)
    fitted, held = np.ones(len(dataset), np.bool_), np.zeros(len(dataset), np.bool_)
    for rows in (np.flatnonzero(dataset.attack), np.flatnonzero(~dataset.attack)):
        chosen = random.choice(rows, max(1, round(len(rows) * share)), replace=False)
        held[chosen] = True
        # A lone row has to serve both sides.
        fitted[chosen] = len(rows) == 1
    return fitted, held


def _require_both_verdicts(dataset: Dataset) -> None:
    if dataset.attack.any() and not dataset.attack.all():
        return
    present = [repr(dataset.classes[index]) for index in np.unique(dataset.target)]
    found = ", ".join(present[:8]) + (", ..." if len(present) > 8 else "")
    if not present:
        problem = "there are no labelled rows"
    elif not dataset.attack.any():
        problem = f"every row is benign ({found})"
    elif len(present) == 1:
        problem = f"every row has the class {found}"
    else:
        problem = f"no class is benign (found {found}); name the harmless ones with --benign"
    raise DataError(f"a lattice learns from both benign and attack rows, but {problem}")


@dataclass(frozen=True, eq=False)
class DistinctRows:
    """Each pair of record and verdict once, with the number of its copies."""

    records: Codes
    attack: Flags
    copies: NDArray[np.intp]

    @classmethod
    def of(cls, records: Codes, attack: Flags) -> Self:
        pairs = _as_items(np.c_[records, attack])
        _, first, copies = np.unique(pairs, return_index=True, return_counts=True)
        return cls(records[first], attack[first], copies)

    def __len__(self) -> int:
        return len(self.records)


class Batch(NamedTuple):
    places: Places
    attack: NDArray[np.float32]
    weight: NDArray[np.float32]


class Batches:
    """Draws rows at random, blanks a few cells, and adds strays.

    A stray is a benign row with some features moved anywhere, and counts as a faint attack. Real
    rows outweigh it, so it only decides what no row does: that unfamiliar traffic is suspect.
    """

    def __init__(
        self, rows: DistinctRows, axes: Sequence[Axis], random: np.random.Generator
    ) -> None:
        places = np.stack([axis.places(rows.records[:, axis.column]) for axis in axes], axis=1)
        self._places, self._attack, self._random = places, rows.attack, random
        self._benign = np.flatnonzero(~rows.attack)
        self._ends = _weights(rows).cumsum()
        self._sizes = np.array([len(axis) for axis in axes])
        categorical = np.array([isinstance(axis, CategoricalAxis) for axis in axes])
        # Blanks teach what to do without a value. Where the table has real ones, those teach it.
        self._never_absent = ~(places == ABSENT).any(axis=0)
        self._never_unseen = categorical & ~(places == UNSEEN_BUCKET).any(axis=0)

    def draw(self) -> Batch:
        real = BATCH_ROWS - _STRAY_ROWS
        rows = np.searchsorted(self._ends, self._random.uniform(0, self._ends[-1], real))
        places = self._places[rows]
        luck = self._random.random(places.shape, np.float32)
        places[(luck < _BLANKED_SHARE) & self._never_absent] = ABSENT
        places[(1 - luck < _BLANKED_SHARE) & self._never_unseen] = UNSEEN_BUCKET
        return Batch(
            np.concatenate([places, self._strays()], dtype=np.float32),
            np.concatenate([self._attack[rows], np.ones(_STRAY_ROWS)], dtype=np.float32),
            np.repeat(np.array([1, _STRAY_WEIGHT], np.float32) / real, [real, _STRAY_ROWS]),
        )

    def _strays(self) -> NDArray[np.floating]:
        places = self._places[self._random.choice(self._benign, _STRAY_ROWS)]
        anywhere = self._random.integers(self._sizes, size=places.shape)
        return np.where(self._random.random(places.shape) < _STRAY_SHARE, anywhere, places)


def _weights(rows: DistinctRows) -> Floats:
    """A record weighs the root of its copies, so that a flood does not drown rare attacks.

    Where equal records have both verdicts, they share that weight in their true proportion. A
    verdict too rare to appear in every batch is raised until it does.
    """
    _, record = np.unique(_as_items(rows.records), return_inverse=True)
    weights = rows.copies / np.sqrt(np.bincount(record, rows.copies))[record]
    verdict = rows.attack.astype(np.intp)
    totals = np.bincount(verdict, weights)
    return weights * np.maximum(_RARER_VERDICT_ODDS * totals.max() / totals, 1)[verdict]


def _as_items(matrix: Codes) -> NDArray[np.void]:
    """Each row as one opaque item, which sorts much faster than `unique(axis=0)` does."""
    return np.ascontiguousarray(matrix).view(f"V{matrix[0].nbytes}").ravel()
