"""The details of a kNN verdict.

The first word is the winner's votes. Each neighbour follows, nearest first, as two words: its index
with its class above, and its distance.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.knn.integer import INDEX_BITS
from yett_models.verdicts import Verdicts


def detail_words(neighbours: int) -> int:
    return 1 + 2 * neighbours


class Neighbours(NamedTuple):
    """`votes` has an entry for each record, and the others a row, nearest first."""

    votes: NDArray[np.uint32]
    reference: NDArray[np.uint32]
    class_index: NDArray[np.uint32]
    distance: NDArray[np.uint32]

    @classmethod
    def of(cls, verdicts: Verdicts) -> Self:
        words = verdicts.details
        classes, references = np.divmod(words[:, 1::2], 1 << INDEX_BITS)
        return cls(words[:, 0], references, classes, words[:, 2::2])

    def details(self) -> NDArray[np.uint32]:
        words = np.empty((len(self.votes), detail_words(self.distance.shape[1])), np.uint32)
        words[:, 0] = self.votes
        words[:, 1::2] = self.reference | self.class_index << INDEX_BITS
        words[:, 2::2] = self.distance
        return words
