"""The parameters and number formats of the integer lattice ensemble."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_integers
from yett_models.codes import CODE_BITS, MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.lattice.wiring import PORTS
from yett_models.verdicts import SCORE_BITS

FRACTION_BITS = 9
VERTEX_BITS = 16
STEP_BITS = 10
SHIFT_BITS = 3

MAX_STEPS = 1 << STEP_BITS
MAX_SHIFT = (1 << SHIFT_BITS) - 1
MIN_RANK = 2
MAX_RANK = 6
MAX_LATTICES = 128

Interpolation = Literal["simplex", "hypercube"]
INTERPOLATIONS: tuple[Interpolation, ...] = get_args(Interpolation)

Integers = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class IntegerLattice:
    """An ensemble of lattices with two vertices per axis and a calibrator on every input.

    Input `[lattice, axis]` reads the code in record column `column`. A missing code takes step 0
    of its `table`, and any other takes step `clamp((code >> shift) - base, 1, last)`. The entry
    is the input's position between the two vertices, in units of `2**-FRACTION_BITS`.

    `vertices[lattice, v]` is in row-major order: axis 0 is the highest bit of `v`. The score is
    the sum of the interpolated lattices, and a score of `threshold` or more is an attack.

    `ports` gives the record column on each port of the unrolled core. It is empty if the wiring
    was not chosen with that core in mind.
    """

    interpolation: Interpolation
    column: Integers
    shift: Integers
    base: Integers
    last: Integers
    table: NDArray[np.uint16]
    vertices: NDArray[np.int16]
    threshold: int
    ports: Integers

    @property
    def lattices(self) -> int:
        return self.column.shape[0]

    @property
    def rank(self) -> int:
        return self.column.shape[1]

    def __post_init__(self) -> None:
        if self.interpolation not in INTERPOLATIONS:
            raise ModelError(f"unknown interpolation {self.interpolation!r}")
        if self.column.ndim != 2 or self.table.ndim != 3:
            raise ModelError("the lattice's wiring or tables have the wrong shape")
        inputs, steps = self.column.shape, self.table.shape[2]
        vertex_limit, score_limit = 1 << (VERTEX_BITS - 1), 1 << (SCORE_BITS - 1)
        _require("lattice count", self.lattices, (), 1, MAX_LATTICES)
        _require("rank", self.rank, (), MIN_RANK, MAX_RANK)
        _require("step count", steps, (), 2, MAX_STEPS)
        _require("column", self.column, inputs, 0, MAX_RECORD_CODES - 1)
        _require("shift", self.shift, inputs, 0, MAX_SHIFT)
        _require("base", self.base, inputs, 0, (1 << CODE_BITS) - 1)
        _require("last step", self.last, inputs, 1, steps - 1)
        _require("table", self.table, (*inputs, steps), 0, (1 << FRACTION_BITS) - 1)
        corners = (self.lattices, 1 << self.rank)
        _require("vertices", self.vertices, corners, -vertex_limit, vertex_limit - 1)
        _require("threshold", self.threshold, (), -score_limit, score_limit - 1)
        _require("ports", self.ports, (PORTS if self.ports.size else 0,), 0, MAX_RECORD_CODES - 1)


def _require(name: str, value: object, shape: tuple[int, ...], low: int, high: int) -> None:
    require_integers(f"the lattice's {name}", value, shape, low, high)
