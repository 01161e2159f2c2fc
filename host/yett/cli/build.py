"""`yett build`."""

import logging
import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import asdict, replace
from ipaddress import IPv4Address
from pathlib import Path

from yett.cli.capacities import add_capacity, chosen_capacity
from yett.cli.parser import Parser, UsageError, runs, whole_number
from yett.cli.text import Report, Result, cell, table
from yett.outputs import check_output
from yett_gateware.engines import CAPACITIES
from yett_models.files import atomic_write
from yett_soc.boards.catalogue import BOARDS, DEFAULT_IP, DEFAULT_MAC, Design
from yett_soc.protocol import ETHERBONE_PORT

logger = logging.getLogger(__name__)


def configure(parser: Parser) -> None:
    add_board(parser)
    parser.add_argument(
        "-o", "--output", type=_bit_file, metavar="FILE", help="a .bit file (default: BOARD.bit)"
    )
    parser.add_argument(
        "--ip", type=_ip, default=DEFAULT_IP, help=f"the board's address (default: {DEFAULT_IP})"
    )
    parser.add_argument(
        "--mac",
        type=_mac,
        default=DEFAULT_MAC,
        help=f"the board's MAC address (default: {_mac_text(DEFAULT_MAC)})",
    )
    parser.add_argument(
        "--seeds",
        type=whole_number(1, 100),
        default=5,
        metavar="N",
        help="placements to try until one meets timing (default: 5)",
    )
    for kind in CAPACITIES:
        add_capacity(parser, kind)
    runs(parser, run, "yett build --board ecpix5 --ip 192.168.7.2")


def add_board(parser: Parser) -> None:
    parser.add_argument(
        "--board",
        type=str.lower,
        choices=BOARDS,
        required=True,
        metavar="BOARD",
        help=" or ".join(BOARDS),
    )


def run(arguments: Namespace, report: Report) -> None:
    from yett_soc.boards.bitstream import build_bitstream

    board = BOARDS[arguments.board]
    try:
        engines = [replace(c, **chosen_capacity(arguments, type(c))) for c in board.profile.engines]
    except ValueError as error:
        raise UsageError(str(error)) from error
    profile = replace(board.profile, engines=tuple(engines))
    output = arguments.output or Path(f"{board.name}.bit")
    check_output(output)
    _set_aside(output)

    build = build_bitstream(Design(board, profile, arguments.ip, arguments.mac), arguments.seeds)
    with atomic_write(output) as file:
        file.write(build.bitstream.read_bytes())
    result: Result = {
        "board": board.name,
        "part": board.part.name,
        "bitstream": str(output.absolute()),
        "csr_csv": str(build.csr_csv),
        "device": f"udp://{arguments.ip}:{ETHERBONE_PORT}",
        "mac": _mac_text(arguments.mac),
        "capacities": {capacity.engine: asdict(capacity) for capacity in engines},
        "timing_met": all(clock.margin >= 0 for clock in build.clocks.values()),
        "seed": build.seed,
        "clocks": {
            name: {"achieved_mhz": round(c.achieved_mhz, 2), "needed_mhz": round(c.needed_mhz, 2)}
            for name, c in sorted(build.clocks.items())
        },
        **build.used,
        "available": {name: getattr(board.part, name) for name in ("lut", "bram", "dsp")},
    }
    report(result, lines)


def _set_aside(output: Path) -> None:
    """However this build ends, an earlier bitstream cannot be flashed in mistake for its own."""
    if output.is_file():
        earlier = output.resolve()
        logger.info("moved the earlier bitstream to %s", earlier.replace(f"{earlier}.old"))


def lines(result: Result) -> Iterator[str]:
    yield f"wrote {result['bitstream']} for the {result['part']}, with seed {result['seed']}"
    for engine, capacity in result["capacities"].items():
        yield f"{engine}: " + ", ".join(f"{name} {cell(v)}" for name, v in capacity.items())
    yield ""
    resources = [(name.upper(), result[name], held) for name, held in result["available"].items()]
    yield from table([("resource", "used", "of"), *resources], "<>>")
    yield ""
    clocks = [(n, *(f"{mhz:.1f}" for mhz in c.values())) for n, c in result["clocks"].items()]
    yield from table([("clock", "MHz reached", "needed"), *clocks], "<>>")
    yield ""
    yield f"after `yett flash`, the board is {result['device']}, with MAC address {result['mac']}"


def _bit_file(text: str) -> Path:
    if not text.lower().endswith(".bit"):
        raise ArgumentTypeError(f"{text!r} does not end in .bit")
    return Path(text)


def _ip(text: str) -> str:
    try:
        address = IPv4Address(text.strip())
    except ValueError as error:
        raise ArgumentTypeError(f"{text!r} is not an IPv4 address") from error
    if address.is_multicast or address.is_loopback or address.is_unspecified or address.is_reserved:
        raise ArgumentTypeError(f"{address} cannot be the address of a board")
    return str(address)


def _mac(text: str) -> int:
    digits = re.sub(r"[:.-]", "", text.strip().lower().removeprefix("0x"))
    if not re.fullmatch(r"[0-9a-f]{12}", digits):
        raise ArgumentTypeError(f"{text!r} is not a MAC address like {_mac_text(DEFAULT_MAC)}")
    address = int(digits, 16)
    if not address or address >> 40 & 1:
        raise ArgumentTypeError(f"{text} is zero or multicast; make its first byte 02")
    return address


def _mac_text(address: int) -> str:
    return address.to_bytes(6).hex(":")
