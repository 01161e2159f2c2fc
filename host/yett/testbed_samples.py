"""The test rows that go into a testbed's ROM."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from yett.class_counts import class_places, groups_labels
from yett.outputs import FilePath
from yett.summary import benign_labels
from yett_gateware.image import WORD_BITS, pack_pairs
from yett_gateware.testbed.ports import MAX_SAMPLES, NO_CLASS, TRUTH_BITS
from yett_models.codes import Codes
from yett_models.data import read_records
from yett_models.data.columns import Words, as_words, from_arrow
from yett_models.data.spelling import quote
from yett_models.errors import DataError
from yett_models.model import Model
from yett_models.schema import Schema
from yett_soc.boards.catalogue import Board
from yett_soc.parts import BRAM_BITS

FEWER_ROWS = "test on fewer rows, which `yett data split` can draw"

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Samples:
    """Labelled rows, and the files that they came from."""

    records: Codes
    labels: Words
    paths: list[FilePath]

    def check_room(self, board: Board) -> None:
        bits = pack_pairs(self.records[0]).size * WORD_BITS + TRUTH_BITS
        room = board.part.bram * BRAM_BITS // bits
        if len(self.records) > room:
            raise DataError(
                f"there are {len(self.records):,} test rows, and the block RAM of {board.name} "
                f"holds {room:,} of them even with no model; {FEWER_ROWS}, or only simulate"
            )

    def truth(self, model: Model, benign: Sequence[str]) -> NDArray[np.uint8]:
        """Each row's place in the model's classes, or `NO_CLASS`."""
        names = self.labels.distinct
        if not groups_labels(model):
            places = class_places(names, model)
        elif (harmless := benign_labels(names, model, benign)) is not None:
            places = {name: int(name not in harmless) for name in names}
        else:
            raise DataError("the testbed needs to know which test rows are benign; give --benign")
        truth = self.labels.map(lambda name: places.get(name, NO_CLASS), np.uint8)
        if unknown := [name for name in names if name not in places]:
            if not places:
                raise DataError(
                    f"no test row has a class of the model's: {quote(unknown[0])} is not among "
                    f"{quote(', '.join(model.classes))}; name the label column with --label"
                )
            log.warning(
                "%s test rows have labels that the model never learnt, such as %s, so they fail",
                f"{(truth == NO_CLASS).sum():,}",
                quote(unknown[0]),
            )
        return truth


def read_samples(
    data: FilePath | Sequence[FilePath],
    schema: Schema,
    label: str | None,
    usual_label: str | None,
    usual_classes: Sequence[str],
) -> Samples:
    """Rows with no label are left out. It stops at the first row too many."""
    paths = [data] if isinstance(data, str | os.PathLike) else list(data)
    source = ", ".join(map(str, paths))
    records, labels, rows = [], [], 0
    for chunk in read_records(
        paths, schema, label=label, usual_label=usual_label or "label", usual_classes=usual_classes
    ):
        if chunk.labels is None:
            raise DataError(f"the testbed needs true labels in {source}; give --label COLUMN")
        words = as_words(from_arrow(chunk.labels))
        labelled = words.map(bool, np.bool_)
        records.append(chunk.records[labelled])
        labels += words.map(str, object)[labelled].tolist()
        rows += len(chunk)
        if len(labels) > MAX_SAMPLES:
            raise DataError(
                f"the testbed counts up to {MAX_SAMPLES:,} samples, and there are more in "
                f"{source}; {FEWER_ROWS}"
            )
    if not labels:
        raise DataError(f"there are no labelled rows in {source}")
    if rows > len(labels):
        log.warning("left out %s test rows that have no label", f"{rows - len(labels):,}")
    return Samples(np.concatenate(records), Words.of(labels), paths)
