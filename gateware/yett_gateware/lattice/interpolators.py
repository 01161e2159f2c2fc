"""Simplex and hypercube interpolation, as `yett_models.lattice.reference` defines them.

Each takes one lattice's fractions at `stage`, and gives its `value` after `latency` more.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from operator import or_

from migen import Array, C, Cat, Signal, bits_for

from yett_gateware.lattice.layout import Block
from yett_gateware.lattice.store import Store
from yett_gateware.pipeline import AdderTree, Pipelined, Value, signed
from yett_gateware.sorting import SortNetwork
from yett_models.lattice.integer import FRACTION_BITS, VERTEX_BITS

VERTEX = signed(VERTEX_BITS)


class Interpolator(Pipelined):
    value: Signal

    def weigh(self, low: Value, high: Value, fraction: Value) -> Signal:
        """`fraction * (high - low)` in two stages, on one 18-bit multiplier."""
        rise = self.register(high - low, signed(VERTEX_BITS + 1), "rise")
        weight = self.register(fraction, signed(FRACTION_BITS + 1), "weight")
        return self.register(rise * weight, signed(VERTEX_BITS + 1 + FRACTION_BITS), "product")

    def advance(self, origin: Value, weighed: Signal) -> Signal:
        """The result lies between vertices, so a vertex's width holds it."""
        return self.register(origin + weighed[FRACTION_BITS:], VERTEX, "value")


class SimplexInterpolator(Interpolator):
    """Sorts the fractions, and walks from the first vertex to the last in that order.

    Step `k` lands on a vertex with `k` bits set. Vertices are stored by that count, so each step
    has a memory of its own and none is stored twice.
    """

    def __init__(self, fractions: Sequence[Signal], store: Store, unit: int, stage: int) -> None:
        rank = len(fractions)
        tagged = [
            self.wire(Cat(C(1 << rank - 1 - axis, rank), fraction))
            for axis, fraction in enumerate(fractions)
        ]
        self.sort = sort = SortNetwork(tagged, tag_bits=rank)
        corners = [C(0, rank), *accumulate((item[:rank] for item in sort.sorted), or_)]

        write = store.writes(Block.VERTICES, unit)
        written, fold = write.offset[:rank], write.offset[rank:]
        counts = [corner.bit_count() for corner in range(1 << rank)]
        places = [counts[:corner].count(count) for corner, count in enumerate(counts)]
        written_count = self.wire(self._look_up(counts, written), bits_for(rank))
        written_place = self.wire(self._look_up(places, written), rank)
        read_at = stage + sort.latency + 2
        path = []
        for step, corner in enumerate(corners):
            here = written_count == step
            if counts.count(step) == 1:
                path.append(store.per_fold(VERTEX, write.where(here, fold), read_at))
                continue
            bits = bits_for(counts.count(step) - 1)
            place = self.register(self._look_up(places, corner), bits, "place")
            mine = write.where(here, Cat(written_place[:bits], fold))
            path.append(store.per_fold(VERTEX, mine, read_at, place))

        self.tree = tree = AdderTree(
            [
                self.weigh(low, high, self.delay(item[rank:], 2))
                for (low, high), item in zip(pairwise(path), sort.sorted, strict=True)
            ]
        )
        self.value = self.advance(self.delay(path[0], 2 + tree.latency), tree.total)
        self.latency = sort.latency + 2 + 2 + tree.latency + 1

    def _look_up(self, table: list[int], index: Value) -> Value:
        return Array(table)[self.wire(index)]


class HypercubeInterpolator(Interpolator):
    """Halves the cube along one axis at a time, with `2**rank - 1` multipliers in all."""

    _LEVEL_LATENCY = 3

    def __init__(self, fractions: Sequence[Signal], store: Store, unit: int, stage: int) -> None:
        rank = len(fractions)
        write = store.writes(Block.VERTICES, unit)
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
                self.advance(self.delay(low, 2), self.weigh(low, high, weight))
                for low, high in zip(face[::2], face[1::2], strict=True)
            ]
            self.latency += self._LEVEL_LATENCY
        self.value = face[0]
