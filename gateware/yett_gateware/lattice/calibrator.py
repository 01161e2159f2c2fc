"""The calibrator: a table over a window of codes. It needs no multiplier."""

from functools import partial

from migen import Cat, Mux, Signal, bits_for

from yett_gateware.image import VALUE_BITS
from yett_gateware.lattice.layout import Block, InputField
from yett_gateware.lattice.store import Store
from yett_gateware.memory import BankedMemory
from yett_gateware.pipeline import Pipelined, signed
from yett_models.codes import CODE_BITS, MISSING
from yett_models.lattice.integer import FRACTION_BITS, SHIFT_BITS, STEP_BITS


class Calibrator(Pipelined):
    """Turns the code that is at `stage` into `fraction`, as `IntegerLattice` describes."""

    def __init__(self, code: Signal, store: Store, unit: int, axis: int, stage: int) -> None:
        capacity = store.capacity
        field = partial(store.input_field, unit, axis)

        missing = self.delay(self.wire(code == MISSING), 2)
        shifted = self.register(code >> field(InputField.SHIFT, SHIFT_BITS, stage), CODE_BITS)
        base = field(InputField.BASE, CODE_BITS, stage + 1)
        distance = self.register(shifted - base, signed(CODE_BITS + 1), "distance")
        last = field(InputField.LAST, STEP_BITS, stage + 2)
        clamped = Mux(distance < 1, 1, Mux(distance > last, last, distance[:STEP_BITS]))
        entry = self.register(Mux(missing, 0, clamped), STEP_BITS, "step")
        self.latency = 3

        if not capacity.unrolled:
            bits = bits_for(capacity.table_entries - 1)
            start = field(InputField.START_LOW, min(bits, VALUE_BITS), stage + 3)
            if bits > VALUE_BITS:
                start = Cat(start, field(InputField.START_HIGH, bits - VALUE_BITS, stage + 3))
            entry = self.register(start + entry, bits, "entry")
            self.latency += 1

        self.table = BankedMemory(
            FRACTION_BITS,
            capacity.table_entries,
            store.writes(Block.TABLE, unit, axis),
            store.bank(stage + self.latency),
            entry,
        )
        # Block RAM's output is slow, so it gets a stage to itself.
        self.fraction = self.register(self.table.data, name="fraction")
        self.latency += 2
