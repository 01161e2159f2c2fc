"""Moves flip-flops into the ECP5's multipliers and block RAMs, which Yosys does not do.

The placer may leave such a block far from its logic. With the block's own registers in use, that
distance has a cycle to itself, and is not added to the block's delay.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

Cell = dict[str, Any]
# A net's number, or a constant as text.
Net = int | str

_OPERAND_BITS = 18
_WIDEST_RAM_PORT = 18


def use_block_registers(netlist: Path, top: str) -> Counter[str]:
    """Rewrite Yosys's JSON for a design with one clock. Counts the changed blocks by type."""
    design = json.loads(netlist.read_text())
    module = _Module(design["modules"][top])
    steps = {"MULT18X18D": module.register_multiplier, "DP16KD": module.register_ram}
    blocks = [cell for cell in module.cells.values() if cell["type"] in steps]
    changed = Counter(cell["type"] for cell in blocks if steps[cell["type"]](cell))
    module.drop_bypassed()
    netlist.write_text(json.dumps(design))
    return changed


class _Module:
    def __init__(self, module: dict[str, Any]) -> None:
        self.cells: dict[str, Cell] = module["cells"]
        self._outside = {bit for port in module["ports"].values() for bit in port["bits"]}
        self._loads = self._find_loads()
        plain = [cell for cell in self.cells.values() if _is_plain_flip_flop(cell)]
        self._flip_flop_of = {_net(cell, "Q"): cell for cell in plain}
        clocks = {_net(cell, "CLK") for cell in plain}
        if len(clocks) > 1:
            raise ValueError("block registers need a design with one clock")
        self._clock = next(iter(clocks), "0")
        self._absorbed: set[Net] = set()
        self._bypassed: set[Net] = set()

    def register_multiplier(self, cell: Cell) -> bool:
        """All three registers or none, since nextpnr has no timing for some mixtures."""
        inputs = [f"{side}{bit}" for side in "AB" for bit in range(_OPERAND_BITS)]
        live = [pin for pin in inputs if isinstance(_net(cell, pin), int)]
        if not all(_net(cell, pin) in self._flip_flop_of for pin in live):
            return False
        if not self._absorb_outputs(cell, "P"):
            return False
        for pin in live:
            self._bypassed.add(_net(cell, pin))
            cell["connections"][pin] = [_net(self._flip_flop_of[_net(cell, pin)], "DI")]
        for register in ("INPUTA", "INPUTB", "OUTPUT"):
            cell["parameters"][f"REG_{register}_CLK"] = "CLK0"
        for pin, net in {"CLK0": self._clock, "CE0": "1", "RST0": "0"}.items():
            cell["connections"][pin], cell["port_directions"][pin] = [net], "input"
        return True

    def register_ram(self, cell: Cell) -> bool:
        """Yosys reads through port B. A wider read spills onto port A, and is left alone."""
        narrow = int(cell["parameters"]["DATA_WIDTH_B"], 2) <= _WIDEST_RAM_PORT
        usual = [_net(cell, pin) for pin in ("CLKB", "CEB", "OCEB", "RSTB")]
        if not (narrow and usual == [self._clock, "1", "1", "0"]):
            return False
        if not self._absorb_outputs(cell, "DOB"):
            return False
        cell["parameters"]["REGMODE_B"] = "OUTREG"
        return True

    def drop_bypassed(self) -> None:
        loads = self._find_loads()
        unread = {net for net in self._bypassed if not loads[net] and net not in self._outside}
        spare = unread | self._absorbed
        for name, cell in list(self.cells.items()):
            if cell["type"] == "TRELLIS_FF" and _net(cell, "Q") in spare:
                del self.cells[name]

    def _absorb_outputs(self, cell: Cell, prefix: str) -> bool:
        """If each output in use feeds one flip-flop alone, let the block drive what that did."""
        pins = [pin for pin in cell["connections"] if pin.rstrip("0123456789") == prefix]
        if any(_net(cell, pin) in self._outside for pin in pins):
            return False
        loads = {pin: found for pin in pins if (found := self._loads[_net(cell, pin)])}
        if not loads or not all(map(self._is_free_flip_flop, loads.values())):
            return False
        for pin, (flip_flop,) in loads.items():
            net = _net(flip_flop, "Q")
            cell["connections"][pin] = [net]
            self._absorbed.add(net)
            del self._flip_flop_of[net]
        return True

    def _is_free_flip_flop(self, loads: list[Cell]) -> bool:
        """One flip-flop, which no other block has taken for its input."""
        first = loads[0]
        return (
            len(loads) == 1
            and _is_plain_flip_flop(first)
            and _net(first, "Q") not in self._bypassed
        )

    def _find_loads(self) -> dict[Net, list[Cell]]:
        loads = defaultdict(list)
        for cell in self.cells.values():
            for pin, nets in cell["connections"].items():
                if cell["port_directions"][pin] != "output":
                    for net in nets:
                        loads[net].append(cell)
        return loads


def _net(cell: Cell, pin: str) -> Net:
    return cell["connections"][pin][0]


def _is_plain_flip_flop(cell: Cell) -> bool:
    """It starts at zero, and has no enable and no reset."""
    if cell["type"] != "TRELLIS_FF":
        return False
    settings = [cell["parameters"][name].strip() for name in ("CEMUX", "CLKMUX", "REGSET")]
    return settings == ["1", "CLK", "RESET"] and _net(cell, "LSR") == "0"
