"""The search phase: from distances to the K nearest references.

Each kind of search gives `found`, nearest first, in the cycle of `valid`, with that query's `bank`.
Entries past a model's K mean nothing.
"""

from itertools import pairwise
from typing import NamedTuple

from migen import Cat, If, Mux, Signal

from yett_gateware.knn.scan import Scan
from yett_gateware.knn.store import Store
from yett_gateware.minimum import MinimumFinder
from yett_gateware.pipeline import DelayLine, Pipelined, Value, times


class Neighbour(NamedTuple):
    reference: Value
    distance: Value
    class_index: Value
    attack: Value


class Labeller(Pipelined):
    """`neighbour` is a reference with its class."""

    latency = 2

    def __init__(self, reference: Value, distance: Value, store: Store, bank: Value) -> None:
        label = store.row(store.layout.labels, 0, bank, reference)
        held = (self.delay(each, self.latency) for each in (reference, distance))
        self.neighbour = Neighbour(*held, *label.flatten())


class DirectSearch(Pipelined):
    """For one tile: the finder gives all K at once, so a query can end in every cycle."""

    def __init__(self, distances: list[Signal], store: Store, scan: Scan, stage: int) -> None:
        self.finder = finder = MinimumFinder(distances, store.layout.capacity.neighbours)
        bank = scan.bank[stage + finder.latency]
        labellers = [Labeller(each.index, each.key, store, bank) for each in finder.smallest]
        self.submodules += labellers
        self.found = [labeller.neighbour for labeller in labellers]
        self.latency = finder.latency + Labeller.latency
        stage += self.latency
        self.valid = self.wire(scan.valid[stage] & scan.last_step[stage], 1, "valid")
        self.bank = scan.bank[stage]


class Ranking(Pipelined):
    """The `depth` nearest references that one unit has met, in order.

    Each `arrives` inserts one, and `first` forgets those before it. `close` hands the list to a
    second one, so that the next query can start. `head` is that list's first entry, and `pop`
    removes it. An entry is a tile, under a distance, under a bit that is set if it is empty.
    """

    def __init__(
        self, depth: int, distance: Value, tile: Value, arrives: Value, first: Value, close: Value
    ) -> None:
        self.pop = Signal()
        new = Cat(tile, distance, 0)
        growing, closed = (
            [Signal(len(new), name=name, reset_less=True) for _ in range(depth)]
            for name in ("growing", "closed")
        )
        self.head = closed[0]

        def beaten(entry: Signal) -> Value:
            return first | entry[-1] | (distance < entry[len(tile) : -1])

        inserts = [If(beaten(growing[0]), growing[0].eq(new))]
        for ahead, entry in pairwise(growing):
            moved = Cat(ahead[:-1], ahead[-1] | first)
            inserts.append(If(beaten(entry), entry.eq(Mux(beaten(ahead), moved, new))))
        self.sync += [
            If(arrives, *inserts),
            If(close, *map(Signal.eq, closed, growing)).Elif(
                self.pop, *map(Signal.eq, closed, closed[1:]), closed[-1][-1].eq(1)
            ),
        ]


class TiledSearch(Pipelined):
    """Each unit ranks its own references as the tiles pass. The finder then picks the nearest of
    their heads, once in each `round` of cycles, while the units go on to the next query.

    A query must end at least K rounds after the one before. `latency` is for the largest K.
    """

    def __init__(self, distances: list[Signal], store: Store, scan: Scan, stage: int) -> None:
        capacity, tile = store.layout.capacity, scan.tile[stage]
        arrives = self.wire(scan.valid[stage] & scan.last_step[stage], 1, "arrives")
        first = self.register(scan.tile[stage - 1] == 0, 1, "first")
        close = Signal()
        self.sync += close.eq(arrives & scan.last_tile[stage])
        depth = min(capacity.neighbours, capacity.tiles)
        rankings = [Ranking(depth, each, tile, arrives, first, close) for each in distances]
        self.submodules += rankings
        self.finder = finder = MinimumFinder([ranking.head for ranking in rankings])
        self.round = finder.latency + 2

        self.asks = asks = DelayLine(Signal(name="asks"), reset=True)
        self.banks = banks = DelayLine(Signal(name="bank", reset_less=True))
        self.ranks = ranks = DelayLine(Signal(store.layout.settings.fields["last_neighbour"]))
        self.finals = finals = DelayLine(
            self.wire(ranks[0] == store.setting("last_neighbour", banks[0]), 1, "final")
        )
        again = self.wire(asks[self.round - 1] & ~finals[self.round - 1], 1, "again")
        ((key, unit, _),) = finder.smallest
        self.sync += [
            asks[0].eq(close | again),
            If(close, banks[0].eq(scan.bank[stage + 1]), ranks[0].eq(0)).Elif(
                again, ranks[0].eq(ranks[0] + 1)
            ),
            [each.pop.eq(asks[finder.latency] & (unit == n)) for n, each in enumerate(rankings)],
        ]

        bits = store.layout.labels.place_bits
        reference = self.register(times(key[: len(tile)], capacity.units) + unit, bits, "reference")
        distance = self.register(key[len(tile) : -1], name="distance")
        self.labeller = Labeller(reference, distance, store, banks[finder.latency + 1])
        known = finder.latency + 1 + Labeller.latency
        self.found = [
            Neighbour(
                *(
                    self.kept(each, asks[known] & (ranks[known] == rank))
                    for each in self.labeller.neighbour
                )
            )
            for rank in range(capacity.neighbours)
        ]
        self.valid = self.wire(asks[known + 1] & finals[known + 1], 1, "valid")
        self.bank = banks[known + 1]
        self.latency = 2 + (capacity.neighbours - 1) * self.round + known + 1
