"""The CSV file of verdicts: one line per input row, in input order."""

import math
import re
from typing import BinaryIO

import numpy as np
import pyarrow as pa
from pyarrow import csv

from yett_models.model import Model
from yett_models.verdicts import Verdicts

_FORMULA = re.compile(r"(?![-+]?\d+(\.\d*)?\Z)(\s*[-+=@]|[\t\r])")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')


class VerdictWriter:
    def __init__(self, file: BinaryIO, model: Model, *, labelled: bool) -> None:
        self._file, self._model, self._labelled = file, model, labelled
        self._rows = 0
        step = np.diff(model.parameters.margin(np.arange(2)))[0]
        # One digit more than it takes to tell neighbouring integer scores apart.
        self._decimals = 1 - math.floor(math.log10(step))

    def write(self, verdicts: Verdicts, labels: pa.DictionaryArray | None) -> None:
        count = len(verdicts.score)
        attack = verdicts.attack.astype(np.int8)
        classes = [as_text(name) for name in self._model.classes]
        columns = {
            "row": np.arange(self._rows + 1, self._rows + count + 1),
            "verdict": pa.array(classes).take(attack),
            "attack": attack,
            "score": self._model.parameters.margin(verdicts.score).round(self._decimals),
        }
        names = [] if labels is None else [as_text(name) for name in labels.dictionary.to_pylist()]
        if self._labelled:
            indices = pa.nulls(count, pa.int32()) if labels is None else labels.indices
            columns["label"] = pa.array(names, pa.string()).take(indices)
        columns |= {"model_version": verdicts.version, "integer_score": verdicts.score}
        # Arrow quotes all text or none, and bare words suit awk and grep.
        quoted = any(map(_NEEDS_QUOTES.search, classes + names))
        options = csv.WriteOptions(
            include_header=not self._rows,
            quoting_header="none",
            quoting_style="needed" if quoted else "none",
        )
        if count:
            csv.write_csv(pa.table(columns), self._file, options)
        self._rows += count


def as_text(cell: str) -> str:
    """Put an apostrophe before anything that a spreadsheet would run as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) else cell
