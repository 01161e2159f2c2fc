"""What an engine says of a run of records."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# On a wire a verdict is one 32-bit word: the signed score in the low bits, the attack flag on top.
SCORE_BITS = 24
ATTACK_BIT = 31


class Verdicts(NamedTuple):
    """One entry per record. `version` is that of the model on the device, or 0 off a device."""

    score: NDArray[np.int32]
    attack: NDArray[np.bool_]
    version: NDArray[np.uint32]

    @classmethod
    def of(
        cls, score: NDArray[np.int32], attack: NDArray[np.bool_], version: int = 0
    ) -> "Verdicts":
        return cls(score, attack, np.full(len(score), version, np.uint32))

    @classmethod
    def join(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        empty = cls.of(np.empty(0, np.int32), np.empty(0, np.bool_))
        return cls(*(np.concatenate(field) for field in zip(empty, *parts, strict=True)))


def pack_verdicts(verdicts: Verdicts) -> NDArray[np.uint32]:
    score = verdicts.score & (1 << SCORE_BITS) - 1
    return (score | verdicts.attack.astype(np.int64) << ATTACK_BIT).astype(np.uint32)


def unpack_verdicts(words: NDArray[np.uint32], version: int = 0) -> Verdicts:
    spare = 32 - SCORE_BITS
    return Verdicts.of((words << spare).view(np.int32) >> spare, words >> ATTACK_BIT == 1, version)
