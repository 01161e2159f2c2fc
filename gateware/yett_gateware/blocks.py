"""A model as blocks of rows. An engine's image and its `Store` both derive from its blocks.

The load port takes rows of packed fields. From the top, an address holds a block, a unit, a row's
place in that unit, and the part of the row. The last part stores the row, so write them in order.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yett_gateware.image import ADDRESS_BITS, VALUE_BITS, Segment

BLOCK_BITS = 3


def bits_to_count(count: int) -> int:
    """The width of a number from 0 to `count - 1`."""
    return max(count - 1, 1).bit_length()


def filled(array: NDArray[np.integer], *multiples: int) -> NDArray[np.integer]:
    """With zeros after it, up to a multiple along each axis."""
    return np.pad(array, [(0, -size % n) for size, n in zip(array.shape, multiples, strict=True)])


def upright(values: ArrayLike) -> NDArray[np.integer]:
    """As a field of a block with one unit."""
    return np.reshape(values, (-1, 1))


@dataclass(frozen=True)
class Block:
    """`places` rows in each of `units`. `fields` has each one's bits, from the lowest."""

    number: int
    units: int
    places: int
    fields: dict[str, int]

    @property
    def row_bits(self) -> int:
        return sum(self.fields.values())

    @property
    def part_bits(self) -> int:
        return ((self.row_bits - 1) // VALUE_BITS).bit_length()

    @property
    def place_bits(self) -> int:
        return bits_to_count(self.places)

    def segments(self, values: Mapping[str, ArrayLike], first_unit: int = 0) -> Iterator[Segment]:
        """Each field's values are indexed by place, and then by unit."""
        fields = [np.atleast_2d(values[name]).astype(np.int64) for name in self.fields]
        rows = np.zeros((1 << self.part_bits, *fields[0].shape), "<u2")
        low = 0
        for field, bits in zip(fields, self.fields.values(), strict=True):
            field = (field & (1 << bits) - 1) << low % VALUE_BITS
            for part in range(low // VALUE_BITS, -(-(low + bits) // VALUE_BITS)):
                rows[part] |= field.astype("<u2")
                field >>= VALUE_BITS
            low += bits
        for unit, own in enumerate(rows.T, first_unit):
            start = unit << self.place_bits + self.part_bits
            yield self.number << ADDRESS_BITS - BLOCK_BITS | start, own
