"""Labelled records that stand for all that a model has learnt, so that it can learn more."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers
from yett_models.codes import CODE_BITS, Codes, Floats
from yett_models.errors import ModelError

# Past its first rows, a class's room grows with this power of its weight. Equal room would leave a
# varied class such as benign traffic too few rows, and false alarms would follow.
_FIRST_ROWS = 32
_ROOM_POWER = 2 / 3


@dataclass(frozen=True, eq=False)
class Exemplars:
    """`target` is a place in the model's classes, and `weight` the rows that each stands for."""

    records: Codes
    target: NDArray[np.int32]
    weight: Floats

    def __len__(self) -> int:
        return len(self.target)

    def check(self, features: int, classes: int) -> None:
        count = self.target.size
        require_integers("the exemplars", self.records, (count, features), 0, (1 << CODE_BITS) - 1)
        require_integers("the exemplars' classes", self.target, (count,), 0, classes - 1)
        if self.weight.shape != (count,) or not np.all((self.weight > 0) & (self.weight < np.inf)):
            raise ModelError("each exemplar needs a positive weight")

    def thinned(self, size: int, seed: int) -> Self:
        """At most `size` of them. Every class keeps its weight, and a rare one most of its rows."""
        if len(self) <= size:
            return self
        kept, weight = thin(self.target, self.weight, size, seed)
        return type(self)(self.records[kept], self.target[kept], weight)


def thin(
    groups: NDArray[np.integer], weight: Floats, size: int, seed: int
) -> tuple[NDArray[np.intp], Floats]:
    """Draw `size` rows, the first from each group in turn. Returns them in order, with weights
    that leave each group's total as it was."""
    order = np.random.default_rng(seed).permutation(len(groups))
    order = order[np.argsort(groups[order], kind="stable")]
    rank = np.arange(len(order)) - np.searchsorted(groups[order], groups[order])
    total = np.bincount(groups, weight)
    turn = np.maximum(rank + 1 - _FIRST_ROWS, 0) / total[groups[order]] ** _ROOM_POWER
    kept = np.sort(order[np.lexsort((rank, turn))[:size]])
    own, left = groups[kept], weight[kept]
    return kept, left * (total[own] / np.bincount(own, left)[own])
