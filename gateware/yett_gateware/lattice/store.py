"""How the stages of the lattice core reach the model's parameters."""

from dataclasses import replace
from typing import NamedTuple

from litex.soc.interconnect import stream
from migen import Array, Cat, If, Signal, bits_for

from yett_gateware.image import VALUE_BITS
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.lattice.layout import (
    AXIS_BITS,
    BLOCK_BITS,
    FIELD_BITS,
    OFFSET_BITS,
    Block,
    InputField,
    Setting,
    SlopePart,
)
from yett_gateware.memory import BankedMemory, BankedRegister, Write
from yett_gateware.pipeline import DelayLine, Pipelined, Shape, Value, signed
from yett_gateware.records import Turn
from yett_models.lattice.wiring import PORTS
from yett_models.verdicts import SCORE_BITS

# More units than this fill the chip, and writes reach them through a relay for each few.
_MOST_DIRECT_UNITS = 8
_UNITS_PER_RELAY = 4


class Addressed(NamedTuple):
    """A write, and the place that it is for."""

    write: Write
    block: Value
    axis: Value
    unit: Value


class Store(Pipelined):
    """Checks the load port's addresses, and hands each write to the settings or to a unit.

    A write can be read `latency` cycles after the port took it.
    """

    latency = 7

    def __init__(self, capacity: LatticeCapacity, load: stream.Endpoint, turn: Turn) -> None:
        self.capacity = capacity
        taken = self.register(load.valid & load.ready, 1, "taken")
        address = self.register(load.address, name="address")
        offset, place = address[:OFFSET_BITS], address[OFFSET_BITS:]
        block = self.wire(place[:BLOCK_BITS])
        axis = self.wire(place[BLOCK_BITS : BLOCK_BITS + AXIS_BITS])
        unit = self.wire(place[BLOCK_BITS + AXIS_BITS :])
        sizes = {
            Block.SETTINGS: Setting.FIRST_PORT + PORTS,
            Block.INPUTS: capacity.folds << FIELD_BITS,
            Block.TABLE: capacity.table_entries,
            Block.VERTICES: capacity.folds << capacity.rank,
            Block.SLOPES: capacity.folds << capacity.rank,
        }
        within = [self.register(offset < sizes[key], 1, "within") for key in Block]
        present = self.register((unit < capacity.parallelism) & (axis < capacity.rank), 1)
        taken, block, axis, unit = map(self.register, (taken, block, axis, unit))
        exists = self.wire(present & Array([*within, 0])[block], 1, "exists")
        self.refused = self.register(taken & ~exists, 1)

        needed = self.register(offset[: bits_for(max(sizes.values()) - 1)], name="offset")
        bank, data = self.delay(load.bank, 2), self.delay(load.data, 2)
        write = Write(self.register(taken & exists, 1), *map(self.register, (bank, needed, data)))
        addressed = Addressed(write, *map(self.register, (block, axis, unit)))
        self.units = [
            UnitStore(capacity, own.write.where(own.unit == index), own.block, own.axis, turn)
            for index, own in enumerate(self._for_each_unit(addressed))
        ]
        self.submodules += self.units
        # Settings lie by their users, so decoding one and reaching it each get a cycle.
        self._to_decode = self.units[0].writes(Block.SETTINGS).through(self.copy)
        self._decoded = self._to_decode.through(self.register)

    def _for_each_unit(self, addressed: Addressed) -> list[Addressed]:
        units = self.capacity.parallelism
        if units <= _MOST_DIRECT_UNITS:
            return [addressed] * units
        self.latency += 1
        write, *place = addressed
        relays = [
            Addressed(write.through(self.copy), *map(self.copy, place))
            for _ in range(0, units, _UNITS_PER_RELAY)
        ]
        return [relays[index // _UNITS_PER_RELAY] for index in range(units)]

    def setting(self, offset: int, bits: int, bank: Value) -> Signal:
        """A setting of the given bank, with no delay."""
        chosen = self._to_decode.where(self._to_decode.offset == int(offset)).enable
        write = replace(self._decoded, enable=self.register(chosen, 1, "chosen"))
        register = BankedRegister(bits, write, bank)
        self.submodules += register
        return register.data

    def score_setting(self, low: Setting, bank: Value) -> Signal:
        """One that is as wide as a score, a cycle after `bank`."""
        high = self.setting(low + 1, SCORE_BITS - VALUE_BITS, bank)
        return self.register(Cat(self.setting(low, VALUE_BITS, bank), high), signed(SCORE_BITS))


class UnitStore(Pipelined):
    """The memories of one unit. It has its own copy of the writes and of the turn's bank, since
    one register cannot reach every unit in a cycle."""

    def __init__(
        self, capacity: LatticeCapacity, write: Write, block: Value, axis: Value, turn: Turn
    ) -> None:
        self.capacity, self._turn = capacity, turn
        self._banks = DelayLine(self.copy(turn.bank[0], "bank"))
        self._enable = self.register(write.enable, 1, "enable")
        self._block, self._axis = self.copy(block, "block"), self.copy(axis, "axis")
        self._bank, self._offset, self._data = (
            self.register(self.copy(part)) for part in (write.bank, write.offset, write.data)
        )
        self._fields: dict[tuple[int, InputField], Signal] = {}

    def bank(self, stage: int) -> Value:
        return self._banks[stage - 1] if stage else self._turn.bank[0]

    def writes(self, block: Block, axis: int = 0) -> Write:
        here = (self._block == int(block)) & (self._axis == axis)
        return Write(self.register(self._enable & here, 1), self._bank, self._offset, self._data)

    def slope_writes(self, axis: int) -> Write:
        write = self.writes(Block.SLOPES, axis)
        sign = Signal(reset_less=True)
        self.sync += If(write.enable, sign.eq(write.data[0]))
        whole = write.enable & (write.offset[0] == int(SlopePart.VALUE))
        return Write(whole, write.bank, write.offset[1:], Cat(write.data, sign))

    def per_fold(
        self, shape: Shape, write: Write, stage: int, index: Signal | None = None
    ) -> Signal:
        """The entry of the turn that is at `stage`. `index`, from the stage before, picks among
        a fold's entries."""
        folds, fold = self.capacity.folds, self._turn.fold[stage - 1]
        if index is not None:
            bank = self.copy(self.bank(stage - 2), "bank")
            memory = BankedMemory(shape, folds << len(index), write, bank, Cat(index, fold))
        elif folds > 1:
            memory = BankedMemory(shape, folds, write, self.bank(stage - 1), fold)
        else:
            register = BankedRegister(shape, write, self.bank(stage - 1))
            self.submodules += register
            return self.register(register.data, name="field")
        self.submodules += memory
        return memory.data

    def input_field(self, axis: int, field: InputField, bits: int, stage: int) -> Signal:
        """Every lane reads a field at the same stage, so they share it."""
        if (axis, field) not in self._fields:
            write = self.writes(Block.INPUTS, axis)
            mine = write.where(write.offset[:FIELD_BITS] == int(field), write.offset[FIELD_BITS:])
            self._fields[axis, field] = self.per_fold(bits, mine, stage)
        return self._fields[axis, field]
