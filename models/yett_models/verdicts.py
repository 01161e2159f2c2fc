"""What an engine says of a run of records."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

# On a wire a verdict starts with one 32-bit word: the signed score in the low bits, then the class,
# and the attack flag on top. Any details follow, in words whose meaning is the engine's.
SCORE_BITS = 24
CLASS_BITS = 7
ATTACK_BIT = SCORE_BITS + CLASS_BITS

MAX_VERDICT_CLASSES = 1 << CLASS_BITS
# No engine scores this low. It marks a record that was not judged, with a `Fault` for its class.
FAULT_SCORE = -(1 << SCORE_BITS - 1)


class Fault(IntEnum):
    """Why a program gave no verdict."""

    NO_SUCH_INSTRUCTION = 1
    NO_SUCH_LAYER = 2
    BAD_ADDRESS = 3
    NO_VERDICT = 4  # it ran past its last instruction
    TOO_LONG = 5

    def __str__(self) -> str:
        return f"error {self.value} ({self.name.lower().replace('_', ' ')})"


FAULT_BITS = max(Fault).bit_length()


class Verdicts(NamedTuple):
    """One entry per record. `version` is that of the model on the device, or 0 off a device.

    `class_index` is a place in the model's `classes`, and `details` has a row of words each.
    """

    score: NDArray[np.int32]
    attack: NDArray[np.bool_]
    version: NDArray[np.uint32]
    class_index: NDArray[np.uint8]
    details: NDArray[np.uint32]

    @classmethod
    def of(
        cls,
        score: NDArray[np.int32],
        attack: NDArray[np.bool_],
        class_index: NDArray[np.uint8] | None = None,
        details: NDArray[np.uint32] | None = None,
    ) -> "Verdicts":
        """With no `class_index`, the classes are benign and attack."""
        return cls(
            score,
            attack,
            np.zeros(len(score), np.uint32),
            attack.astype(np.uint8) if class_index is None else class_index,
            np.empty((len(score), 0), np.uint32) if details is None else details,
        )

    @classmethod
    def faulty(cls, fault: Fault, details: NDArray[np.uint32]) -> "Verdicts":
        score = np.full(len(details), FAULT_SCORE, np.int32)
        return cls.of(
            score, np.zeros_like(score, np.bool_), np.full_like(score, fault, np.uint8), details
        )

    @classmethod
    def join(cls, parts: Sequence["Verdicts"]) -> "Verdicts":
        """Where a swap changed the number of details, the shorter rows end in zeros."""
        parts = [cls.of(np.empty(0, np.int32), np.empty(0, np.bool_)), *parts]
        words = max(part.details.shape[1] for part in parts)
        even = (part._widened(words) for part in parts)
        return cls(*map(np.concatenate, zip(*even, strict=True)))

    def by(self, version: int) -> "Verdicts":
        return self._replace(version=np.full(len(self.score), version, np.uint32))

    def take(self, rows: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Verdicts":
        return Verdicts(*(cast(NDArray[Any], field[rows]) for field in self))

    def _widened(self, words: int) -> "Verdicts":
        missing = words - self.details.shape[1]
        if not missing:
            return self
        return self._replace(details=np.pad(self.details, [(0, 0), (0, missing)]))


def pack_verdicts(verdicts: Verdicts) -> NDArray[np.uint32]:
    """A row of words for each."""
    first = verdicts.score.astype(np.uint32) & (1 << SCORE_BITS) - 1
    first |= verdicts.class_index.astype(np.uint32) << SCORE_BITS
    first |= verdicts.attack.astype(np.uint32) << ATTACK_BIT
    return np.column_stack([first, verdicts.details])


def unpack_verdicts(rows: NDArray[np.uint32], version: int = 0) -> Verdicts:
    first, spare = rows[:, 0], 32 - SCORE_BITS
    return Verdicts(
        (first << spare).view(np.int32) >> spare,
        first >> ATTACK_BIT == 1,
        np.full(len(rows), version, np.uint32),
        (first >> SCORE_BITS & MAX_VERDICT_CLASSES - 1).astype(np.uint8),
        rows[:, 1:],
    )
