"""Trains any engine's core from ROM, tests it from ROM, and counts its successes."""

from typing import Any

import numpy as np
from litex.gen import LiteXModule
from litex.gen.fhdl.verilog import convert
from litex.soc.interconnect import stream
from migen import READ_FIRST, ClockDomain, If, Memory, Signal
from numpy.typing import NDArray

from yett_gateware.core import Core
from yett_gateware.image import WORD_BITS, Words, pack_pairs
from yett_gateware.loader import Loader
from yett_gateware.pipeline import Pipelined
from yett_gateware.testbed.ports import CLOCK, MODULE, OUTPUTS, TRUTH_BITS, VERILOG
from yett_gateware.verilog_text import standalone
from yett_models.codes import Codes
from yett_models.verdicts import ATTACK_BIT, SCORE_BITS

_RESET_CYCLES = 64


class RomStream(LiteXModule):
    """Gives the words of `rows` once on `source`, with `last` at the end of each row."""

    def __init__(self, name: str, bits: int, rows: NDArray[Any]) -> None:
        words = rows.ravel().tolist()
        # Migen has no address for a memory of one word.
        self.rom = Memory(bits, max(len(words), 2), [*words, 0][: max(len(words), 2)], name)
        self.port = port = self.rom.get_port(mode=READ_FIRST, has_re=True)
        # A deep ROM's output is slow, so it goes straight into a register.
        self.buffer = stream.Buffer([("data", bits)])
        self.source, read = self.buffer.source, self.buffer.sink

        address, place = Signal(max=len(words) + 1), Signal(max=rows.shape[1] + 1)
        more, row_ends = Signal(), Signal()
        self.comb += [
            more.eq(address != len(words)),
            row_ends.eq(place == rows.shape[1] - 1),
            port.re.eq(~read.valid | read.ready),
            port.adr.eq(address),
            read.data.eq(port.dat_r),
        ]
        self.sync += If(
            port.re,
            read.valid.eq(more),
            read.last.eq(row_ends),
            If(more, address.eq(address + 1), place.eq(place + 1), If(row_ends, place.eq(0))),
        )


class Testbed(Pipelined):
    """A clock goes in, and `ports.OUTPUTS` come out.

    `training_mode` is high from power-on until `image` is in the core. Then `records` stream in.
    Each verdict adds one to `samples_done`, and one to `successes` if its class is that in `truth`.
    `done` rises with the last, and the outputs stay as they are from then on.
    """

    def __init__(self, core: Core, image: Words, records: Codes, truth: NDArray[np.uint8]) -> None:
        self.core = core
        self.cd_sys = ClockDomain("sys")
        self.cd_sys.clk.name_override = CLOCK
        self.outputs = [Signal(bits, name_override=name) for name, bits in OUTPUTS.items()]
        samples_done, successes, training_mode, done = self.outputs

        # An FPGA's registers start at their initial values, so this needs no pin.
        age = Signal(max=_RESET_CYCLES + 1, reset_less=True)
        self.sync += If(~age[-1], age.eq(age + 1))
        self.comb += self.cd_sys.rst.eq(~age[-1])

        self.model = model = RomStream("model", WORD_BITS, image[np.newaxis])
        self.loader = loader = Loader()
        trained = Signal()
        self.sync += If(model.source.valid & model.source.ready & model.source.last, trained.eq(1))
        self.comb += [
            model.source.connect(loader.sink),
            loader.source.connect(core.load),
            training_mode.eq(~trained),
        ]

        self.records = tests = RomStream("records", WORD_BITS, pack_pairs(records))
        self.comb += [
            tests.source.connect(core.sink, omit={"valid", "ready"}),
            core.sink.valid.eq(tests.source.valid & trained),
            tests.source.ready.eq(core.sink.ready & trained),
        ]

        self.truth = labels = RomStream("classes", TRUTH_BITS, truth[np.newaxis])
        verdict, expected = core.source, labels.source
        called = self.wire(verdict.data[SCORE_BITS:ATTACK_BIT], TRUTH_BITS, "called")
        self.comb += [verdict.ready.eq(expected.valid), expected.ready.eq(verdict.valid)]
        self.sync += If(
            verdict.valid & expected.valid,
            samples_done.eq(samples_done + 1),
            If(called == expected.data, successes.eq(successes + 1)),
            done.eq(expected.last),
        )

    def files(self) -> dict[str, str]:
        """The Verilog, and the `.init` files that it reads its ROMs from, by name."""
        output = convert(self, {self.cd_sys.clk, *self.outputs}, MODULE, regular_comb=False)
        return {VERILOG: standalone(output.main_source), **dict(sorted(output.data_files.items()))}
