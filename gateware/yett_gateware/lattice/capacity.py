"""The size of a lattice core, and how a model is laid out in one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, cast

import numpy as np

from yett_gateware.image import VALUE_BITS, Segment, Words, pack_image
from yett_gateware.lattice.layout import FIELD_BITS, Block, InputField, Setting, address
from yett_models.codes import MAX_RECORD_CODES
from yett_models.lattice import integer as formats
from yett_models.lattice.integer import IntegerLattice, Integers
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.wiring import reachable_ports
from yett_models.model import Model

if TYPE_CHECKING:
    from yett_gateware.core import Core


@dataclass(frozen=True)
class LatticeCapacity:
    """`parallelism` lattices are evaluated each cycle; if that is all, the core is unrolled.

    `steps` is the mean table length per input: inputs that take turns on one calibrator share
    its memory. `features` bounds the record. A core has one interpolation or both.
    """

    lattices: int = 32
    rank: int = 4
    parallelism: int = 1
    features: int = MAX_RECORD_CODES
    steps: int = formats.MAX_STEPS
    simplex: bool = True
    hypercube: bool = True

    engine: ClassVar[str] = "lattice"

    def __post_init__(self) -> None:
        for name, low, high in (
            ("lattices", 1, formats.MAX_LATTICES),
            ("rank", formats.MIN_RANK, formats.MAX_RANK),
            ("parallelism", 1, self.lattices),
            ("features", 1, MAX_RECORD_CODES),
            ("steps", 2, formats.MAX_STEPS),
        ):
            if not low <= getattr(self, name) <= high:
                raise ValueError(f"{name} must lie between {low} and {high}")
        if self.lattices % self.parallelism:
            raise ValueError("parallelism must divide the number of lattices")
        if not (self.simplex or self.hypercube):
            raise ValueError("a core needs at least one interpolation")

    @property
    def folds(self) -> int:
        return self.lattices // self.parallelism

    @property
    def unrolled(self) -> bool:
        return self.folds == 1

    @property
    def table_entries(self) -> int:
        """Entries in one bank of one calibrator."""
        return self.steps * self.folds

    def build(self) -> "Core":
        from yett_gateware.lattice.core import LatticeCore

        return LatticeCore(self)

    def misfit(self, model: Model) -> str | None:
        lattice = _integer(model)
        for what, needed, held, remedy in (
            ("lattices", lattice.lattices, self.lattices, f"--lattices {self.lattices}"),
            ("inputs per lattice", lattice.rank, self.rank, f"--rank {self.rank}"),
            ("features", len(model.schema), self.features, "fewer columns"),
            ("steps per calibrator", self._steps(lattice), self.steps, f"--steps {self.steps}"),
        ):
            if needed > held:
                return (
                    f"the model has {needed} {what} and this device holds {held}; "
                    f"train with {remedy}, or build a larger core"
                )
        if not getattr(self, lattice.interpolation):
            return (
                f"the model uses {lattice.interpolation} interpolation, which this device lacks; "
                "train with the other --interpolation, or build a core with both"
            )
        if self.unrolled and (_port_choices(lattice) < 0).any():
            return (
                "the model's wiring is beyond this device's unrolled core; "
                "train without --any-wiring, or use a folded core"
            )
        return None

    def image(self, model: Model) -> Words:
        return pack_image(self._segments(_integer(model)))

    def _steps(self, lattice: IntegerLattice) -> int:
        """The mean table length on the fullest calibrator."""
        units = range(self.parallelism)
        fullest = max((lattice.last[u :: self.parallelism] + 1).sum(axis=0).max() for u in units)
        return -(-int(fullest) // self.folds)

    def _segments(self, lattice: IntegerLattice) -> Iterator[Segment]:
        folds = -(-lattice.lattices // self.parallelism)
        settings = {
            Setting.LAST_FOLD: folds - 1,
            Setting.HYPERCUBE: lattice.interpolation == "hypercube",
            Setting.THRESHOLD_LOW: lattice.threshold,
            Setting.THRESHOLD_HIGH: lattice.threshold >> VALUE_BITS,
        }
        yield address(Block.SETTINGS), [settings[key] for key in sorted(settings)]
        if self.unrolled:
            yield address(Block.SETTINGS, offset=Setting.FIRST_PORT), lattice.ports

        # A spare axis gets equal vertices at both ends, and a spare unit gets zeros. Whatever
        # their calibrators still hold from an earlier model then changes nothing.
        vertices = np.zeros((folds * self.parallelism, 1 << self.rank), np.int16)
        vertices[: lattice.lattices] = lattice.vertices.repeat(1 << self.rank - lattice.rank, 1)
        sources = _port_choices(lattice) if self.unrolled else lattice.column
        for unit in range(self.parallelism):
            turns = slice(unit, None, self.parallelism)
            yield address(Block.VERTICES, unit), vertices[turns]
            for axis in range(lattice.rank if unit < lattice.lattices else 0):
                lengths = lattice.last[turns, axis] + 1
                fields = np.zeros((len(lengths), 1 << FIELD_BITS), np.int32)
                fields[:, InputField.SOURCE] = sources[turns, axis]
                fields[:, InputField.SHIFT] = lattice.shift[turns, axis]
                fields[:, InputField.BASE] = lattice.base[turns, axis]
                fields[:, InputField.LAST] = lattice.last[turns, axis]
                starts = np.cumsum(lengths) - lengths
                fields[:, InputField.START_LOW] = starts
                fields[:, InputField.START_HIGH] = starts >> VALUE_BITS
                yield address(Block.INPUTS, unit, axis), fields
                tables = lattice.table[turns, axis]
                used = np.arange(tables.shape[1]) < lengths[:, np.newaxis]
                yield address(Block.TABLE, unit, axis), tables[used]


def _integer(model: Model) -> IntegerLattice:
    return cast(LatticeParameters, model.parameters).integer


def _port_choices(lattice: IntegerLattice) -> Integers:
    """For each input, which of its reachable ports carries its column; -1 if none does."""
    choices = np.full(lattice.column.shape, -1, np.int32)
    if lattice.ports.size:
        for (index, axis), column in np.ndenumerate(lattice.column):
            offered = lattice.ports[reachable_ports(index, axis)].tolist()
            if column in offered:
                choices[index, axis] = offered.index(column)
    return choices
