"""The engines that gateware offers. Importing this needs no Migen."""

from dataclasses import Field
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from yett_gateware.image import Words
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.model import Model

if TYPE_CHECKING:
    from yett_gateware.core import Core


class Capacity(Protocol):
    """The size of one engine's core: a frozen dataclass of integers, which a device reports.

    Each field's metadata has its `help`.
    """

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]
    engine: ClassVar[str]

    @property
    def features(self) -> int:
        """The most codes that a record may have."""

    def misfit(self, model: Model) -> str | None:
        """The limit that the model exceeds and what to do about it, or None if it fits."""

    def image(self, model: Model) -> Words:
        """The words that load a model that fits."""

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        """The smallest core for a model, but for the fields that are `chosen`."""

    def build(self, *, wide: bool = False) -> "Core":
        """A core of this size. It takes records as 32-bit words, unless it is asked to be `wide`
        and can take one in a beat."""

    def wide_columns(self, model: Model) -> list[int] | None:
        """The record columns in a wide core's beat, or None if this size is never wide."""


# An engine's place here is its number on the wire, so new ones go at the end.
CAPACITIES: tuple[type[Capacity], ...] = (LatticeCapacity,)
