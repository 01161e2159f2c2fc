"""Runs a bank's program, once for each group of records that are waiting."""

from collections.abc import Iterable, Sequence
from functools import reduce
from operator import or_

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Mux, Record, Signal

from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.layout import DEADLINE_BITS, Layout
from yett_gateware.neural.paths.orders import Orders
from yett_gateware.pipeline import DelayLine, Pipelined, Value
from yett_gateware.store import Store
from yett_models.neural import instructions as isa
from yett_models.neural.instructions import REGISTER_BITS, Opcode
from yett_models.verdicts import FAULT_BITS, Fault

# Cycles from a new place in the program to its operands, and to its job.
_DECODED, _CHECKED = 6, 13


def job_layout(layout: Layout) -> list[tuple[str, int]]:
    """A layer, or with `verdict` a scan of the outputs, for each of a group's records. `source` and
    `target` are those of the first, and the next one's lie a stride further. The last job of a run
    `ends` it."""
    address_bits = max(layout.input_bits + layout.slot_bits, layout.offset_bits - 1)
    fields = layout.layers.fields | {
        **dict.fromkeys(("source", "source_stride", "target", "target_stride"), address_bits),
        **dict.fromkeys(("bank", "from_inputs", "verdict", "ends"), 1),
        "last_slot": layout.slot_bits - 1,
        "fault": FAULT_BITS,
    }
    return list((fields | layout.paths.job if layout.paths else fields).items())


class Registers(Pipelined):
    """`values` are those of the registers that the `operands` name. `write` stores `result` in the
    `target`, and after `clear` all read as zero."""

    latency = 2

    def __init__(self, operands: Sequence[Value], target: Value) -> None:
        self.clear, self.write, self.result = Signal(), Signal(), Signal(REGISTER_BITS)
        written = Array(Signal(name="written", reset_less=True) for _ in range(isa.REGISTERS))
        target = self.register(target, name="target")
        self.sync += If(self.write, written[target].eq(1)), If(self.clear, Cat(*written).eq(0))
        self.values = []
        for operand in operands:
            copy = DualPortMemory(REGISTER_BITS, isa.REGISTERS, apart=True)
            self.submodules += copy
            self.comb += [
                copy.write.we.eq(self.write),
                copy.write.adr.eq(target),
                copy.write.dat_w.eq(self.result),
                copy.read.adr.eq(operand),
            ]
            value = Mux(self.register(written[operand], 1), copy.read.dat_r, 0)
            self.values.append(self.register(value, REGISTER_BITS, "operand"))


class Sequencer(Pipelined):
    """Takes the bank of each scaled record on `sink`, and gives `jobs` to the walker.

    It is `yett_models.neural.program.Machine`, but that a deadline in cycles ends a run that is too
    long. The place in the program holds still while its word is decoded and checked, so those
    stages need no control. An instruction that finds something has its `answer` when it is taken.
    """

    latency = _CHECKED + 1

    def __init__(self, layout: Layout, store: Store) -> None:
        self._layout, self._store = layout, store
        self.arrivals = stream.SyncFIFO([("bank", 1)], layout.capacity.slots, buffered=True)
        self.sink = self.arrivals.sink
        self.jobs = jobs = stream.Endpoint(job_layout(layout))
        taken = self.wire(jobs.valid & jobs.ready, 1, "taken")
        begins = self._gather(self.wire(taken & jobs.ends, 1, "ends"))

        place, moved = Signal(isa.PLACE.bits + 1, reset_less=True), Signal()
        word = self.register(store.row(layout.program, 0, self._bank, place).word, name="word")

        def field(which: isa.Field) -> Value:
            return word[which.low :][: which.bits]

        traced = self.register(self._setting("path_words") != 0) if layout.paths else C(0)
        does = {
            each: self.wire((field(isa.OPCODE) == each.value) & (operands.plain | traced), 1)
            for each, operands in isa.OPERANDS.items()
        }

        def named(role: str, usual: isa.Field) -> Value:
            """The field that has this role in the instruction."""
            value = field(usual)
            for each, operands in isa.OPERANDS.items():
                if getattr(operands, role) not in (None, usual):
                    value = Mux(does[each], field(getattr(operands, role)), value)
            return self.wire(value, usual.bits, role)

        fields = [*map(field, (isa.A, isa.B, isa.C, isa.D)), named("layer", isa.B)]
        self.registers = registers = Registers(fields, named("result", isa.A))
        a, b, c, _, number = registers.values
        beyond = self.register(place >= self._setting("instructions"), 1, "beyond")
        late = self._watch(begins)
        # The walker may cut a layer short only once the verdict is sure to say so.
        self.hurry = self.delay(late, 4)
        brief = does[Opcode.MOV] | does[Opcode.DEC] | does[Opcode.JNE]
        brief = self.register(brief & ~beyond & ~late, 1, "brief")
        does = {each: self.register(flag) for each, flag in does.items()}

        self.age = age = DelayLine(moved, reset=True)
        acts = self.wire(age[_DECODED] & brief, 1, "acts")
        self.checking = checking = DelayLine(self.wire(age[_DECODED] & ~brief, 1), reset=True)
        goes_on = Signal()
        result = self.register(Mux(does[Opcode.MOV], field(isa.NUMBER), a - 1), REGISTER_BITS)
        jumps = self.register(does[Opcode.JNE] & (a != b), 1, "jumps")
        self.answer = Signal(REGISTER_BITS)
        answers = self.register(does[Opcode.FINDNEURON] | does[Opcode.FINDRF], 1, "answers")
        writes = acts & ~does[Opcode.JNE] | taken & answers
        self.comb += [
            registers.clear.eq(self.register(begins)),
            registers.write.eq(self.register(writes, 1, "writes")),
            registers.result.eq(self.register(Mux(answers, self.answer, result))),
        ]
        self.sync += [
            goes_on.eq(taken & ~jobs.ends),
            moved.eq(begins | acts | goes_on),
            If(
                acts | goes_on,
                place.eq(Mux(jumps, field(isa.PLACE), place + 1)),
            ),
            If(begins, place.eq(0)),
            If(taken, jobs.valid.eq(0)).Elif(checking[_CHECKED - _DECODED - 1], jobs.valid.eq(1)),
        ]

        layer = Record(list(layout.layers.fields.items()), name="layer", reset_less=True)
        row = store.row(layout.layers, 0, self._bank, number)
        self.sync += layer.raw_bits().eq(row.raw_bits())

        def any_of(opcodes: Iterable[Opcode]) -> Signal:
            return self.register(reduce(or_, (does[each] for each in opcodes)), 1, "any_of")

        scans, infers = any_of([Opcode.ARGMAX, Opcode.RANK]), any_of([Opcode.INF, Opcode.INFSP])
        has_layer = any_of(each for each in Opcode if isa.OPERANDS[each].layer)
        faults = [
            (Fault.TOO_LONG, late),
            (Fault.NO_VERDICT, beyond),
            (Fault.NO_SUCH_INSTRUCTION, ~any_of(Opcode)),
            (Fault.NO_SUCH_LAYER, has_layer & self.register(number >= self._setting("layers"))),
            (Fault.BAD_ADDRESS, self._misplaced(layer, a, c, scans) & (scans | infers)),
        ]
        source = a
        if layout.paths:
            self.orders = Orders(self._setting, does, registers.values, layer, begins, taken)
            faults += self.orders.faults
            source = self.register(Mux(does[Opcode.CSPS], layer.home, a), REGISTER_BITS, "source")
        first = reduce(lambda rest, each: Mux(each[1], each[0].value, rest), faults[::-1], C(0))
        fault = self.register(first, FAULT_BITS, "fault")
        given = self._describe(layer, source, c, scans, fault)
        given["ends"] = does[Opcode.ARGMAX] | does[Opcode.CLS] | (fault != 0)
        if layout.paths:
            given |= self.orders.fields(fault)
        for name, value in given.items():
            port = getattr(jobs, name)
            self.comb += port.eq(self.register(value, len(port), name))

    def _setting(self, name: str) -> Signal:
        return self.register(self._store.setting(name, self._bank), name=name)

    def _gather(self, ends: Value) -> Signal:
        """Take the waiting records of one bank, as many as have room. Pulses when a run begins."""
        waiting, jobs = self.arrivals.source, self.jobs
        self._bank, room = jobs.bank, Signal.like(jobs.last_slot)
        self._first, following = (Signal(self._layout.slot_bits) for _ in range(2))
        idle, gathering, begins = Signal(reset=1), Signal(), Signal()
        joins = self.wire(gathering & (waiting.bank == self._bank) & (room != 0), 1, "joins")
        self.comb += waiting.ready.eq(idle | joins)
        self.sync += [
            begins.eq(0),
            If(waiting.valid & waiting.ready, following.eq(following + 1)),
            If(ends, idle.eq(1)),
            If(
                idle & waiting.valid,
                idle.eq(0),
                gathering.eq(1),
                self._bank.eq(waiting.bank),
                self._first.eq(following),
                room.eq(self._store.setting("last_slot", waiting.bank)),
                jobs.last_slot.eq(0),
            )
            .Elif(joins & waiting.valid, room.eq(room - 1), jobs.last_slot.eq(jobs.last_slot + 1))
            .Elif(gathering, gathering.eq(0), begins.eq(1)),
        ]
        return begins

    def _watch(self, begins: Value) -> Value:
        """Whether this run is past its deadline."""
        left = Signal(DEADLINE_BITS + 1, reset_less=True)
        late = Signal(reset_less=True)
        self.sync += [
            left.eq(Mux(begins, self._setting("deadline"), left - 1)),
            late.eq((late | left[-1]) & ~begins),
        ]
        return late

    def _misplaced(self, layer: Record, source: Value, target: Value, scans: Value) -> Value:
        inputs, activations = self._setting("inputs"), self._setting("activations")
        self._outputs = self.register(self._setting("last_class") + 1, name="outputs")
        count = self.register(Mux(scans, self._outputs, layer.inputs), name="count")
        end = self.register(Mux(self.register(source < inputs), inputs, activations), name="end")
        unreadable = self.register(self.register(source + count) > end, 1, "unreadable")
        too_low = self.register(target < inputs, 1, "too_low")
        too_high = self.register(self.register(target + layer.outputs) > activations, 1)
        return unreadable | (too_low | too_high) & ~scans

    def _describe(
        self, layer: Record, source: Value, target: Value, scans: Value, fault: Value
    ) -> dict[str, Value]:
        """A verdict's job is made here, so that no bank can leave it without an end. Its first
        step is idle, which parts one record's outputs from the next's."""
        bits, activations = self._layout.input_bits, self._setting("activations")
        from_inputs = self.register(source < self._setting("inputs"), 1, "from_inputs")
        verdict = self.wire(scans | (fault != 0), 1, "verdict")
        scan = {"last_step": self._outputs, "row_length": self._outputs}
        scan |= {"step_stride": 1, "x_start": -1, "inputs": 1}
        among_inputs = Cat(self.wire(source, bits), self._first)
        return {
            **{n: Mux(verdict, scan.get(n, 0), getattr(layer, n)) for n, *_ in layer.layout},
            "source": Mux(from_inputs, among_inputs, source),
            "source_stride": Mux(from_inputs, 1 << bits, activations),
            "target": target,
            "target_stride": activations,
            "from_inputs": from_inputs,
            "verdict": verdict,
            "fault": fault,
        }
