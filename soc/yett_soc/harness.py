"""Routes a module by itself, to learn its clock rate and area."""

import json
import shutil
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import xor
from pathlib import Path
from timeit import timeit

from litex.gen.fhdl.verilog import convert
from migen import Cat, ClockDomain, Instance, Signal

from yett_gateware.export.verilog import Port
from yett_gateware.pipeline import Pipelined
from yett_gateware.verilog_text import without_comments
from yett_soc import block_registers, routing, synthesis
from yett_soc.cache import cached
from yett_soc.parts import Part
from yett_soc.routing import Clock, Routed

_LUT_INPUTS = 4


@dataclass(frozen=True)
class RoutedModule:
    """`used` counts the harness too. `seconds` has the time of `synthesis`, `routing` and
    `packing`, as it was when they ran."""

    clock: Clock
    used: dict[str, int]
    seconds: dict[str, float]


class Harness(Pipelined):
    """Three pins around a module, which keep every bit of its ports live and timed.

    Each input bit has a register of its own, in a chain from `feed`. A link toggles rather than
    shifts, so that synthesis cannot take it for one of the module's delay registers. Each output
    bit is registered, and `digest` is their parity.
    """

    def __init__(self, top: str, clock: str, ports: Sequence[Port]) -> None:
        self.cd_sys = ClockDomain("sys", reset_less=True)
        self.feed, self.digest = Signal(name_override="feed"), Signal(name_override="digest")
        inputs, outputs = (
            {
                port.name: Signal(port.bits, name=port.name)
                for port in ports
                if port.direction == direction and port.name != clock
            }
            for direction in ("input", "output")
        )
        chain = Signal(sum(map(len, inputs.values())))
        self.sync += chain.eq(chain ^ Cat(self.register(self.feed), chain))
        self.comb += Cat(*inputs.values()).eq(chain)
        self.specials += Instance(
            top,
            Instance.Input(clock, self.cd_sys.clk),
            *(Instance.Input(*each) for each in inputs.items()),
            *(Instance.Output(*each) for each in outputs.items()),
            name="core",
        )

        bits = list(self.register(Cat(*outputs.values())))
        while len(bits) > 1:
            groups = [bits[i : i + _LUT_INPUTS] for i in range(0, len(bits), _LUT_INPUTS)]
            bits = [self.register(reduce(xor, group), 1, "parity") for group in groups]
        self.comb += self.digest.eq(bits[0])

    def verilog(self) -> str:
        pins = {self.cd_sys.clk, self.feed, self.digest}
        return without_comments(convert(self, pins, "harness").main_source)


def route_module(
    verilog: str,
    top: str,
    clock: str,
    ports: Sequence[Port],
    part: Part,
    *,
    mhz: float = 200,
    seed: int = 1,
    options: Sequence[str] = (),
) -> RoutedModule:
    """Aim at `mhz`, and report what was reached. `options` go to nextpnr. Results are cached."""
    files = {
        "module.v": verilog,
        "harness.v": Harness(top, clock, ports).verilog(),
    }
    options = ["--lpf-allow-unconstrained", "--timing-allow-fail", "--freq", str(mhz), *options]

    def build(products: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="yett-route-") as name:
            work = Path(name)
            for file, text in (files | {"pins.lpf": ""}).items():
                (work / file).write_text(text)
            steps: dict[str, Callable[[], object]] = {
                "synthesis": lambda: _synthesise(work, list(files)),
                "routing": lambda: routing.place_and_route(work, part, "pins.lpf", seed, options),
                "packing": lambda: routing.pack(work),
            }
            seconds = {name: timeit(step, number=1) for name, step in steps.items()}
            (products / "seconds.json").write_text(json.dumps(seconds))
            for file in ("report.json", "routing.log"):
                shutil.copy(work / file, products)

    recipe = routing.recipe(list(files), "harness", part, "pins.lpf", seed, options)
    moves = Path(block_registers.__file__).read_text()
    folder = cached("routed", [*files.values(), *recipe, moves], build)
    routed = Routed.read(folder / "report.json")
    (reached,) = routed.clocks.values()
    return RoutedModule(reached, routed.used, json.loads((folder / "seconds.json").read_text()))


def _synthesise(work: Path, sources: list[str]) -> None:
    synthesis.synthesise(work, sources, "harness")
    block_registers.use_block_registers(work / "netlist.json", "harness")
