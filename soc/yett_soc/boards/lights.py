"""What a board's LEDs show."""

from litex.gen import LiteXModule
from migen import If, Signal

from yett_gateware.pipeline import Value
from yett_soc.soc import YettSoC


class Lights(LiteXModule):
    """`lit` has a heartbeat, then activity over Ethernet, over the UART and in the engine."""

    def __init__(self, soc: YettSoC, clock_hz: int) -> None:
        phase = Signal(clock_hz.bit_length() - 1)
        self.sync += phase.eq(phase + 1)
        tick = Signal()
        self.sync += tick.eq(phase[:-3] == 0)
        events = (soc.ethernet.bus.ack, soc.serial.bus.ack, soc.engines.verdict_out)
        self.lit = [phase[-1], *(self._stretched(event, tick) for event in events)]

    def _stretched(self, event: Value, tick: Signal) -> Signal:
        """High from one tick to the next, if the event came in the period before."""
        seen, shown = Signal(), Signal()
        self.sync += If(tick, shown.eq(seen), seen.eq(event)).Elif(event, seen.eq(1))
        return shown
