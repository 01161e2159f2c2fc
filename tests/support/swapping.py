"""Swapping models under a stream that keeps every slot of the mailbox full."""

from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from tests.support.judging import counted, mismatches
from tests.support.random_models import random_records
from yett_models.verdicts import Verdicts

# Enough records of 41 codes to fill four slots.
_CHUNK = 400


class Swapped(NamedTuple):
    """`swaps` counts the changes of version that the verdicts show. `lost` counts records with no
    verdict or one too many, at the host or in the device's counters, and wrong verdicts."""

    swaps: int
    records: int
    lost: int


def swap_under_load(device, load, models, swaps):
    """The driver asks for a chunk with the batches of the one before still on their way, and that
    is when each swap starts."""
    versions, sent = {}, []

    def chunks():
        for model in islice(cycle(models), swaps + 1):
            versions[load(model)] = model
            sent.append(random_records(len(sent), _CHUNK, len(model.schema)))
            yield sent[-1]

    verdicts, counters = counted(device, lambda: Verdicts.join(list(device.stream(chunks()))))
    records = np.concatenate(sent)
    totals = [
        counters.get(name, len(records)) for name in ("records", "records_in", "verdicts_out")
    ]
    lost = max(abs(total - len(records)) for total in [*totals, len(verdicts.score)])
    if lost:
        return Swapped(0, len(records), lost)
    steps = np.diff(verdicts.version.astype(np.int64))
    lost = int((steps < 0).sum())
    for version in np.unique(verdicts.version):
        rows = verdicts.version == version
        lost += mismatches(verdicts.take(rows), versions[version].judge(records[rows]))
    return Swapped(int((steps > 0).sum()), len(records), lost)
