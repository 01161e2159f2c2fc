"""The engines that gateware offers. Importing this needs no Migen."""

from dataclasses import Field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

from yett_gateware.image import Words
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.model import Model

if TYPE_CHECKING:
    from yett_gateware.core import Core


class Capacity(Protocol):
    """The size of one engine's core: a frozen dataclass of integers, which a device reports."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    engine: ClassVar[str]

    @property
    def features(self) -> int:
        """The most codes that a record may have."""

    def misfit(self, model: Model) -> str | None:
        """The limit that the model exceeds and what to do about it, or None if it fits."""

    def image(self, model: Model) -> Words:
        """The words that load a model that fits."""

    def build(self) -> "Core":
        """A core of this size that takes records as 32-bit words."""


# An engine's place here is its number on the wire, so new ones go at the end.
CAPACITIES: tuple[type[Capacity], ...] = (LatticeCapacity,)
