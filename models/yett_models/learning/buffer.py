"""The replay buffer: labelled records, and what became of each."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.exemplars import Exemplars, thin

# The position and the generation of a row that came with the first model.
INHERITED = -1

Classes = NDArray[np.int32]
Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Buffer:
    """Rows in the order that they were labelled. The first three fields are those of `Exemplars`.

    A row was mirrored at `position`, and labelled after `generation` retrainings. The live model
    then `judged` it, and there were `known` classes. It is `learnt` once a retrained forest has
    been sure of it. A `doubted` row did harm, and is kept but no longer trained on.
    """

    records: Codes
    target: Classes
    weight: Floats
    position: NDArray[np.int64]
    generation: NDArray[np.int64]
    judged: Classes
    known: Classes
    learnt: Flags
    doubted: Flags

    @classmethod
    def of(
        cls,
        rows: Exemplars,
        judged: NDArray[np.integer],
        known: int,
        position: NDArray[np.int64] | int = INHERITED,
        generation: int = INHERITED,
    ) -> Self:
        count = len(rows)
        return cls(
            rows.records.astype(np.uint16),
            rows.target.astype(np.int32),
            rows.weight.astype(np.float64),
            np.full(count, position, np.int64),
            np.full(count, generation, np.int64),
            judged.astype(np.int32),
            np.full(count, known, np.int32),
            np.zeros(count, np.bool_),
            np.zeros(count, np.bool_),
        )

    def __len__(self) -> int:
        return len(self.target)

    @property
    def mistaken(self) -> Flags:
        return self.judged != self.target

    @property
    def trusted(self) -> Exemplars:
        rows = self.take(~self.doubted)
        return Exemplars(rows.records, rows.target, rows.weight)

    def fresh(self, generation: int) -> Flags:
        """The trusted rows that came in this generation."""
        return (self.generation == generation) & ~self.doubted

    def take(self, rows: NDArray[np.intp] | Flags) -> Self:
        return type(self)(*(field[rows] for field in vars(self).values()))

    def join(self, later: Self) -> Self:
        fields = zip(vars(self).values(), vars(later).values(), strict=True)
        return type(self)(*map(np.concatenate, fields))

    def thinned(self, size: int, seed: int) -> Self:
        """As exemplars are. Doubted rows make one class of their own, so that
        they never push out the trusted rows of theirs."""
        if len(self) <= size:
            return self
        groups = np.where(self.doubted, self.target.max() + 1, self.target)
        kept, weight = thin(groups, self.weight, size, seed)
        return replace(self.take(kept), weight=weight)
