"""Whether a candidate forgets, and whether the last swap did harm."""

from typing import NamedTuple

import numpy as np

from yett_models.data.spelling import quote
from yett_models.learning.buffer import INHERITED, Buffer, Flags
from yett_models.model import Model

# How much of the vote on a class's learnt rows may go to classes that were known when the rows
# were labelled, and to any. A new class that overlaps an old one has a right to some of its ground.
_LOSS_TO_KNOWN = 0.15
_LOSS_TO_ANY = 0.5
# In rows, beyond those shares, since pruning alone can cost a small class a few.
_SLACK = 2
# A row on a border goes either way by chance, so only a lead of this much of the vote counts.
_SURE = 0.7
# A contradiction goes on while this many of the latest rows are doubted for it.
_ONGOING, _LATEST = 4, 32
_LEAST_HARM = 8
_HARM_OVER_GAIN = 4


class Harm(NamedTuple):
    """`culprits` are the buffer's rows that taught it."""

    reason: str
    culprits: Flags


def mastered(model: Model, buffer: Buffer) -> Flags:
    """The rows that a forest has right, and is sure of."""
    verdicts = model.judge(buffer.records)
    sure = model.parameters.margin(verdicts.score) >= _SURE
    return sure & (verdicts.class_index == buffer.target)


def forgetting(candidate: Model, live: Model, buffer: Buffer, generation: int) -> Harm | None:
    """The measure is all that was ever learnt, so small losses cannot add up from swap to swap.

    It counts votes and not verdicts. The candidate was trained on these rows, and has each of
    them right well after it has lost the ground between them.
    """
    votes = candidate.parameters.margin(candidate.judge(buffer.records).details.view(np.int32))
    classes = np.arange(len(candidate.classes))
    own = classes == buffer.target[:, np.newaxis]
    to_any = np.where(own, 0, votes)
    to_known = np.where(classes < buffer.known[:, np.newaxis], to_any, 0)
    held = buffer.learnt | mastered(live, buffer)
    for rows, lost, share, suspects in (
        (buffer.learnt, to_known, _LOSS_TO_KNOWN, buffer.generation != INHERITED),
        (held, to_any, _LOSS_TO_ANY, buffer.fresh(generation)),
    ):
        counted = rows & ~buffer.doubted
        sizes, losses = own[counted].sum(axis=0), np.zeros((len(classes), len(classes)))
        np.add.at(losses, buffer.target[counted], lost[counted])
        excess = losses.sum(axis=1) - share * sizes - _SLACK
        if excess[worst := int(excess.argmax())] > 0:
            reason = (
                f"the candidate gives other classes {losses[worst].sum() / sizes[worst]:.0%} of "
                f"its vote on the {sizes[worst]:,} learnt rows of {quote(candidate.classes[worst])}"
            )
            taken = (excess > 0)[:, np.newaxis] & (losses > losses.max(axis=1, keepdims=True) / 4)
            return Harm(reason, suspects & _contradicting(buffer, taken))
    return None


def regression(previous: Model, classes: int, buffer: Buffer, generation: int) -> Harm | None:
    """Compare the live model with the one before it, on fresh labels, which neither has seen."""
    fresh = buffer.fresh(generation)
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
    taken = np.zeros((classes, classes), np.bool_)
    taken[buffer.target[broken], buffer.judged[broken]] = True
    return Harm(reason, buffer.fresh(generation - 1) & _contradicting(buffer, taken))


def repeating(buffer: Buffer, new: Buffer, classes: int) -> Flags:
    """The `new` rows that say again what has just done harm."""
    latest = buffer.take(np.arange(len(buffer))[-_LATEST:])
    doubted = np.zeros((classes, classes), np.intp)
    np.add.at(doubted, (latest.judged, latest.target), latest.doubted)
    return _contradicting(new, doubted >= _ONGOING)


def _contradicting(buffer: Buffer, taken: Flags) -> Flags:
    """Rows judged to be of class `a` and labelled `b`, where `taken[a, b]`: `b` took from `a`."""
    return taken[buffer.judged, buffer.target] & ~buffer.doubted
