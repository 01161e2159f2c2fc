"""What the parts that carry out an instruction share."""

from migen import FSM, If, NextState, NextValue, Signal

from yett_gateware.pipeline import Pipelined, Shape, Value


class Unit(Pipelined):
    """Takes its operands at `start`, and is `busy` from the next cycle until it is done."""

    def __init__(self) -> None:
        self.start = Signal()
        self.fsm = FSM("IDLE")
        self.fsm.act("IDLE")
        self.busy = self.wire(~self.fsm.ongoing("IDLE"), 1, "busy")

    def variable(self, shape: Shape, name: str) -> Signal:
        return Signal(shape, name=name, reset_less=True)

    def operand(self, value: Value) -> Signal:
        return self.kept(value, ~self.busy)

    def on_start(self, state: str, *settings: tuple[Signal, Value | int]) -> None:
        self.fsm.act("IDLE", *(NextValue(*n) for n in settings), If(self.start, NextState(state)))
