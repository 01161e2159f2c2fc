"""Runs a bank's program, once for each group of records that are waiting."""

from collections.abc import Sequence
from functools import reduce

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Mux, Record, Signal

from yett_gateware.memory import DualPortMemory
from yett_gateware.neural.layout import DEADLINE_BITS, Layout
from yett_gateware.pipeline import DelayLine, Pipelined, Value
from yett_gateware.store import Store
from yett_models.neural import instructions as isa
from yett_models.neural.instructions import REGISTER_BITS, Opcode
from yett_models.verdicts import FAULT_BITS, Fault

# Cycles from a new place in the program to its operands, and to its job.
_DECODED, _CHECKED = 6, 13


def job_layout(layout: Layout) -> list[tuple[str, int]]:
    """A layer, or with `verdict` an arg-max, for each of a group's records. `source` and `target`
    are those of the first, and the next one's lie a stride further."""
    address_bits = max(layout.input_bits + layout.slot_bits, layout.offset_bits - 1)
    fields = layout.layers.fields | {
        **dict.fromkeys(("source", "source_stride", "target", "target_stride"), address_bits),
        **dict.fromkeys(("bank", "from_inputs", "opens", "verdict"), 1),
        "last_slot": layout.slot_bits - 1,
        "fault": FAULT_BITS,
    }
    return list(fields.items())


class Registers(Pipelined):
    """`values` are those of the registers that the `operands` name. `write` stores `result` in the
    first of them, and after `clear` all read as zero."""

    latency = 2

    def __init__(self, operands: Sequence[Value]) -> None:
        self.clear, self.write, self.result = Signal(), Signal(), Signal(REGISTER_BITS)
        written = Array(Signal(name="written", reset_less=True) for _ in range(isa.REGISTERS))
        target = self.register(operands[0], name="target")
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

    It is `yett_models.neural.program.follow`, but that a deadline in cycles ends a run that is too
    long. Every run ends with one `verdict` job, and the first job `opens` it. The place in the
    program holds still while its word is decoded and checked, so those stages need no control.
    """

    latency = _CHECKED + 1

    def __init__(self, layout: Layout, store: Store) -> None:
        self._layout, self._store = layout, store
        self.arrivals = stream.SyncFIFO([("bank", 1)], layout.capacity.slots, buffered=True)
        self.sink = self.arrivals.sink
        self.jobs = jobs = stream.Endpoint(job_layout(layout))
        taken = self.wire(jobs.valid & jobs.ready, 1, "taken")
        begins = self._gather(self.wire(taken & jobs.verdict, 1, "ends"))

        place, moved = Signal(isa.PLACE.bits + 1, reset_less=True), Signal()
        word = self.register(store.row(layout.program, 0, self._bank, place).word, name="word")

        def field(which: isa.Field) -> Value:
            return word[which.low :][: which.bits]

        self.registers = registers = Registers([field(each) for each in (isa.A, isa.B, isa.C)])
        a, b, c = registers.values
        does = {each: self.wire(field(isa.OPCODE) == each.value, 1) for each in Opcode}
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
        self.comb += [
            registers.clear.eq(self.register(begins)),
            registers.write.eq(self.register(acts & ~does[Opcode.JNE], 1, "writes")),
            registers.result.eq(self.register(result)),
        ]
        opens = Signal(reset_less=True)
        self.sync += [
            goes_on.eq(taken & ~jobs.verdict),
            moved.eq(begins | acts | goes_on),
            If(
                acts | goes_on,
                place.eq(Mux(jumps, field(isa.PLACE), place + 1)),
            ),
            If(goes_on, opens.eq(0)),
            If(begins, place.eq(0), opens.eq(1)),
            If(taken, jobs.valid.eq(0)).Elif(checking[_CHECKED - _DECODED - 1], jobs.valid.eq(1)),
        ]

        layer = Record(list(layout.layers.fields.items()), name="layer", reset_less=True)
        self.sync += layer.raw_bits().eq(store.row(layout.layers, 0, self._bank, b).raw_bits())
        faults = {
            Fault.TOO_LONG: late,
            Fault.NO_VERDICT: beyond,
            Fault.NO_SUCH_INSTRUCTION: ~does[Opcode.INF] & ~does[Opcode.ARGMAX],
            Fault.NO_SUCH_LAYER: does[Opcode.INF] & self.register(b >= self._setting("layers")),
            Fault.BAD_ADDRESS: self._misplaced(layer, a, c, does[Opcode.ARGMAX]),
        }
        first = reduce(lambda rest, n: Mux(faults[n], n.value, rest), reversed(faults), C(0))
        self._describe(layer, a, c, does[Opcode.ARGMAX], self.register(first, FAULT_BITS, "fault"))
        self.comb += jobs.opens.eq(opens)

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

    def _misplaced(self, layer: Record, source: Value, target: Value, argmax: Value) -> Value:
        inputs, activations = self._setting("inputs"), self._setting("activations")
        self._outputs = self.register(self._setting("last_class") + 1, name="outputs")
        self._from_inputs = self.register(source < inputs, 1, "from_inputs")
        count = self.register(Mux(argmax, self._outputs, layer.inputs), name="count")
        end = self.register(Mux(self._from_inputs, inputs, activations), name="end")
        unreadable = self.register(self.register(source + count) > end, 1, "unreadable")
        too_low = self.register(target < inputs, 1, "too_low")
        too_high = self.register(self.register(target + layer.outputs) > activations, 1)
        return unreadable | (too_low | too_high) & ~argmax

    def _describe(
        self, layer: Record, source: Value, target: Value, argmax: Value, fault: Value
    ) -> None:
        """A verdict's job is made here, so that no bank can leave it without an end. Its first
        step is idle, which parts one record's outputs from the next's."""
        jobs, bits, activations = self.jobs, self._layout.input_bits, self._setting("activations")
        verdict = self.wire(argmax | (fault != 0), 1, "verdict")
        scan = {"last_step": self._outputs, "row_length": self._outputs}
        scan |= {"step_stride": 1, "x_start": -1, "inputs": 1}
        among_inputs = Cat(self.wire(source, bits), self._first)
        fields = {
            **{n: Mux(verdict, scan.get(n, 0), getattr(layer, n)) for n, *_ in layer.layout},
            "source": Mux(self._from_inputs, among_inputs, source),
            "source_stride": Mux(self._from_inputs, 1 << bits, activations),
            "target": target,
            "target_stride": activations,
            "from_inputs": self._from_inputs,
            "verdict": verdict,
            "fault": fault,
        }
        for name, value in fields.items():
            port = getattr(jobs, name)
            self.comb += port.eq(self.register(value, len(port), name))
