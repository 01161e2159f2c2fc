"""How a run went over time, in a fixed number of bins however long its stream is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.data.columns import Words
from yett_models.data.spelling import category_key
from yett_models.model import Tensors

BINS = 128

Counts = NDArray[np.int64]

_key = lru_cache(maxsize=4096)(category_key)


def _zeros(*shape: int) -> Counts:
    return np.zeros((BINS, *shape), np.int64)


@dataclass(eq=False)
class History:
    """Each bin covers `width` records. For each of `classes` it counts the `rows` whose true class
    is known, and those that the model of the moment got `right`, before it could learn from them.
    """

    width: int = 1
    classes: list[str] = field(default_factory=list)
    rows: Counts = field(default_factory=lambda: _zeros(0))
    right: Counts = field(default_factory=lambda: _zeros(0))
    labels: Counts = field(default_factory=_zeros)
    swaps: Counts = field(default_factory=_zeros)

    def score(
        self,
        positions: NDArray[np.int64],
        truth: Words,
        called: NDArray[np.integer],
        classes: Sequence[str],
    ) -> None:
        """`called` has places in `classes`. A row whose truth is blank is left out."""
        present = truth.counts()
        places = {_key(name): place for place, name in enumerate(self.classes)}
        for name in present:
            if name and _key(name) not in places:
                places[_key(name)] = len(self.classes)
                self.classes.append(name)
                self.rows, self.right = (np.c_[old, _zeros()] for old in (self.rows, self.right))
        true = truth.map(lambda name: places.get(_key(name), -1), np.int64)
        hit = np.array([places.get(_key(name), -1) for name in classes])[called] == true
        self.reach(int(positions.max(initial=0)) + 1)
        cells = positions // self.width * len(self.classes) + true
        for counts, chosen in ((self.rows, true >= 0), (self.right, hit & (true >= 0))):
            counts += np.bincount(cells[chosen], minlength=counts.size).reshape(counts.shape)

    def clear_scores(self) -> None:
        self.classes, self.rows, self.right = [], _zeros(0), _zeros(0)

    def count(self, records: int, *, labels: int = 0, swaps: int = 0) -> None:
        """What happened once this many records had been judged."""
        self.reach(records)
        place = max(records - 1, 0) // self.width
        self.labels[place] += labels
        self.swaps[place] += swaps

    def reach(self, records: int) -> None:
        while records > BINS * self.width:
            self.width *= 2
            for counts in self._counts().values():
                counts[: BINS // 2] = counts[0::2] + counts[1::2]
                counts[BINS // 2 :] = 0

    def _counts(self) -> Tensors:
        return {"rows": self.rows, "right": self.right, "labels": self.labels, "swaps": self.swaps}

    def pack(self) -> tuple[dict[str, Any], Tensors]:
        return {"width": self.width, "classes": self.classes}, self._counts()

    @classmethod
    def unpack(cls, settings: dict[str, Any], tensors: Tensors) -> Self:
        counts: dict[str, Any] = {name: each.copy() for name, each in tensors.items()}
        return cls(**settings, **counts)
