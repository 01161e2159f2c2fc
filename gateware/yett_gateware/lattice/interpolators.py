"""Simplex and hypercube interpolation, as `yett_models.lattice.reference` defines them.

Each takes one lattice's fractions at `stage`, and gives its `value` after `latency` more.
"""

from collections.abc import Sequence
from itertools import combinations

from migen import Cat, Signal

from yett_gateware.lattice.layout import Block, rivals
from yett_gateware.lattice.store import UnitStore
from yett_gateware.pipeline import AdderTree, Pipelined, Value, signed
from yett_models.lattice.integer import FRACTION_BITS, VERTEX_BITS

VERTEX = signed(VERTEX_BITS)
SLOPE = signed(VERTEX_BITS + 1)


class Interpolator(Pipelined):
    value: Signal

    WEIGH_LATENCY = 3

    def weigh(self, slope: Value, fraction: Value) -> Signal:
        """`fraction * slope` on one 18-bit multiplier, with registers that can sit beside it."""
        slope = self.register(slope, SLOPE, "slope")
        weight = self.register(fraction, signed(FRACTION_BITS + 1), "weight")
        product = self.register(slope * weight, signed(len(slope) + FRACTION_BITS), "product")
        return self.register(product, name="product")


class SimplexInterpolator(Interpolator):
    """Gives the rise from the first vertex, which the image adds to the bias.

    The path crosses each axis once, along an edge that depends only on which other fractions are
    larger. The image has every edge's slope, so comparisons do the work of a sort.
    """

    def __init__(self, fractions: Sequence[Signal], store: UnitStore, stage: int) -> None:
        rank = len(fractions)
        leads = {
            (first, second): self.register(fractions[first] >= fractions[second], 1, "leads")
            for first, second in combinations(range(rank), 2)
        }
        products = []
        for axis, fraction in enumerate(fractions):
            order = self.wire(Cat(leads[pair] for pair in rivals(rank, axis)), name="order")
            slope = store.per_fold(SLOPE, store.slope_writes(axis), stage + 2, order)
            products.append(self.weigh(slope, self.delay(fraction, 2)))
        self.tree = tree = AdderTree(products)
        # The value lies between two vertices, so a slope's width holds its rise.
        self.value = self.wire(tree.total[FRACTION_BITS:], SLOPE, "rise")
        self.latency = 2 + self.WEIGH_LATENCY + tree.latency


class HypercubeInterpolator(Interpolator):
    """Halves the cube along one axis at a time, with `2**rank - 1` multipliers in all."""

    def __init__(self, fractions: Sequence[Signal], store: UnitStore, stage: int) -> None:
        rank = len(fractions)
        write = store.writes(Block.VERTICES)
        face = [
            store.per_fold(
                VERTEX, write.where(write.offset[:rank] == corner, write.offset[rank:]), stage
            )
            for corner in range(1 << rank)
        ]
        self.latency = 0
        for fraction in reversed(fractions):
            weight = self.delay(fraction, self.latency)
            face = [
                self._between(low, high, weight)
                for low, high in zip(face[::2], face[1::2], strict=True)
            ]
            self.latency += self.WEIGH_LATENCY + 1
        self.value = face[0]

    def _between(self, low: Signal, high: Signal, fraction: Value) -> Signal:
        """The result lies between vertices, so a vertex's width holds it."""
        rise = self.weigh(high - low, fraction)[FRACTION_BITS:]
        return self.register(self.delay(low, self.WEIGH_LATENCY) + rise, VERTEX, "value")
