"""The size of a forest core, and whether a model fits in one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

from yett_gateware.forest.layout import Layout
from yett_gateware.forest.placement import divide, places_needed
from yett_gateware.image import WORD_BITS, Words, pack_image
from yett_gateware.limits import check_ranges, first_exceeded
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import YettError
from yett_models.forest.integer import MAX_FORESTS, MAX_NODES, IntegerForest
from yett_models.forest.parameters import forest_parameters
from yett_models.model import Model
from yett_models.verdicts import MAX_VERDICT_CLASSES

if TYPE_CHECKING:
    from yett_gateware.core import Core

MAX_UNITS = 64
_SLOTS = (2, 4, 8, 16, 32)
# A tree that is divided repeats a path, so advice leaves one place in this many spare.
_SPARE = 9


@dataclass(frozen=True)
class ForestCapacity:
    """Any number of trees, of any shape, share the `nodes`."""

    nodes: int = field(default=20480, metadata={"help": "most nodes in a bank"})
    classes: int = field(default=32, metadata={"help": "most classes in a model"})
    forests: int = field(default=4, metadata={"help": "most forests in a bank"})
    features: int = field(default=256, metadata={"help": "most codes in a record"})
    units: int = field(default=5, metadata={"help": "nodes that are visited in each cycle"})
    slots: int = field(default=8, metadata={"help": "records that are walked at once"})

    engine: ClassVar[str] = "forest"

    def __post_init__(self) -> None:
        check_ranges(
            self,
            ("units", 1, MAX_UNITS),
            ("forests", 1, MAX_FORESTS),
            ("nodes", self.units * (self.forests + 2), 4 * MAX_NODES),
            ("classes", 1, MAX_VERDICT_CLASSES),
            ("features", 1, MAX_RECORD_CODES),
        )
        if self.slots not in _SLOTS:
            raise ValueError(f"slots must be one of {', '.join(map(str, _SLOTS))}")

    @property
    def places(self) -> int:
        """The nodes of one unit."""
        return -(-self.nodes // self.units)

    @property
    def safe_nodes(self) -> int:
        """The size to train for."""
        return self.nodes - self.nodes // _SPARE

    @property
    def verdict_words(self) -> int:
        return 1 + self.classes

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        forests = _forests(model)
        needs = {
            "classes": len(model.classes),
            "forests": len(forests),
            "features": len(model.schema),
            "units": min(cls.units, max(len(forest.shape.roots) for forest in forests)),
        } | chosen
        units = min(max(needs["units"], 1), MAX_UNITS)
        places = max(places_needed(forests, units), needs["forests"] + 2)
        return cls(**{"nodes": units * places} | needs)

    def build(self, *, beat_bits: int = WORD_BITS) -> "Core":
        from yett_gateware.forest.core import ForestCore

        return ForestCore(self, beat_bits)

    def build_wide(self, lanes: int = 1) -> "Core":
        raise YettError("a forest core has one lane, and takes records in beats")

    def wide_columns(self, model: Model) -> None:
        """A forest may read any code of a record."""

    def cycles(self, model: Model) -> int:
        return max(forest.nodes for forest in _forests(model)) // self.units

    def misfit(self, model: Model) -> str | None:
        forests = _forests(model)
        nodes = sum(forest.nodes for forest in forests)
        if exceeded := first_exceeded(
            ("nodes", nodes, self.nodes, f"--nodes {self.safe_nodes}"),
            ("classes", len(model.classes), self.classes, "fewer classes"),
            ("forests", len(forests), self.forests, "fewer forests"),
            ("features", len(model.schema), self.features, "fewer columns"),
        ):
            return exceeded
        if divide(forests, self.units, self.places) is None:
            return (
                f"the model has {nodes:,} nodes, which outgrow the {self.nodes:,} of this device "
                f"once its trees are divided among {self.units} units; train with fewer --nodes, "
                "or build a larger core"
            )
        return None

    def image(self, model: Model) -> Words:
        return pack_image(Layout(self).segments(_forests(model), model.parameters.attacks))


def _forests(model: Model) -> list[IntegerForest]:
    return [forest.integer for forest in forest_parameters(model).forests]
