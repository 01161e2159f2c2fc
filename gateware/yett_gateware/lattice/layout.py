"""The lattice core's load-port addresses.

From the top, an address holds a unit, an axis, a block and an offset. Lattice `n` of a model runs
on unit `n % parallelism`, in fold `n // parallelism`.
"""

from enum import IntEnum

OFFSET_BITS = 18
BLOCK_BITS = 2
AXIS_BITS = 3
FIELD_BITS = 3


class Block(IntEnum):
    SETTINGS = 0  # offset: a Setting
    INPUTS = 1  # offset: the fold, above an InputField
    TABLE = 2  # offset: the input's start plus the step
    VERTICES = 3  # offset: the fold, above the vertex


class Setting(IntEnum):
    LAST_FOLD = 0
    HYPERCUBE = 1
    THRESHOLD_LOW = 2
    THRESHOLD_HIGH = 3
    FIRST_PORT = 4  # the record column of each port follows


class InputField(IntEnum):
    SOURCE = 0  # folded: the record column; unrolled: which of the reachable ports
    SHIFT = 1
    BASE = 2
    LAST = 3
    START_LOW = 4  # where the input's table begins
    START_HIGH = 5


def address(block: Block, unit: int = 0, axis: int = 0, offset: int = 0) -> int:
    return ((unit << AXIS_BITS | axis) << BLOCK_BITS | block) << OFFSET_BITS | offset
