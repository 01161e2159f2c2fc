"""Decodes and checks the instructions of path extraction, for the sequencer."""

from collections.abc import Callable, Mapping, Sequence

from migen import If, Mux, Record, Signal, log2_int

from yett_gateware.neural.paths.layout import ORDERS
from yett_gateware.pipeline import Pipelined, Value
from yett_models.neural.instructions import REGISTER_BITS, Opcode
from yett_models.neural.paths.memory import BLOCK_SUMS, MARKS, SORTED_LISTS
from yett_models.neural.paths.tracing import PATH_WORD_BITS, WHOLE
from yett_models.verdicts import Fault


class Orders(Pipelined):
    """The checks of `yett_models.neural.paths.simulator`. The `faults`, of which the first counts,
    follow the `layer` by three cycles."""

    def __init__(
        self,
        setting: Callable[[str], Value],
        does: Mapping[Opcode, Value],
        operands: Sequence[Value],
        layer: Record,
        begins: Value,
        taken: Value,
    ) -> None:
        a, b, c, d, number = operands
        self._does, self._operands = does, {"a": a, "b": b, "c": c}
        self._number = self.register(Mux(does[Opcode.RANK], setting("layers"), number))
        infsp, csps, sort = (does[each] for each in (Opcode.INFSP, Opcode.CSPS, Opcode.SORT))

        def flag(condition: Value) -> Signal:
            return self.register(condition, 1, "flag")

        def in_units(count: Value, unit: int) -> Value:
            return self.register(self.wire(count + (unit - 1))[log2_int(unit) :])

        self._first = first = self.register(Mux(sort, a, Mux(csps, c, d)), REGISTER_BITS, "first")
        blocks = Mux(sort, in_units(b, BLOCK_SUMS), Mux(csps, layer.blocks, layer.all_blocks))
        self._end = self.register(first + self.register(blocks), name="end")
        outside = flag(self._end > setting("all_blocks"))
        self._marks = flag((infsp | csps) & (first == MARKS))
        self._stores = stores = flag((infsp | csps) & ~self._marks)
        last_word = self.register(b + in_units(layer.inputs, PATH_WORD_BITS))
        outputs = self.register(setting("last_class") + 1)
        bad = flag(
            infsp & layer.pool
            | csps & (flag(a == 0) | flag(a > layer.outputs) | layer.pool & stores)
            | sort & flag((b == 0) | (c >= SORTED_LISTS))
            | does[Opcode.ACUM] & flag((a >= SORTED_LISTS) | (c > WHOLE))
            | does[Opcode.CLS] & flag((a != 0) | (b != 0) | (c != outputs))
        )
        bad |= flag(does[Opcode.GENMASKS] & (last_word > setting("path_words")))
        ranked = Signal()
        self.sync += If(taken & does[Opcode.RANK], ranked.eq(1)), If(begins, ranked.eq(0))
        self.faults = [
            (Fault.BAD_ADDRESS, bad | outside & (stores | sort)),
            (Fault.NO_VERDICT, does[Opcode.CLS] & ~ranked),
        ]

    def fields(self, fault: Value) -> dict[str, Value]:
        """Of a job. One that has a `fault` does nothing else."""
        flags = {each.name.lower(): self._does[each] for each in ORDERS}
        flags |= {"stores": self._stores, "marks": self._marks}
        sound = {name: flag & (fault == 0) for name, flag in flags.items()}
        places = {"layer": self._number, "first_block": self._first, "end_block": self._end}
        return sound | places | self._operands
