"""A pipelined sorting network."""

from collections.abc import Iterator, Sequence

from migen import Mux, Signal

from yett_gateware.pipeline import Pipelined


def merge_exchange(size: int) -> Iterator[list[tuple[int, int]]]:
    """Batcher's network for any size, as layers of pairs that share no element."""
    top = 1 << (size - 1).bit_length() >> 1
    stride = top
    while stride:
        reach, distance, phase = top, stride, 0
        while distance:
            yield [(i, i + distance) for i in range(size - distance) if i & stride == phase]
            distance, reach, phase = reach - stride, reach >> 1, stride
        stride >>= 1


class SortNetwork(Pipelined):
    """`sorted` holds the unsigned items, largest first. Their low `tag_bits` are not compared."""

    def __init__(self, items: Sequence[Signal], tag_bits: int) -> None:
        self.latency = 0
        for layer in merge_exchange(len(items)):
            exchanged = list(items)
            for i, j in layer:
                swap = self.wire(items[i][tag_bits:] < items[j][tag_bits:], name="swap")
                exchanged[i] = Mux(swap, items[j], items[i])
                exchanged[j] = Mux(swap, items[i], items[j])
            items = [self.register(item, name="item") for item in exchanged]
            self.latency += 1
        self.sorted = items
