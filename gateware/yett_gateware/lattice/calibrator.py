"""The calibrator: a table over a window of codes. It needs no multiplier."""

from dataclasses import replace
from functools import partial

from migen import Cat, Mux, Signal, bits_for

from yett_gateware.image import VALUE_BITS
from yett_gateware.lattice.layout import Block, InputField
from yett_gateware.lattice.store import UnitStore
from yett_gateware.memory import BankedMemory
from yett_gateware.pipeline import Pipelined
from yett_models.codes import CODE_BITS, MISSING
from yett_models.lattice.integer import FRACTION_BITS, SHIFT_BITS, STEP_BITS


class Calibrator(Pipelined):
    """Turns the code that is at `stage` into `fraction`, as `IntegerLattice` describes."""

    def __init__(self, code: Signal, store: UnitStore, axis: int, stage: int) -> None:
        capacity = store.capacity
        field = partial(store.input_field, axis)
        step_bits = min(bits_for(capacity.table_entries - 1), STEP_BITS)

        missing = self.delay(self.wire(code == MISSING), 2)
        shifted = self.register(code >> field(InputField.SHIFT, SHIFT_BITS, stage), CODE_BITS)

        base = field(InputField.BASE, CODE_BITS, stage + 1)
        distance = self.register(shifted - base, CODE_BITS + 1, "distance")
        step, beyond, negative = distance[:step_bits], distance[step_bits:-1], distance[-1]

        last = field(InputField.LAST, step_bits, stage + 2)
        low = self.register(missing | negative | (distance == 0), 1, "low")
        high = self.register((beyond != 0) | (step > last), 1, "high")
        missing, step, last = (self.register(each) for each in (missing, step, last))

        entry = self.register(Mux(low, ~missing & 1, Mux(high, last, step)), step_bits, "step")
        self.latency = 4

        if not capacity.unrolled:
            bits = bits_for(capacity.table_entries - 1)
            start = field(InputField.START_LOW, min(bits, VALUE_BITS), stage + 4)
            if bits > VALUE_BITS:
                start = Cat(start, field(InputField.START_HIGH, bits - VALUE_BITS, stage + 4))
            entry = self.register(start + entry, bits, "entry")
            self.latency += 1

        write = store.writes(Block.TABLE, axis)
        if capacity.unrolled:
            # The placer leaves some of its many tables far from their unit.
            write = replace(write, offset=write.offset[:step_bits], data=write.data[:FRACTION_BITS])
            write = write.through(self.copy)
        self.table = BankedMemory(
            FRACTION_BITS,
            capacity.table_entries,
            write,
            store.bank(stage + self.latency),
            entry,
        )
        # Block RAM's output is slow, so its register sits beside it, and another goes on.
        self.fraction = self.register(self.register(self.table.data), name="fraction")
        self.latency += 3
