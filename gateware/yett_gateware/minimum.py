"""The parallel minimum finder."""

from collections.abc import Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from migen import C, Cat, Mux, Signal

from yett_gateware.pipeline import Pipelined, Value


class Candidate(NamedTuple):
    """`index` is its place among a finder's inputs. `payload` only travels with it."""

    key: Value
    index: Value
    payload: Value


class MinimumFinder(Pipelined):
    """`smallest` has the `count` least of unsigned `keys`, in order, the lower index first among
    equals. It takes new keys in every cycle.

    A finder is two smaller ones and a merge, so `latency` is two cycles for each doubling.
    """

    def __init__(
        self, keys: Sequence[Value], count: int = 1, payloads: Sequence[Value] | None = None
    ) -> None:
        payloads = payloads or [C(0)] * len(keys)
        if len(keys) == 1:
            self.smallest, self.latency = [Candidate(keys[0], C(0), payloads[0])], 0
            return
        # With a power of two on the left, the side is simply the index's next bit.
        index_bits = (len(keys) - 1).bit_length() - 1
        halves = slice(1 << index_bits), slice(1 << index_bits, None)
        finders = [MinimumFinder(keys[half], count, payloads[half]) for half in halves]
        self.submodules += finders
        key_bits, slowest = len(keys[0]), finders[0].latency
        index_from = key_bits + len(payloads[0])

        def packed(finder: MinimumFinder, each: Candidate) -> Value:
            whole = self.wire(Cat(each.key, each.payload, each.index), index_from + index_bits)
            return self.delay(whole, slowest - finder.latency)

        left, right = ([packed(finder, each) for each in finder.smallest] for finder in finders)
        self.merge = merge = Merge(left, right, key_bits, count)
        self.smallest = [
            Candidate(each[:key_bits], each[index_from:], each[key_bits:index_from])
            for each in merge.merged
        ]
        self.latency = slowest + merge.latency


class Merge(Pipelined):
    """`merged` has the first `count` of two lists that are sorted by their low `key_bits`, each
    under a bit that is set if it came from the right. Among equals, the left goes first.

    Every pair is compared at once, which gives each entry its place without a chain of exchanges.
    """

    latency = 2

    def __init__(
        self, left: Sequence[Value], right: Sequence[Value], key_bits: int, count: int
    ) -> None:
        count = min(count, len(left) + len(right))
        leads = {
            (i, j): self.wire(a[:key_bits] <= b[:key_bits], 1, "leads")
            for i, a in enumerate(left)
            for j, b in enumerate(right)
            if i + j < count
        }

        def left_leads(i: int, j: int) -> Value:
            """Before a list's start lies the least of all, and past its end the greatest."""
            return leads.get((i, j), C(i < 0 or j == len(right), 1))

        held = [[self.register(each, name="held") for each in side] for side in (left, right)]
        offers: list[list[tuple[Value, Value]]] = [[] for _ in range(count)]
        for place in range(count):
            for i in range(max(place - len(right), 0), min(place, len(left)) + 1):
                j = place - i
                if i < len(left):
                    lands = ~left_leads(i, j - 1) & left_leads(i, j)
                    offers[place].append((lands, Cat(held[0][i], 0)))
                if j < len(right):
                    lands = left_leads(i - 1, j) & ~left_leads(i, j)
                    offers[place].append((lands, Cat(held[1][j], 1)))
        self.merged = [self._chosen(each) for each in offers]

    def _chosen(self, offers: list[tuple[Value, Value]]) -> Signal:
        bits = len(offers[0][1])
        chosen = [(self.register(lands, 1, "lands"), entry) for lands, entry in offers]
        if len(chosen) == 2:
            return self.register(Mux(*chosen[0], chosen[1][1]), bits, "merged")
        return self.register(reduce(or_, (Mux(*each, 0) for each in chosen)), bits, "merged")
