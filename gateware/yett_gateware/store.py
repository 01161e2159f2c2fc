"""How the stages of a core reach a model that lies in blocks."""

from collections.abc import Sequence

from litex.soc.interconnect import stream
from migen import Array, C, Cat, If, Record, Signal

from yett_gateware.blocks import BLOCK_BITS, Block
from yett_gateware.image import VALUE_BITS
from yett_gateware.memory import BankedMemory, BankedRegister, Write
from yett_gateware.pipeline import Broadcast, Pipelined, Value


class Store(Pipelined):
    """Checks the load port's addresses, gathers its values into rows, and keeps them.

    A write can be read `latency` cycles after the port took it. The first block is one row, of
    settings. Units that lie far `apart` each get their own copy of a write's address.
    """

    latency = 4 + Broadcast.latency

    def __init__(
        self, blocks: Sequence[Block], load: stream.Endpoint, *, apart: bool = False
    ) -> None:
        self._settings, self._apart = blocks[0], apart
        taken = self.register(load.valid & load.ready, 1, "taken")
        address, data, bank = map(self.register, (load.address, load.data, load.bank))
        gathered = Signal(VALUE_BITS << max(b.part_bits for b in blocks), reset_less=True)
        self.sync += If(taken, gathered.eq(Cat(gathered, data) >> VALUE_BITS))

        number, fits, self._writes = address[-BLOCK_BITS:], [], []
        for block in blocks:
            row = self.wire(address[block.part_bits : -BLOCK_BITS], name="row")
            place, unit = row[: block.place_bits], row[block.place_bits :]
            fits.append(self.register((unit < block.units) & (place < block.places), 1, "fits"))
            last_part = (1 << block.part_bits) - 1
            whole = taken & (number == block.number) & (address & last_part == last_part)
            write = Write(
                self.register(self.register(whole, 1) & fits[-1], 1, "enable"),
                self.delay(bank, 2),
                self.delay(place, 2),
                self.register(gathered[-VALUE_BITS << block.part_bits :][: block.row_bits]),
            )
            chosen = self.delay(unit[: block.units.bit_length()], 2)
            self._writes.append(self._for_each_unit(write, chosen, block.units))
        fitting = Array([*fits, C(0)])[self.register(number)]
        self.refused = self.register(self.register(taken) & ~fitting, 1)

    def _for_each_unit(self, write: Write, chosen: Value, units: int) -> list[Write]:
        if units == 1:
            return [write.through(self.register)]
        shared = [Broadcast(each, units, apart=self._apart) for each in (write.bank, write.offset)]
        shared.append(Broadcast(write.data, units))
        self.submodules += shared
        return [
            Write(
                self.delay(self.wire(write.enable & (chosen == unit), 1), Broadcast.latency),
                *(each.copies[unit] for each in shared),
            )
            for unit in range(units)
        ]

    def setting(self, name: str, bank: Value) -> Signal:
        """A setting of the given bank, with no delay."""
        bits, write = self._field(self._settings, 0, name)
        register = BankedRegister(bits, write, bank)
        self.submodules += register
        return register.data

    def field(self, block: Block, unit: int, name: str, bank: Value, place: Value) -> Signal:
        """A cycle after its address, from a memory apart, for a field that is needed first."""
        bits, write = self._field(block, unit, name)
        memory = BankedMemory(bits, block.places, write, bank, place)
        self.submodules += memory
        return memory.data

    def row(self, block: Block, unit: int, bank: Value, place: Value) -> Record:
        """Two cycles after its address, since block RAM's output is slow."""
        write = self._writes[block.number][unit]
        memory = BankedMemory(block.row_bits, block.places, write, bank, place)
        self.submodules += memory
        row = Record(list(block.fields.items()), name="row", reset_less=True)
        self.sync += row.raw_bits().eq(memory.data)
        return row

    def _field(self, block: Block, unit: int, name: str) -> tuple[int, Write]:
        write, widths = self._writes[block.number][unit], list(block.fields.values())
        low = sum(widths[: list(block.fields).index(name)])
        data = write.data[low : low + block.fields[name]]
        return len(data), Write(write.enable, write.bank, write.offset, data)
