"""The size of a lattice core, and how a model is laid out in one."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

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
    """A core whose `parallelism` equals its `lattices` is unrolled, and any other is folded.

    Inputs that take turns on one calibrator share its memory, so `steps` bounds only their mean.
    """

    lattices: int = field(default=32, metadata={"help": "most lattices in a model"})
    rank: int = field(default=4, metadata={"help": "most inputs of a lattice"})
    parallelism: int = field(default=1, metadata={"help": "lattices evaluated in each cycle"})
    features: int = field(default=MAX_RECORD_CODES, metadata={"help": "most codes in a record"})
    steps: int = field(default=formats.MAX_STEPS, metadata={"help": "mean entries per calibrator"})
    simplex: bool = field(default=True, metadata={"help": "build simplex interpolation"})
    hypercube: bool = field(default=True, metadata={"help": "build hypercube interpolation"})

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

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        lattice, parallelism = _integer(model), chosen.get("parallelism", 1)
        # A core that would be unrolled only by chance stays folded, and so takes any wiring.
        lattices = lattice.lattices if "parallelism" in chosen else max(lattice.lattices, 2)
        needs: dict[str, Any] = {
            "lattices": lattices + -lattices % max(parallelism, 1),
            "rank": lattice.rank,
            "features": len(model.schema),
            **{name: name == lattice.interpolation for name in formats.INTERPOLATIONS},
        }
        needs.update(chosen)
        roomy = cls(**needs)
        return replace(roomy, steps=chosen.get("steps", max(roomy._steps(lattice), 2)))

    def build(self, *, wide: bool = False) -> "Core":
        from yett_gateware.lattice.core import LatticeCore

        return LatticeCore(self, wide=wide and self.unrolled)

    def wide_columns(self, model: Model) -> list[int] | None:
        return _integer(model).ports.tolist() if self.unrolled else None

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

        def padded(inputs: np.ndarray) -> np.ndarray:
            spare = [
                (0, folds * self.parallelism - lattice.lattices),
                (0, self.rank - lattice.rank),
            ]
            return np.pad(inputs, spare + [(0, 0)] * (inputs.ndim - 2))

        # A spare axis gets equal vertices at both ends, and a spare unit gets zeros, so their
        # inputs change nothing. They still read entries that were written, because a four-state
        # simulator makes an unknown of zero times unknown.
        vertices = np.zeros((folds * self.parallelism, 1 << self.rank), np.int16)
        vertices[: lattice.lattices] = lattice.vertices.repeat(1 << self.rank - lattice.rank, 1)
        lengths, tables = padded(lattice.last + 1), padded(lattice.table)
        fields = np.zeros((*lengths.shape, 1 << FIELD_BITS), np.int32)
        sources = _port_choices(lattice) if self.unrolled else lattice.column
        fields[..., InputField.SOURCE] = padded(sources)
        fields[..., InputField.SHIFT] = padded(lattice.shift)
        fields[..., InputField.BASE] = padded(lattice.base)
        fields[..., InputField.LAST] = np.maximum(lengths - 1, 1)

        for unit in range(self.parallelism):
            turns = slice(unit, None, self.parallelism)
            yield address(Block.VERTICES, unit), vertices[turns]
            for axis in range(self.rank):
                length, inputs = lengths[turns, axis], fields[turns, axis]
                starts = np.where(length, np.cumsum(length) - length, 0)
                inputs[:, InputField.START_LOW] = starts
                inputs[:, InputField.START_HIGH] = starts >> VALUE_BITS
                yield address(Block.INPUTS, unit, axis), inputs
                entries = tables[turns, axis][np.arange(tables.shape[2]) < length[:, np.newaxis]]
                yield address(Block.TABLE, unit, axis), entries if entries.size else [0, 0]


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
