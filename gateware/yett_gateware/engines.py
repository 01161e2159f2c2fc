"""The engines that gateware offers. Importing this needs no Migen."""

from dataclasses import Field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Protocol, Self

from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.image import WORD_BITS, Words
from yett_gateware.knn.capacity import KnnCapacity
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.neural.capacity import NeuralCapacity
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

    @property
    def verdict_words(self) -> int:
        """The most words that a verdict may have."""

    @property
    def forests(self) -> int:
        """The most that a request may choose among in a bank."""

    def misfit(self, model: Model) -> str | None:
        """The limit that the model exceeds and what to do about it, or None if it fits."""

    def cycles(self, model: Model) -> int:
        """Roughly the most that a record takes, so that a host knows how long to wait."""

    def image(self, model: Model) -> Words:
        """The words that load a model that fits."""

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        """The smallest core for a model, but for the fields that are `chosen`."""

    def build(self, *, beat_bits: int = WORD_BITS) -> "Core":
        """A core of this size that takes a record in beats of a power of two of bits."""

    def build_wide(self, lanes: int = 1) -> "Core":
        """A core that takes `lanes` whole records in a beat, if this size has `wide_columns`."""

    def wide_columns(self, model: Model) -> list[int] | None:
        """The record columns in a wide core's lane, or None if this size is never wide.

        They depend on the schema alone, so that a swap leaves the records as they are. A model
        that would need others raises `ModelError`.
        """


# An engine's place here is its number on the wire, so new ones go at the end.
CAPACITIES: tuple[type[Capacity], ...] = (
    LatticeCapacity,
    KnnCapacity,
    ForestCapacity,
    NeuralCapacity,
)


def option(kind: type[Capacity], field: str) -> str:
    """A field's option, in every command. The first engine to have a field of this name gets it
    plain, and later ones as `--ENGINE-FIELD`, so a new engine changes no option."""
    first = next(k for k in CAPACITIES if field in (other.name for other in fields(k)))
    return (f"--{field}" if first is kind else f"--{kind.engine}-{field}").replace("_", "-")
