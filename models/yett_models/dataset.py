"""Labelled rows in memory, as the trainers take them."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.schema import Schema


@dataclass(frozen=True, eq=False)
class Dataset:
    """`values` is the schema's matrix of values, and `target` indexes `classes` for each row.

    `label` names the column that the classes came from, `benign` the harmless ones among them,
    and `left_out` gives the reason for each column that is not a feature.
    """

    schema: Schema
    values: Floats
    target: NDArray[np.int32]
    classes: tuple[str, ...]
    benign: tuple[str, ...]
    label: str | None = None
    left_out: dict[str, str] = field(default_factory=dict)
    sources: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def records(self) -> Codes:
        return self.schema.encode(self.values)

    @cached_property
    def attack(self) -> NDArray[np.bool_]:
        return ~np.isin(self.classes, self.benign)[self.target]

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_]) -> "Dataset":
        return replace(self, values=self.values[rows], target=self.target[rows])
