"""Whether a design fits its part, and which options shrink one that does not."""

import re

from yett_gateware.engines import Capacity
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.knn.capacity import KnnCapacity
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.neural.capacity import NeuralCapacity
from yett_models.errors import YettError
from yett_soc.boards.catalogue import Design
from yett_soc.parts import BRAM_BITS

RESOURCES = {"bram": "block RAMs", "dsp": "DSP multipliers", "lut": "LUTs"}

# For each engine and resource, the capacities that cost most of it.
COSTS: dict[type[Capacity], dict[str, tuple[str, ...]]] = {
    LatticeCapacity: {
        "bram": ("steps", "lattices", "rank"),
        "dsp": ("parallelism", "rank", "hypercube"),
        "lut": ("parallelism", "rank", "hypercube"),
    },
    KnnCapacity: {
        "bram": ("references", "dimensions", "coordinate_bits"),
        "dsp": ("units", "span"),
        "lut": ("units", "span", "neighbours"),
    },
    ForestCapacity: {
        "bram": ("nodes", "units", "features", "slots"),
        "lut": ("units", "classes"),
    },
    NeuralCapacity: {
        "bram": ("weights", "activations", "inputs", "rows", "columns"),
        "dsp": ("rows", "columns"),
        "lut": ("rows", "columns", "classes"),
    },
}


class TooLarge(YettError):
    """`resource` is a key of `RESOURCES`."""

    def __init__(self, message: str, resource: str) -> None:
        super().__init__(message)
        self.resource = resource


def check_fit(needed: dict[str, int], design: Design) -> None:
    part = design.board.part
    for resource, what in RESOURCES.items():
        count, held = needed.get(resource, 0), getattr(part, resource)
        if count > held:
            raise TooLarge(
                f"the design needs at least {count:,} {what} and the {part.name} has {held:,}",
                resource,
            )


def least_bram(verilog: str) -> int:
    """A lower bound, from the memories that fill a block, which saves minutes of synthesis."""
    shapes = re.findall(r"(?m)^reg \[(\d+):0\] \w+\[0:(\d+)\];", verilog)
    return sum((int(top) + 1) * (int(last) + 1) // BRAM_BITS for top, last in shapes)
