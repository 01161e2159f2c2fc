"""The neural core."""

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Mux, Signal, log2_int

from yett_gateware.core import Core, first_word
from yett_gateware.decision import Decision
from yett_gateware.image import WORD_BITS
from yett_gateware.neural.activations import Activations, Thermometer
from yett_gateware.neural.capacity import NeuralCapacity
from yett_gateware.neural.column import Column
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.paths.extractor import Extractor
from yett_gateware.neural.paths.partials import Partials
from yett_gateware.neural.sequencer import Sequencer, job_layout
from yett_gateware.neural.walker import Walker
from yett_gateware.pipeline import DelayLine, Value, signed
from yett_gateware.scaler import Scalers
from yett_gateware.store import Store
from yett_models.neural.integer import ACTIVATION_BITS, LEAST_ACTIVATION
from yett_models.verdicts import FAULT_BITS, FAULT_SCORE, SCORE_BITS

# What the queues and the handshakes between the parts add to an `argmax`.
_HANDOVER_CYCLES = 9


class NeuralCore(Core):
    """Runs a bank's program on each record: dense and convolutional layers, pools and an arg-max.

    The reference is `yett_models.neural.reference`, and `Core` describes the ports. Outputs past a
    model's own are zero. A program that faults gives `FAULT_SCORE`, and its code as the class.

    A layer takes `Schedule.cycles` for each record. The records that are waiting run together, a
    layer at a time, so that one's steps fill the pipeline while another's outputs are on their way.

    With `path_words`, an `Extractor` stands between the sequencer and the walker.
    """

    LATENCY_CASE = "in an idle core with one input and no layer; each layer adds 29 to 38"
    FIRST_OUTPUT_WORD = 2

    def __init__(self, capacity: NeuralCapacity, beat_bits: int) -> None:
        super().__init__(beat_bits, words=capacity.verdict_words)
        self._layout = layout = Layout(capacity)
        self.store = store = Store(layout.blocks, self.load, apart=True)
        self.comb += self.refused.eq(store.refused)
        self.sequencer = sequencer = Sequencer(layout, store)
        jobs = stream.Endpoint(job_layout(layout)) if layout.paths else sequencer.jobs
        self.steps = steps = Walker(layout, jobs, sequencer.hurry)
        self.memory = memory = Activations(
            capacity.rows,
            capacity.slots << layout.input_bits,
            capacity.activations,
            steps.source[steps.latency],
            steps.of_job("from_inputs")[steps.latency],
        )
        self._scale()

        read = steps.latency + memory.latency
        run, inside = self._padded(read)
        # More registers on this bus, as relays or a chain, crowd the array until it cannot route.
        columns = [
            Column(layout, store, number, steps, list(map(self.copy, run)), read + 2)
            for number in range(capacity.columns)
        ]
        self.submodules += columns
        clamped = self._write(columns)

        self.paths = None
        if layout.paths:
            self.partials = partials = Partials(layout, steps, columns, inside)
            self.paths = Extractor(layout, store, sequencer, steps, jobs, partials)
        gives, verdict, decided = self._decide(run[0], read + 1, clamped)
        self.latency = Scalers.latency + sequencer.latency + decided
        self.latency += _HANDOVER_CYCLES + self.QUEUE_LATENCY + Extractor.latency * bool(self.paths)
        # The shell then admits no more records than the inputs' memory has slots.
        admitted = capacity.slots - self._LAG
        bank = steps.of_job("bank")[decided]
        self.queue_verdicts(gives, bank, verdict, store.latency, admitted, seldom=True)

    def _scale(self) -> None:
        """Each record's inputs go to the next slot."""
        layout, most = self._layout, C((1 << ACTIVATION_BITS) - 1)
        self.scalers = scalers = Scalers(
            self.admitted, layout.capacity.features, self.store, layout.dimensions, lambda _: most
        )
        turn, stage = scalers.turn, scalers.latency
        slot, whole = Signal(layout.slot_bits), self.wire(turn.valid[stage] & turn.final[stage], 1)
        self.sync += If(whole, slot.eq(slot + 1))
        place = Cat(*[0] * log2_int(layout.capacity.scalers), turn.fold[stage])
        values = [Cat(each[:-1], ~each[-1]) for each in scalers.coordinates]
        address = self.wire(Cat(self.wire(place, layout.input_bits), slot), name="address")
        self.memory.inputs.write(address, values, [turn.valid[stage]] * len(values))
        self.comb += (
            self.sequencer.sink.valid.eq(whole),
            self.sequencer.sink.bank.eq(turn.bank[stage]),
        )

    def _padded(self, stage: int) -> tuple[list[Signal], DelayLine]:
        """The run at `stage`, a cycle later. What lies outside the input takes no part, and nor do
        the other lanes of a serial step. Also whether that step's own lane is inside."""
        steps, shape = self.steps, signed(self._layout.offset_bits + 1)
        early = stage - Thermometer.latency - 1
        x, length = steps.x[early], self.wire(steps.of_job("row_length")[early], shape)
        room = self.register(Mux(steps.row_inside[early], self.wire(length - x, shape), 0), shape)
        before = Thermometer(self.register(-x, shape), len(self.memory.run))
        within = Thermometer(room, len(self.memory.run))
        self.submodules += before, within
        activation = signed(ACTIVATION_BITS)
        nothing = self.wire(Mux(steps.of_job("pool")[stage], LEAST_ACTIVATION, 0), ACTIVATION_BITS)
        used = [
            inside & ~outside for outside, inside in zip(before.below, within.below, strict=True)
        ]
        own = C(0)
        if self._layout.paths:
            lane, serial = steps.lane[stage - 1], steps.of_job("serial")[stage - 1]
            own = Array(used)[steps.lane[stage]]
            used = [each & self.register(~serial | (lane == n), 1) for n, each in enumerate(used)]
        run = [
            self.register(Mux(each, value, nothing), activation, "padded")
            for value, each in zip(self.memory.run, used, strict=True)
        ]
        return run, DelayLine(self.register(own, 1, "inside"), stage=stage + 1)

    def _write(self, columns: list[Column]) -> Array:
        """Store the columns' activations. Gives a flag for each record of the group."""
        steps, stage = self.steps, columns[0].done
        writes, width = steps.writes[stage], steps.width[stage]
        enables = [self.register(writes & (width > n), 1, "enable") for n in range(len(columns))]
        values = [self.register(each.activation) for each in columns]
        stored = stage + 1 + self.memory.outputs.write(steps.target[stage + 1], values, enables)
        # The pass that this lets go takes some cycles to reach the memory.
        ahead = steps.latency + Activations.ADDRESS_CYCLES + 1
        self.comb += steps.landed.eq(steps.finishes[stored - ahead])

        flags = Cat(self.register(each.clamped) for each in columns)
        any_clamped = self.register(flags & Cat(enables) != 0, 1, "any_clamped")
        clamped = Array(Signal(name="clamped") for _ in range(self._layout.capacity.slots // 2))
        self.sync += If(any_clamped & steps.writes[stage + 2], clamped[steps.slot[stage + 2]].eq(1))
        return clamped

    def _decide(self, output: Value, stage: int, clamped: Array) -> tuple[Value, Value, int]:
        """From an output in each cycle at `stage`: when there is a verdict, that, and its stage."""
        steps, layout = self.steps, self._layout
        fault = steps.of_job("fault")
        faulty = self.register(fault[stage - 1] != 0, 1, "faulty")
        output = self.register(Mux(faulty, 0, output), signed(ACTIVATION_BITS), "output")
        stage += 1
        bank, index = steps.of_job("bank")[stage - 2], steps.x[stage - 2][: layout.class_bits]
        row, index = self.store.row(layout.classes, 0, bank, index), self.delay(index, 2)
        self.decision = decision = Decision(
            steps.decides[stage], steps.final[stage], index, output, [C(1), row.attack]
        )
        decided = stage + decision.latency
        gives, first, features = decision.valid, decision.first, None
        if paths := self.paths:
            ranks = self.wire(decision.valid & ~steps.of_job("ends")[decided], 1, "ranks")
            paths.take_ranks(ranks, decision, index, row.path)
            gives = self.wire(decision.valid & ~ranks | paths.gives, 1, "gives")
            first, features = Mux(paths.gives, self.kept(first, ranks), first), paths.feature
        scores = decision.scores(layout.capacity.classes, gives, features)
        flag = clamped[steps.slot[decided]]
        self.sync += If(gives, flag.eq(0))

        self.fault = self.wire(Mux(decision.valid, fault[decided], 0), FAULT_BITS, "fault")
        faulty = self.wire(self.delay(faulty, 1 + decision.latency) & decision.valid, 1, "faulty")
        refusal = first_word(self.wire(C(FAULT_SCORE), SCORE_BITS), fault[decided], C(0))
        words = Mux(faulty, refusal, first), flag & ~faulty
        return gives, Cat(*(self.wire(word, WORD_BITS) for word in words), *scores), decided
