"""Whether a candidate forgets, and whether the last swap did harm."""

from typing import NamedTuple

import numpy as np

from yett_models.data.spelling import quote
from yett_models.learning.buffer import Buffer, Classes, Flags
from yett_models.model import Model

# The shares of a class's learnt rows that may go to classes that were known when the rows were
# labelled, and to any. A new class that overlaps an old one has a right to some of its ground.
_LOSS_TO_KNOWN = 0.1
_LOSS_TO_ANY = 0.5
# Rows beyond those shares, since pruning alone can cost a small class a few.
_SLACK = 2
_LEAST_HARM = 8
_HARM_OVER_GAIN = 4


class Harm(NamedTuple):
    """`culprits` are the buffer's rows that taught it."""

    reason: str
    culprits: Flags


def forgetting(candidate: Model, called: Classes, buffer: Buffer, generation: int) -> Harm | None:
    """`called` is the candidate's class for each row. The measure is all that any live model has
    learnt, so small losses cannot add up from swap to swap."""
    learnt = buffer.learnt & ~buffer.doubted
    lost = learnt & (called != buffer.target)
    to_known = lost & (called < buffer.known)
    fresh = buffer.generation == generation

    def count(rows: Flags) -> Classes:
        return np.bincount(buffer.target[rows], minlength=len(candidate.classes)).astype(np.int32)

    for losses, share, suspects in (
        (to_known, _LOSS_TO_KNOWN, buffer.generation >= 0),
        (lost, _LOSS_TO_ANY, fresh),
    ):
        excess = count(losses) - share * count(learnt) - _SLACK
        if excess.max() > 0:
            worst = int(excess.argmax())
            reason = (
                f"the candidate forgets {count(lost)[worst]:,} of the {count(learnt)[worst]:,} "
                f"learnt rows of {quote(candidate.classes[worst])}"
            )
            victims = losses & (excess > 0)[buffer.target]
            return Harm(reason, suspects & _contradicting(buffer, victims, called))
    return None


def regression(previous: Model, buffer: Buffer, generation: int) -> Harm | None:
    """Compare the live model with the one before it, on fresh labels, which neither has seen."""
    fresh = buffer.generation == generation
    if (fresh & buffer.mistaken).sum() < _LEAST_HARM:
        return None
    was_right = fresh.copy()
    was_right[fresh] = previous.judge(buffer.records[fresh]).class_index == buffer.target[fresh]
    broken, mended = was_right & buffer.mistaken, fresh & ~was_right & ~buffer.mistaken
    if broken.sum() < _LEAST_HARM + _HARM_OVER_GAIN * mended.sum():
        return None
    reason = (
        f"of {fresh.sum():,} new labels, the last swap made {broken.sum():,} wrong and "
        f"{mended.sum():,} right"
    )
    taught = buffer.generation == generation - 1
    return Harm(reason, taught & _contradicting(buffer, broken, buffer.judged))


def _contradicting(buffer: Buffer, victims: Flags, called: Classes) -> Flags:
    """Rows that were judged to be of a victim's class, and labelled as what it is now `called`."""
    classes = max(called.max(), buffer.target.max(), buffer.judged.max()) + 1
    taken = np.zeros((classes, classes), np.bool_)
    taken[buffer.target[victims], called[victims]] = True
    return taken[buffer.judged, buffer.target] & ~buffer.doubted
