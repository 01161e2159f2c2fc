"""Turns an image into writes on a core's load port."""

from litex.gen import LiteXModule
from litex.soc.interconnect import stream
from migen import FSM, If, Mux, NextState, NextValue, ResetInserter, Signal

from yett_gateware.core import LOAD_LAYOUT, record_layout
from yett_gateware.image import VALUE_BITS, WORD_BITS


@ResetInserter()
class Loader(LiteXModule):
    """Takes the words of `image.pack_image` on `sink`, and writes one value a cycle on `source`.

    `idle` is high between segments.
    """

    def __init__(self) -> None:
        self.sink = sink = stream.Endpoint(record_layout())
        self.source = source = stream.Endpoint(LOAD_LAYOUT)
        self.idle = Signal()

        remaining = Signal(WORD_BITS)
        final, upper = Signal(), Signal()
        self.comb += [
            source.bank.eq(sink.bank),
            source.data.eq(Mux(upper, sink.data[VALUE_BITS:], sink.data[:VALUE_BITS])),
        ]
        self.fsm = fsm = FSM()
        fsm.act(
            "ADDRESS",
            self.idle.eq(1),
            sink.ready.eq(1),
            NextValue(source.address, sink.data),
            If(sink.valid, NextState("COUNT")),
        )
        fsm.act(
            "COUNT",
            sink.ready.eq(1),
            NextValue(remaining, sink.data),
            NextValue(final, sink.data == 1),
            NextValue(upper, 0),
            If(sink.valid, If(sink.data == 0, NextState("ADDRESS")).Else(NextState("VALUES"))),
        )
        fsm.act(
            "VALUES",
            source.valid.eq(sink.valid),
            If(
                sink.valid & source.ready,
                sink.ready.eq(upper | final),
                NextValue(upper, ~upper),
                NextValue(source.address, source.address + 1),
                NextValue(remaining, remaining - 1),
                NextValue(final, remaining == 2),
                If(final, NextState("ADDRESS")),
            ),
        )
