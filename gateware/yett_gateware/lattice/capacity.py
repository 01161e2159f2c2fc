"""The size of a lattice core, and whether a model fits in one."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Self, cast

from yett_gateware.image import WORD_BITS, Words, pack_image
from yett_gateware.lattice.segments import port_choices, segments
from yett_gateware.limits import check_ranges, first_exceeded
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.lattice import integer as formats
from yett_models.lattice.integer import IntegerLattice
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.wiring import MAX_REACH, PORTS, ports_in_order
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
    reach: int = field(default=MAX_REACH, metadata={"help": "ports per input, if unrolled"})

    engine: ClassVar[str] = "lattice"
    forests: ClassVar[int] = 1
    verdict_words: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_ranges(
            self,
            ("lattices", 1, formats.MAX_LATTICES),
            ("rank", formats.MIN_RANK, formats.MAX_RANK),
            ("parallelism", 1, self.lattices),
            ("features", 1, MAX_RECORD_CODES),
            ("steps", 2, formats.MAX_STEPS),
            ("reach", 1, MAX_REACH),
        )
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
        least: dict[str, Any] = {"steps": max(roomy._steps(lattice), 2)}
        if roomy.unrolled:
            least["reach"] = max(_reach(lattice), 1)
        least.update(chosen)
        return replace(roomy, **least)

    def build(self, *, beat_bits: int = WORD_BITS) -> "Core":
        from yett_gateware.lattice.core import LatticeCore

        return LatticeCore(self, beat_bits=beat_bits)

    def build_wide(self, lanes: int = 1) -> "Core":
        from yett_gateware.lattice.core import LatticeCore

        return LatticeCore(self, beat_bits=None, lanes=lanes)

    def wide_columns(self, model: Model) -> list[int] | None:
        if not self.unrolled:
            return None
        columns = ports_in_order(len(model.schema))
        if _integer(model).ports.tolist() != columns:
            raise ModelError(
                f"a core that takes a record in one beat needs a model of at most {PORTS} "
                "features, with enough lattices to reach them all; give --beat-bits instead"
            )
        return columns

    def cycles(self, model: Model) -> int:
        return self.folds

    def misfit(self, model: Model) -> str | None:
        lattice = _integer(model)
        if self.unrolled and (port_choices(lattice) < 0).any():
            return (
                "the model's wiring is beyond this device's unrolled core; "
                "train without --any-wiring, or use a folded core"
            )
        reach = _reach(lattice) if self.unrolled else 0
        if exceeded := first_exceeded(
            ("lattices", lattice.lattices, self.lattices, f"--lattices {self.lattices}"),
            ("inputs per lattice", lattice.rank, self.rank, f"--rank {self.rank}"),
            ("features", len(model.schema), self.features, "fewer columns"),
            ("steps per calibrator", self._steps(lattice), self.steps, f"--steps {self.steps}"),
            ("ports per input", reach, self.reach, f"--reach {self.reach}"),
        ):
            return exceeded
        if not getattr(self, lattice.interpolation):
            return (
                f"the model uses {lattice.interpolation} interpolation, which this device lacks; "
                "train with the other --interpolation, or build a core with both"
            )
        return None

    def image(self, model: Model) -> Words:
        return pack_image(segments(self, _integer(model)))

    def _steps(self, lattice: IntegerLattice) -> int:
        """The mean table length on the fullest calibrator."""
        units = range(self.parallelism)
        fullest = max((lattice.last[u :: self.parallelism] + 1).sum(axis=0).max() for u in units)
        return -(-int(fullest) // self.folds)


def _integer(model: Model) -> IntegerLattice:
    return cast(LatticeParameters, model.parameters).integer


def _reach(lattice: IntegerLattice) -> int:
    return int(port_choices(lattice).max()) + 1
