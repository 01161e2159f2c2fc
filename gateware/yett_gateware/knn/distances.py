"""The distance phase."""

from collections.abc import Callable
from functools import cache

from migen import C, Cat, Mux, Signal

from yett_gateware.knn.scan import Scan
from yett_gateware.knn.store import Store
from yett_gateware.pipeline import AdderTree, Broadcast, Pipelined, Value, parts, signed


class DistanceArray(Pipelined):
    """`distances` has one for each reference of a tile, at stage `latency` of its last step.

    A unit with no reference gives the largest distance. Its index is above all others, so it loses
    every tie.
    """

    def __init__(self, store: Store, scan: Scan) -> None:
        self._store, self._scan, self._capacity = store, scan, store.layout.capacity
        self._shared: Callable[[str, int], list[Value]] = cache(self._share)
        places = self._broadcast(Cat(scan.bank[0], scan.place))
        points = self._broadcast(scan.point)
        self.distances = [
            self._unit(unit, place, point)
            for unit, (place, point) in enumerate(zip(places, points, strict=True))
        ]

    def _unit(self, unit: int, place: Signal, point: Signal) -> Signal:
        capacity = self._capacity
        bits = capacity.coordinate_bits
        row = self._store.row(self._store.layout.references, unit, place[0], place[1:])
        gaps = [
            self.register(own - other, signed(bits + 1), "gap")
            for own, other in zip(row.flatten(), parts(point, bits), strict=True)
        ]
        # A multiplier can take in one register on either side.
        factors = [self.register(gap, name="factor") for gap in gaps]
        terms = [self.register(factor * factor, 2 * bits, "square") for factor in factors]
        stage = Scan.POINT_STAGE + Broadcast.latency + 3

        shift = self._shared("shift", stage)[unit] if capacity.shift else 0
        terms = [self.register(term >> shift, len(term), "shifted") for term in terms]
        stage += 1
        if capacity.any_widths or capacity.square_bits < 2 * bits:
            most = self._most("square", stage, unit)
            terms = [self._saturated(term, most) for term in terms]
            stage += 1

        tree = AdderTree(terms)
        self.submodules += tree
        stage += tree.latency
        total = Signal(len(tree.total) + (capacity.steps - 1).bit_length(), reset_less=True)
        so_far = self.wire(Mux(self._shared("first_step", stage)[unit], 0, total), len(total))
        self.sync += total.eq(so_far + tree.total)
        stage += 1

        beyond = self._shared("last_unit", stage - 1)[unit] < unit if unit else 0
        absent = self.register(self._shared("last_tile", stage - 1)[unit] & beyond, 1, "absent")
        self.latency = stage + 1
        return self._saturated(total, self._most("sum", stage, unit), absent)

    def _most(self, what: str, stage: int, unit: int) -> Value:
        if self._capacity.any_widths:
            return self._shared(f"most_{what}", stage)[unit]
        bits = getattr(self._capacity, f"{what}_bits")
        return C((1 << bits) - 1, bits)

    def _saturated(self, value: Signal, most: Value, forced: Value = 0) -> Signal:
        """`most` is all ones, so a value is larger if it has any other bit."""
        wide = self.wire(most, max(len(value), len(most)))
        over = self.wire((value & ~wide != 0) | forced, 1, "over")
        return self.register(Mux(over, most, value), len(most), "saturated")

    def _share(self, name: str, stage: int) -> list[Value]:
        """A line of the scan, or a setting, as each unit has it at `stage`."""
        early = stage - Broadcast.latency
        if hasattr(self._scan, name):
            return self._broadcast(getattr(self._scan, name)[early])
        return self._broadcast(self.register(self._store.setting(name, self._scan.bank[early - 1])))

    def _broadcast(self, value: Value) -> list[Value]:
        broadcast = Broadcast(value, self._capacity.units)
        self.submodules += broadcast
        return broadcast.copies
