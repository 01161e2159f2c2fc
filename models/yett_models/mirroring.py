"""Selective mirroring: which records a device copies to its host, to be labelled.

This is the integer reference, and the firmware equals it bit for bit.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import MAX_SEED, require_whole
from yett_models.codes import Codes
from yett_models.errors import ModelError
from yett_models.model import Model
from yett_models.verdicts import Verdicts

# Shares, chances and bits of entropy have this many bits of fraction.
FRACTION_BITS = 16
ONE = 1 << FRACTION_BITS
TOKEN = 1 << 32
MAX_TOKENS = 1 << 24
MAX_THRESHOLD = (1 << 31) - 1
LOG_TABLE_BITS = 6
LOG_TABLE = np.rint(np.log2(1 + np.arange(1 << LOG_TABLE_BITS) / (1 << LOG_TABLE_BITS)) * ONE)


class Rule(IntEnum):
    """A record's `reasons` have bit `n` set if rule `n` took it."""

    SHARE = 0
    MARGIN = 1
    ENTROPY = 2
    NOVELTY = 3
    RANDOM = 4


class Trigger(NamedTuple):
    """A rule takes a record that passes its `threshold`, with a `chance` out of `ONE`, provided
    that `reserve` whole tokens are then left in the bucket for other rules."""

    threshold: int = 0
    chance: int = ONE
    reserve: int = 0


@dataclass(frozen=True, eq=False)
class Mirroring:
    """Each record adds `rate` to a bucket that holds `burst` whole tokens, and a mirrored one takes
    a `TOKEN`. A rule with no trigger is off.

    | Rule    | A record passes if                                                  |
    | SHARE   | the winner has under `threshold / ONE` of a forest's positive sums  |
    | MARGIN  | a forest's score, its winner's lead, is under the threshold         |
    | ENTROPY | the positive sums have over `threshold / ONE` bits of entropy       |
    | NOVELTY | the score of `novelty`, a kNN model, is over the threshold          |
    | RANDOM  | it is judged an attack, or its draw is under `benign_chance`        |

    All rules compare their chances with the same draw. With no `novelty`, a kNN model's own score
    is the distance.
    """

    rate: int
    burst: int
    triggers: dict[Rule, Trigger]
    novelty: Model | None = None
    seed: int = 0
    benign_chance: int = ONE

    def check(self, model: Model) -> None:
        """Raise `ModelError` unless a device can follow these rules beside this model."""
        require_whole("the rate of mirroring", self.rate, 0, TOKEN)
        require_whole("the burst of mirroring", self.burst, 0, MAX_TOKENS)
        require_whole("the seed of mirroring", self.seed, 0, MAX_SEED)
        require_whole("the chance of a benign record", self.benign_chance, 0, ONE)
        for rule, (threshold, chance, reserve) in self.triggers.items():
            if not isinstance(rule, Rule):
                raise ModelError(f"there is no mirroring rule {rule!r}")
            whose = f"the {rule.name.lower()} rule's"
            require_whole(f"{whose} threshold", threshold, -MAX_THRESHOLD - 1, MAX_THRESHOLD)
            require_whole(f"{whose} chance", chance, 0, ONE)
            require_whole(f"{whose} reserve", reserve, 0, MAX_TOKENS)
        if self.novelty and (self.novelty.engine, self.novelty.schema.hash) != (
            "knn",
            model.schema.hash,
        ):
            raise ModelError("novelty is measured by a kNN model with the same schema as the model")
        if self.novelty and model.engine == "knn":
            raise ModelError("a bank holds one kNN model, which measures novelty itself")
        if Rule.NOVELTY in self.triggers and not self.novelty and model.engine != "knn":
            raise ModelError("the novelty rule needs a kNN model to measure distances")
        if model.engine != "forest" and self.triggers.keys() - {Rule.NOVELTY, Rule.RANDOM}:
            raise ModelError("vote share, margin and entropy are those of a forest")


class Bucket(NamedTuple):
    """`position` counts the records judged since mirroring started, and `level` has `TOKEN` for
    each record that may be mirrored. A level below zero is a debt."""

    position: int = 0
    level: int = 0


EMPTY_BUCKET = Bucket()


class Mirrored(NamedTuple):
    """An entry for each record. `position` counts from 0, and `verdicts` have no details."""

    position: NDArray[np.int64]
    reasons: NDArray[np.uint8]
    verdicts: Verdicts
    records: Codes

    @classmethod
    def join(cls, parts: Sequence["Mirrored"], features: int) -> "Mirrored":
        """Records are at least `features` wide. Those of a narrower schema end in zeros."""
        width = max([features, *(part.records.shape[1] for part in parts)])
        records = [np.pad(p.records, [(0, 0), (0, width - p.records.shape[1])]) for p in parts]
        return cls(
            np.concatenate([np.empty(0, np.int64), *(part.position for part in parts)]),
            np.concatenate([np.empty(0, np.uint8), *(part.reasons for part in parts)]),
            Verdicts.join([part.verdicts for part in parts]),
            np.concatenate([np.empty((0, width), np.uint16), *records]),
        )


class Selection(NamedTuple):
    """`rows` were queued. Other wanted rows were `over_budget`, or `dropped` by a full queue."""

    rows: NDArray[np.intp]
    reasons: NDArray[np.uint8]
    over_budget: int
    dropped: int
    bucket: Bucket


def log2(values: NDArray[np.int64]) -> NDArray[np.int64]:
    """Of positive numbers, times `ONE`, from a table of their leading bits."""
    octave = np.frexp(values)[1].astype(np.int64) - 1
    leading = values << LOG_TABLE_BITS >> np.maximum(octave, 0) & (1 << LOG_TABLE_BITS) - 1
    return octave * ONE + LOG_TABLE[leading].astype(np.int64)


def draws(seed: int, positions: NDArray[np.int64]) -> NDArray[np.uint32]:
    """A number below `ONE` for each position, so that a stream that resumes draws the same."""
    mixed = positions.astype(np.uint32) ^ np.uint32(seed)
    for factor in (0x9E3779B1, 0x85EBCA77):
        mixed = mixed * np.uint32(factor)
        mixed ^= mixed >> 15
    return (mixed >> FRACTION_BITS).astype(np.uint32)


def wanted(
    mirroring: Mirroring, verdicts: Verdicts, records: Codes, position: int
) -> NDArray[np.uint8]:
    """The rules that would take each record, whatever the bucket holds."""
    votes = np.maximum(verdicts.details.view(np.int32), 0).astype(np.int64)
    total = votes.sum(axis=1)
    drawn = draws(mirroring.seed, position + np.arange(len(records)))
    reasons = np.zeros(len(records), np.uint8)
    for rule, (threshold, chance, _) in mirroring.triggers.items():
        passes = drawn < chance
        match rule:
            case Rule.SHARE:
                passes &= votes.max(axis=1) * ONE < threshold * total
            case Rule.MARGIN:
                passes &= verdicts.score < threshold
            case Rule.ENTROPY:
                passes &= total * (log2(total) - threshold) > (votes * log2(votes)).sum(axis=1)
            case Rule.NOVELTY if mirroring.novelty:
                passes[passes] = mirroring.novelty.judge(records[passes]).score > threshold
            case Rule.NOVELTY:
                passes &= verdicts.score > threshold
            case Rule.RANDOM:
                passes &= verdicts.attack | (drawn < mirroring.benign_chance)
        reasons |= passes.astype(np.uint8) << rule.value
    return reasons


def select(
    mirroring: Mirroring, verdicts: Verdicts, records: Codes, bucket: Bucket, room: int
) -> Selection:
    """Mirror consecutive records into a queue that has `room` for that many."""
    reasons = wanted(mirroring, verdicts, records, bucket.position)
    level, full, filled = bucket.level, mirroring.burst * TOKEN, 0
    needs = [(1 << rule, (1 + each.reserve) * TOKEN) for rule, each in mirroring.triggers.items()]
    rows: list[int] = []
    over_budget = dropped = 0
    for row in np.flatnonzero(reasons).tolist():
        level, filled = min(level + (row + 1 - filled) * mirroring.rate, full), row + 1
        reasons[row] &= sum(bit for bit, need in needs if level >= need)
        if not reasons[row]:
            over_budget += 1
        elif len(rows) == room:
            dropped += 1
        else:
            rows.append(row)
            level -= TOKEN
    if filled < len(records):
        level = min(level + (len(records) - filled) * mirroring.rate, full)
    taken = np.array(rows, np.intp)
    after = Bucket(bucket.position + len(records), level)
    return Selection(taken, reasons[taken], over_budget, dropped, after)
