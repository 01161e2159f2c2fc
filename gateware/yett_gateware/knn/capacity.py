"""The size of a kNN core, and whether a model fits in one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Self

from yett_gateware.image import WORD_BITS, Words, pack_image
from yett_gateware.knn.layout import Layout
from yett_gateware.limits import check_ranges, first_exceeded
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import YettError
from yett_models.knn import integer as formats
from yett_models.knn.integer import Widths
from yett_models.knn.neighbours import detail_words
from yett_models.knn.parameters import knn_parameters
from yett_models.model import Model
from yett_models.verdicts import MAX_VERDICT_CLASSES

if TYPE_CHECKING:
    from yett_gateware.core import Core

MAX_UNITS = 256
MAX_SPAN = 64

# Capacities that cannot exceed another.
_PARTS = {"neighbours": "references", "units": "references", "span": "dimensions"}


@dataclass(frozen=True)
class KnnCapacity:
    """A core with a unit for every reference is unrolled, and any other is tiled."""

    references: int = field(default=1024, metadata={"help": "most references in a model"})
    dimensions: int = field(default=64, metadata={"help": "most dimensions of a point"})
    neighbours: int = field(default=15, metadata={"help": "the largest K"})
    classes: int = field(default=MAX_VERDICT_CLASSES, metadata={"help": "most classes in a model"})
    units: int = field(default=4, metadata={"help": "references that are compared at once"})
    span: int = field(default=8, metadata={"help": "dimensions that a unit takes in each cycle"})
    features: int = field(default=MAX_RECORD_CODES, metadata={"help": "most codes in a record"})
    coordinate_bits: int = field(default=8, metadata={"help": "most bits of a coordinate"})
    square_bits: int = field(default=16, metadata={"help": "most bits of a square"})
    sum_bits: int = field(default=16, metadata={"help": "most bits of a distance"})
    shift: int = field(default=15, metadata={"help": "the largest right shift of a square"})
    any_widths: bool = field(default=True, metadata={"help": "run narrower squares and sums too"})

    engine: ClassVar[str] = "knn"
    forests: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_ranges(
            self,
            ("references", 1, formats.MAX_REFERENCES),
            ("dimensions", 1, formats.MAX_DIMENSIONS),
            ("neighbours", 1, min(formats.MAX_NEIGHBOURS, self.references)),
            ("classes", 1, MAX_VERDICT_CLASSES),
            ("units", 1, min(MAX_UNITS, self.references)),
            ("span", 1, min(MAX_SPAN, self.dimensions)),
            ("features", 1, MAX_RECORD_CODES),
            ("coordinate_bits", 1, formats.MAX_COORDINATE_BITS),
            ("square_bits", 1, formats.MAX_DISTANCE_BITS),
            ("sum_bits", 1, formats.MAX_DISTANCE_BITS),
            ("shift", 0, formats.MAX_SHIFT),
        )

    @property
    def tiles(self) -> int:
        return -(-self.references // self.units)

    @property
    def steps(self) -> int:
        """Cycles that a unit takes over a reference with every dimension."""
        return -(-self.dimensions // self.span)

    @property
    def unrolled(self) -> bool:
        return self.tiles == 1

    @property
    def scalers(self) -> int:
        """Tiles give one scaler the time to do every dimension in turn."""
        return self.span if self.unrolled else 1

    @property
    def verdict_words(self) -> int:
        return 1 + detail_words(self.neighbours)

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        knn = knn_parameters(model).integer
        needs: dict[str, Any] = {
            "references": max(
                len(knn.references), chosen.get("units", 1), chosen.get("neighbours", 1)
            ),
            "dimensions": max(knn.dimensions, chosen.get("span", 1)),
            "neighbours": knn.neighbours,
            "classes": len(knn.attacks),
            "units": cls.units,
            "span": cls.span,
            "features": len(model.schema),
            **{f"{name}_bits": bits for name, bits in knn.widths._asdict().items()},
            "shift": knn.shift,
            "any_widths": any(name in chosen for name in ("square_bits", "sum_bits")),
        }
        needs.update(chosen)
        # A core that is made too small should be refused for what was chosen.
        for name, whole in _PARTS.items():
            if name not in chosen:
                needs[name] = max(min(needs[name], needs[whole]), 1)
        return cls(**needs)

    def build(self, *, beat_bits: int = WORD_BITS) -> "Core":
        from yett_gateware.knn.core import KnnCore

        return KnnCore(self, beat_bits)

    def build_wide(self, lanes: int = 1) -> "Core":
        raise YettError("a kNN core has one lane, and takes records in beats")

    def wide_columns(self, model: Model) -> None:
        """Beats as wide as a record already keep an unrolled core busy."""

    def cycles(self, model: Model) -> int:
        return self.tiles * self.steps

    def misfit(self, model: Model) -> str | None:
        knn = knn_parameters(model).integer
        widths = Widths(self.coordinate_bits, self.square_bits, self.sum_bits)
        bits = f"--bits {','.join(map(str, widths))}"
        if exceeded := first_exceeded(
            ("references", len(knn.references), self.references, f"--references {self.references}"),
            ("dimensions", knn.dimensions, self.dimensions, f"--dimensions {self.dimensions}"),
            ("neighbours", knn.neighbours, self.neighbours, f"--neighbours {self.neighbours}"),
            ("classes", len(knn.attacks), self.classes, "fewer classes"),
            ("features", len(model.schema), self.features, "fewer columns"),
            ("bits in a coordinate", knn.widths.coordinate, widths.coordinate, bits),
            ("bits in a square", knn.widths.square, widths.square, bits),
            ("bits in a sum", knn.widths.sum, widths.sum, bits),
            ("bits of shift", knn.shift, self.shift, f"--shift {self.shift}"),
        ):
            return exceeded
        if not self.any_widths and knn.widths[1:] != widths[1:]:
            return (
                "the model's squares or sums are narrower than this device's, which are fixed; "
                f"train with {bits}, or build a core with --any-widths"
            )
        return None

    def image(self, model: Model) -> Words:
        return pack_image(Layout(self).segments(knn_parameters(model).integer))
