"""The kNN core."""

from functools import partial

from migen import C, Cat, If, Mux, Signal

from yett_gateware.core import Core, first_word
from yett_gateware.image import WORD_BITS
from yett_gateware.knn.capacity import KnnCapacity
from yett_gateware.knn.distances import DistanceArray
from yett_gateware.knn.layout import Layout
from yett_gateware.knn.nearest import DirectSearch, Neighbour, TiledSearch
from yett_gateware.knn.scan import DirectScanner, Scan, TileScanner
from yett_gateware.knn.store import Store
from yett_gateware.knn.vote import Vote
from yett_gateware.pipeline import DelayLine, Value, times
from yett_gateware.scaler import Scalers
from yett_models.knn.integer import INDEX_BITS
from yett_models.verdicts import SCORE_BITS

# One each that is arriving, being scaled, scanned, searched, voted on, and leaving.
_QUERIES_IN_A_TILED_CORE = 6


class KnnCore(Core):
    """Classifies records by their K nearest references, and names those.

    The reference is `yett_models.knn.reference`, `yett_models.knn.neighbours` has the words of a
    verdict, and `Core` describes the ports. Words past a model's K are zero.

    The distance, search and voting phases each work on a query of their own. In the first, a query
    takes a cycle for each step of each tile that the model fills. `latency` runs from a record's
    last beat to its verdict, in an idle core with the largest model.
    """

    LATENCY_CASE = "in an idle core with the largest model"

    def __init__(self, capacity: KnnCapacity, beat_bits: int) -> None:
        super().__init__(beat_bits, words=capacity.verdict_words)
        layout = Layout(capacity)
        self.store = store = Store(layout, self.load)
        self.comb += self.refused.eq(store.refused)
        self.scan = scan = Scan(store)
        most = partial(store.setting, "most_coordinate")
        self.scalers = scalers = Scalers(
            self.admitted, capacity.features, store, layout.dimensions, most
        )
        point, turn, scaled = scalers.coordinates, scalers.turn, scalers.latency

        self.array = array = DistanceArray(store, scan)
        self.search = search = (DirectSearch if capacity.unrolled else TiledSearch)(
            array.distances, store, scan, array.latency
        )
        verdict = self._decide(capacity, store, search)
        decided = 1 + self.vote.latency + 1
        self.latency = 1 + layout.dimensions.places + scaled + array.latency + search.latency
        self.latency += decided + self.QUEUE_LATENCY
        if isinstance(search, TiledSearch):
            self.scanner = TileScanner(point[0], turn, scaled, scalers.records, store, scan)
            self._pace(self.scanner, search.round)
            self.latency += TileScanner.latency + layout.references.places - 1
            inside = _QUERIES_IN_A_TILED_CORE
        else:
            self.scanner = DirectScanner(point, turn, scaled, scan)
            self.latency += DirectScanner.latency
            inside = self.latency // capacity.steps + 2

        self.valid = DelayLine(search.valid, reset=True)
        bank = self.delay(search.bank, decided)
        self.queue_verdicts(self.valid[decided], bank, verdict, store.latency, inside)

    def _decide(
        self, capacity: KnnCapacity, store: Store, search: DirectSearch | TiledSearch
    ) -> Value:
        """The verdict's words, a cycle after the vote."""
        last = store.setting("last_neighbour", search.bank)
        wanted = [C(1), *(self.wire(last >= rank, 1) for rank in range(1, capacity.neighbours))]
        # Tiled queries come seldom, so one register each can hold their neighbours for the vote.
        take = self.register if capacity.unrolled else partial(self.kept, when=search.valid)
        found = [
            Neighbour(*(take(self.wire(Mux(votes, part, 0), len(part))) for part in each))
            for each, votes in zip(search.found, wanted, strict=True)
        ]
        self.vote = vote = Vote(found, [take(each) for each in wanted])
        if capacity.unrolled:
            found = [Neighbour(*(self.delay(p, vote.latency) for p in each)) for each in found]

        nearest, most = self.wire(found[0].distance, WORD_BITS), (1 << SCORE_BITS - 1) - 1
        score = self.wire(Mux(nearest > most, most, nearest), SCORE_BITS, "score")
        words = [first_word(score, vote.class_index, vote.attack), vote.votes]
        for each in found:
            words += [Cat(self.wire(each.reference, INDEX_BITS), each.class_index), each.distance]
        return Cat(self.register(word, WORD_BITS, "word") for word in words)

    def _pace(self, scanner: TileScanner, round_cycles: int) -> None:
        """Keep the ends of two queries far enough apart for the search, and for the vote."""
        last = self.store.setting("last_neighbour", scanner.bank)
        least = max(round_cycles, self.vote.latency + 1) - 1
        wait = Signal(max=(round_cycles << len(last)) + least)
        self.sync += If(scanner.ends, wait.eq(times(last, round_cycles) + least)).Elif(
            scanner.hold, wait.eq(wait - 1)
        )
        self.comb += scanner.hold.eq(wait != 0)
