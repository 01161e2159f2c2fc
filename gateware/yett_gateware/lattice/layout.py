"""The lattice core's load-port addresses.

From the top, an address holds a unit, an axis, a block and an offset. Lattice `n` of a model runs
on unit `n % parallelism`, in fold `n // parallelism`.
"""

from enum import IntEnum

OFFSET_BITS = 18
BLOCK_BITS = 3
AXIS_BITS = 3
FIELD_BITS = 3


class Block(IntEnum):
    SETTINGS = 0  # offset: a Setting
    INPUTS = 1  # offset: the fold, above an InputField
    TABLE = 2  # offset: the input's start plus the step
    VERTICES = 3  # offset: the fold, above the vertex
    SLOPES = 4  # offset: the fold, above the order of the fractions, above a SlopePart


class Setting(IntEnum):
    LAST_FOLD = 0
    HYPERCUBE = 1
    THRESHOLD_LOW = 2
    THRESHOLD_HIGH = 3
    BIAS_LOW = 4  # what a score starts from
    BIAS_HIGH = 5
    FIRST_PORT = 6  # the record column of each port follows


class InputField(IntEnum):
    SOURCE = 0  # folded: the record column; unrolled: which of the reachable ports
    SHIFT = 1
    BASE = 2
    LAST = 3
    START_LOW = 4  # where the input's table begins
    START_HIGH = 5


class SlopePart(IntEnum):
    """A slope is a bit wider than a value. Its second part stores both, so write them in order."""

    SIGN = 0
    VALUE = 1


def rivals(rank: int, axis: int) -> list[tuple[int, int]]:
    """The pairs of axes whose order picks the slope along `axis`. Bit `n` of a slope's place is
    set if the first of pair `n` has the larger fraction, or an equal one."""
    return [(min(axis, other), max(axis, other)) for other in range(rank) if other != axis]


def address(block: Block, unit: int = 0, axis: int = 0, offset: int = 0) -> int:
    return ((unit << AXIS_BITS | axis) << BLOCK_BITS | block) << OFFSET_BITS | offset
