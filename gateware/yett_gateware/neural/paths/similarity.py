"""`genmasks` and `cls`: the path's memory, and its similarity to the paths of two classes."""

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Mux, NextState, NextValue, Signal, log2_int

from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.marks import Request, mark_address
from yett_gateware.neural.paths.unit import Unit
from yett_gateware.pipeline import AdderTree, DelayLine, Pipelined, Value, parts
from yett_gateware.store import Store
from yett_models.neural.integer import ACTIVATION_BITS
from yett_models.neural.paths.tracing import LAYER_FEATURES, PATH_WORD_BITS, SIMILARITY_BITS


class Gatherer(Unit):
    """Copies a layer's marks into `path`. Above each word is whether it is its layer's last."""

    def __init__(self, layout: Layout, job: stream.Endpoint) -> None:
        super().__init__()
        assert layout.paths
        self.request, fsm = Request(layout), self.fsm
        self.marks, self.layer = Signal(2 * layout.capacity.rows), self.operand(job.layer)
        self.path = path = DualPortMemory(
            PATH_WORD_BITS + 1, max(layout.paths.words, 2), apart=True
        )
        pieces, low = PATH_WORD_BITS // len(self.marks), log2_int(len(self.marks))
        last = self.wire(self.wire(job.inputs - 1, len(job.inputs)) | PATH_WORD_BITS - 1)[low:]
        unasked, unheard = (self.variable(max(len(last), 1), "left") for _ in range(2))
        word = self.variable(PATH_WORD_BITS, "word")
        address, answered = self.request.address, self.request.answered
        place = self.variable(len(path.write.adr), "place")
        whole = self.register(answered & (unheard & pieces - 1 == 0), 1, "whole")
        ends = self.register(unheard == 0, 1, "ends")
        self.sync += [
            If(
                answered, word.eq(Cat(word, self.marks) >> len(self.marks)), unheard.eq(unheard - 1)
            ),
            If(whole, place.eq(place + 1)),
            If(~self.busy, unheard.eq(last), place.eq(job.b)),
        ]
        self.comb += path.write.we.eq(whole), path.write.adr.eq(place)
        self.comb += path.write.dat_w.eq(Cat(word, ends))
        self.on_start("ASK", (unasked, last), (address, mark_address(job.first_mark, 0)))
        fsm.act(
            "ASK",
            self.request.valid.eq(1),
            If(
                self.request.ready,
                NextValue(address, address + len(self.marks)),
                NextValue(unasked, unasked - 1),
                If(unasked == 0, NextState("WAIT")),
            ),
        )
        fsm.act("WAIT", If(whole & ends, NextState("IDLE")))


class Ones(Pipelined):
    """How many bits of a word are set."""

    def __init__(self, word: Value) -> None:
        counts = Array(C(n.bit_count(), 3) for n in range(16))
        self.tree = AdderTree([self.register(counts[four], 3, "ones") for four in parts(word, 4)])
        self.count, self.latency = self.tree.total, 1 + self.tree.latency


class Divider(Pipelined):
    """`share` is `part / whole` in `SIMILARITY_BITS` of fraction, if the part is no greater.
    `whole` comes along with it."""

    latency = SIMILARITY_BITS + 1

    def __init__(self, part: Value, whole: Value) -> None:
        bits = len(whole) + 1
        digits: list[Value] = []
        rest = self.wire(part, bits, "rest")
        for _ in range(self.latency):
            less = self.wire(Cat(rest, C(0)) - whole, bits + 1, "less")
            rest = self.register(Cat(C(0), Mux(less[-1], rest, less[:-1])), bits, "rest")
            digits = [self.register(each, 1, "digit") for each in (~less[-1], *digits)]
            whole = self.register(whole)
        self.share, self.whole = Cat(digits), whole


class Comparer(Unit):
    """Reads a word of the path and of two classes in each cycle, and gives the path's features: a
    `value` whenever `valid`.

    The classes must read different units, so the second lags by a word if it would not.
    """

    def __init__(self, layout: Layout, store: Store, bank: Value, path: DualPortMemory) -> None:
        super().__init__()
        assert layout.paths
        self.first_words = [Signal(layout.paths.classes["path"]) for _ in range(2)]
        words, fsm = self.register(store.setting("path_words", bank)), self.fsm
        lags = self.operand(self.first_words[0][0] == self.first_words[1][0])
        place = self.variable(len(words), "place")
        final = self.wire(place == self.register(words - 1, len(words)), 1, "final")
        self.sync += place.eq(Mux(self.busy, place + 1, 0))
        self.comb += path.read.adr.eq(place)
        reads, finals = DelayLine(self.wire(fsm.ongoing("READ"), 1), reset=True), DelayLine(final)
        word = DelayLine(self.register(path.read.dat_r), stage=2)
        self.submodules += reads, finals, word

        # Stage 1 has the classes' addresses, stage 4 their rows, and stage 5 what they share.
        size = len(self.first_words[0])
        first = self.register(self.first_words[0] + place, size, "first")
        second = self.register(self.wire(self.first_words[1] - lags, size) + place, size, "second")
        odd = DelayLine(self.wire(first[0], 1), stage=1)
        self.submodules += odd
        by_unit = []
        for unit in (0, 1):
            address = self.register(Mux(odd[1] == unit, first, second) >> 1)
            row = store.row(layout.paths.class_paths, unit, bank, address).raw_bits()
            late = self.register(lags & (odd[2] != unit), 1, "late")
            own = self.register(Mux(late, word[4], word[3]), PATH_WORD_BITS, "own")
            by_unit.append([Ones(self.register(own & kind)) for kind in parts(row, PATH_WORD_BITS)])
        sizes = Ones(word[5][:PATH_WORD_BITS])
        self.submodules += sizes, *by_unit
        stage = 5 + sizes.latency

        def of_class(rank: int) -> list[Signal]:
            pairs = zip(*by_unit, strict=True)
            return [self.register(Mux(odd[stage] == rank, n.count, m.count)) for n, m in pairs]

        counts = [self.delay(sizes.count, 2), *map(self.register, of_class(0))]
        counts += [Mux(lags, each, self.register(each)) for each in of_class(1)]
        stage += 2
        ends = self.delay(self.wire(word[2][-1], 1), stage - 2)
        self._sum(layout, counts, reads[stage], ends | finals[stage], finals[stage])
        self.on_start("READ")
        fsm.act("READ", If(final, NextState("DRAIN")))
        fsm.act("DRAIN", If(self._done, NextState("IDLE")))

    def _sum(
        self, layout: Layout, counts: list[Value], valid: Value, ends: Value, final: Value
    ) -> None:
        """A small layer ends sooner than its features can leave, so its sums queue."""
        sums = [self.variable(ACTIVATION_BITS, "sum") for _ in counts]
        closed = self.register(valid & ends, 1, "closed")
        afresh = self.register(~valid | ends, 1, "afresh")
        self.sync += [
            n.eq(Mux(afresh, 0, n) + count) for n, count in zip(sums, counts, strict=True)
        ]
        depth = max(layout.capacity.layers, 2)
        self.queue = queue = stream.SyncFIFO([("sums", len(Cat(sums)))], depth)
        turn, waiting = Signal(max=len(LAYER_FEATURES)), queue.source
        self.comb += [
            queue.sink.valid.eq(closed & self.busy),
            queue.sink.sums.eq(Cat(sums)),
            queue.sink.last.eq(self.register(final)),
            waiting.ready.eq(turn == len(LAYER_FEATURES) - 1),
        ]
        self.sync += If(waiting.valid, turn.eq(Mux(waiting.ready, 0, turn + 1)))
        each = parts(waiting.sums, ACTIVATION_BITS)
        self.divider = divider = Divider(self.register(Array(each)[turn]), self.register(each[0]))
        stage = 1 + divider.latency
        self.leaves = DelayLine(waiting.valid, reset=True)
        self.ends = DelayLine(self.wire(waiting.valid & waiting.ready & waiting.last), reset=True)
        plain = self.delay(self.wire(turn == 0), stage) | (divider.whole == 0)
        self.value = self.register(Mux(plain, divider.whole, divider.share), ACTIVATION_BITS)
        self.valid, self._done = self.leaves[stage + 1], self.ends[stage - 1]
