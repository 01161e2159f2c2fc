"""How the stages of the lattice core reach the model's parameters."""

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import Array, Cat, If, Mux, Signal

from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.lattice.layout import (
    AXIS_BITS,
    BLOCK_BITS,
    FIELD_BITS,
    OFFSET_BITS,
    Block,
    InputField,
    Setting,
)
from yett_gateware.memory import BankedMemory, Write
from yett_gateware.pipeline import DelayLine, Pipelined, Shape, Value
from yett_models.lattice.wiring import PORTS


class Turn(LiteXModule):
    """One fold of one record. The front end drives stage 0, and each line has every stage."""

    def __init__(self, capacity: LatticeCapacity) -> None:
        self.valid = DelayLine(Signal(name="valid"), reset=True)
        self.final = DelayLine(Signal(name="final"))
        self.bank = DelayLine(Signal(name="bank"))
        self.fold = DelayLine(Signal(max=max(capacity.folds, 2), name="fold"))


class Store(Pipelined):
    """Decodes the load port, and makes the memories that stages read their parameters from."""

    def __init__(self, capacity: LatticeCapacity, load: stream.Endpoint, turn: Turn) -> None:
        self.capacity = capacity
        self.bank, self.fold = turn.bank.__getitem__, turn.fold.__getitem__

        offset, place = load.address[:OFFSET_BITS], load.address[OFFSET_BITS:]
        block = self.wire(place[:BLOCK_BITS])
        axis = self.wire(place[BLOCK_BITS : BLOCK_BITS + AXIS_BITS])
        unit = self.wire(place[BLOCK_BITS + AXIS_BITS :])
        sizes = {
            Block.SETTINGS: Setting.FIRST_PORT + PORTS,
            Block.INPUTS: capacity.folds << FIELD_BITS,
            Block.TABLE: capacity.table_entries,
            Block.VERTICES: capacity.folds << capacity.rank,
        }
        size = self.wire(Array(sizes[key] for key in Block)[block], OFFSET_BITS + 1)
        exists = self.wire((unit < capacity.parallelism) & (axis < capacity.rank) & (offset < size))
        taken = load.valid & load.ready
        self.refused = self.register(taken & ~exists, 1)
        self._block, self._axis, self._unit = map(self.register, (block, axis, unit))
        self._write = Write(
            self.register(taken & exists, 1), *map(self.register, (load.bank, offset, load.data))
        )

    def writes(self, block: Block, unit: int = 0, axis: int = 0) -> Write:
        here = (self._block == int(block)) & (self._unit == unit) & (self._axis == axis)
        write = self._write
        return Write(self.wire(write.enable & here), write.bank, write.offset, write.data)

    def setting(self, offset: int, bits: int, bank: Value) -> Signal:
        """A setting of the given bank, with no delay."""
        write = self.writes(Block.SETTINGS).where(self._write.offset == int(offset))
        banks = [Signal(bits, name="setting", reset_less=True) for _ in range(2)]
        self.sync += If(
            write.enable, If(write.bank, banks[1].eq(write.data)).Else(banks[0].eq(write.data))
        )
        return self.wire(Mux(bank, banks[1], banks[0]), bits)

    def per_fold(
        self, shape: Shape, write: Write, stage: int, index: Signal | None = None
    ) -> Signal:
        """The entry of the turn that is at `stage`. `index`, from the stage before, picks among
        a fold's entries."""
        depth = self.capacity.folds << (0 if index is None else len(index))
        fold = self.fold(stage - 1)
        offset = fold if index is None else Cat(index, fold)
        memory = BankedMemory(shape, depth, write, self.bank(stage - 1), offset)
        self.submodules += memory
        return memory.data

    def input_field(self, unit: int, axis: int, field: InputField, bits: int, stage: int) -> Signal:
        write = self.writes(Block.INPUTS, unit, axis)
        mine = write.where(write.offset[:FIELD_BITS] == int(field), write.offset[FIELD_BITS:])
        return self.per_fold(bits, mine, stage)
