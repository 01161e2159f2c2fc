"""The voting phase."""

from collections.abc import Sequence

from migen import Cat

from yett_gateware.knn.nearest import Neighbour
from yett_gateware.minimum import MinimumFinder
from yett_gateware.pipeline import Pipelined, Value


class Vote(Pipelined):
    """The commonest class among the neighbours that are `voting`, which are the first few.

    Each neighbour counts its class from itself onwards. So a class's nearest member has all its
    `votes`, and of classes with as many, the finder takes the nearest.
    """

    def __init__(self, neighbours: Sequence[Neighbour], voting: Sequence[Value]) -> None:
        bits, missed = len(neighbours).bit_length(), []
        for rank, own in enumerate(neighbours):
            agree = [
                self.register(votes & (other.class_index == own.class_index), 1, "agrees")
                for other, votes in zip(neighbours[rank:], voting[rank:], strict=True)
            ]
            count = self.wire(sum(agree[1:], agree[0]), bits, "count")
            missed.append(self.register(~count, bits, "missed"))
        labels = [self.delay(Cat(each.class_index, each.attack), 2) for each in neighbours]
        self.finder = MinimumFinder(missed, payloads=labels)
        ((key, _, label),) = self.finder.smallest
        self.votes = self.wire(~key, bits, "votes")
        self.class_index, self.attack = label[:-1], label[-1]
        self.latency = 2 + self.finder.latency
