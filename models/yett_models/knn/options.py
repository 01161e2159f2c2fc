"""What a user can choose when training a kNN classifier."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from yett_models.checks import MAX_SEED, make_numbers_plain, require_share, require_whole
from yett_models.errors import ModelError
from yett_models.knn.integer import (
    MAX_DIMENSIONS,
    MAX_NEIGHBOURS,
    MAX_REFERENCES,
    MAX_SHIFT,
    Widths,
)
from yett_models.scaling.rules import SCALING_RULES, ScalingRule

DEFAULT_WIDTHS = Widths()


@dataclass(frozen=True)
class KnnOptions:
    """`references` and `dimensions` are the most that the model may hold. With no `shift`, one is
    chosen on the training rows.

    `validation` is the share of rows that a trial fit is assessed on, and 0 skips that. It never
    changes the model, which learns from every row.
    """

    neighbours: int = 5
    widths: Widths = DEFAULT_WIDTHS
    references: int = 4096
    dimensions: int = 64
    shift: int | None = None
    scaling: ScalingRule = "auto"
    validation: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole("K", self.neighbours, 1, MAX_NEIGHBOURS)
        require_whole("references", self.references, 1, MAX_REFERENCES)
        require_whole("dimensions", self.dimensions, 1, MAX_DIMENSIONS)
        require_whole("seed", self.seed, 0, MAX_SEED)
        if self.shift is not None:
            require_whole("shift", self.shift, 0, MAX_SHIFT)
        if self.neighbours > self.references:
            raise ModelError(
                f"K is {self.neighbours}, and cannot exceed the {self.references} references"
            )
        if self.scaling not in SCALING_RULES:
            choices = ", ".join(SCALING_RULES)
            raise ModelError(f"scaling must be one of {choices}, not {self.scaling!r}")
        require_share("validation", self.validation, 0.5)
        if not (isinstance(self.widths, Sequence | np.ndarray) and len(self.widths) == 3):
            raise ModelError(f"widths must be three numbers such as 8, 16, 16, not {self.widths!r}")
        Widths(*self.widths).check()
        object.__setattr__(self, "widths", Widths(*map(int, self.widths)))
        make_numbers_plain(self)


def parse_widths(text: str) -> Widths:
    """Widths as the slides write them: `8,16,16`."""
    parts = text.strip("() ").split(",")
    if len(parts) != 3 or not all(part.strip().isdecimal() for part in parts):
        raise ModelError(f"{text!r} is not the bits of a coordinate, square and sum, as in 8,16,16")
    widths = Widths(*map(int, parts))
    widths.check()
    return widths
