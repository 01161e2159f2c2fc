"""`yett replay`."""

from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli import detect
from yett.cli.parser import Parser, add_labels, runs, whole_number
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, table
from yett_soc.protocol import MAX_PASSES


def configure(parser: Parser) -> None:
    detect.add_inputs(parser)
    detect.add_run_options(parser)
    parser.add_argument(
        "--passes",
        metavar="N",
        type=whole_number(1, MAX_PASSES),
        default=1,
        help="judge the rows this many times over (default: %(default)s)",
    )
    add_labels(parser)
    runs(parser, run, "yett replay kdd.yett corrected.gz --device udp://127.0.0.1:1234")


def run(arguments: Namespace, report: Report) -> None:
    with progress("replaying") as advance:
        replayed = yett.replay(
            arguments.model,
            arguments.data,
            device=arguments.device,
            output=arguments.output,
            label=arguments.label,
            benign=arguments.benign,
            replace=arguments.replace,
            passes=arguments.passes,
            progress=lambda step, records, share: advance(share, f"{records:,} records {step}"),
        )
    report({"device": arguments.device, "output": arguments.output} | replayed.to_json(), lines)


def lines(result: Result) -> Iterator[str]:
    yield from detect.lines(result)
    yield ""
    if not result["uploaded"]:
        yield "the device already held these records, so nothing was uploaded"
    if not (timing := result["timing"]):
        yield "the reference has no hardware to time"
        return
    passes = f"{result['passes']:,} pass{'es' * (result['passes'] != 1)}"
    yield f"from DRAM, by the device's counters, in {passes} at {timing['clock_hz'] / 1e6:g} MHz:"
    yield from table(
        [
            ("records per second", round(timing["records_per_s"])),
            ("mean latency in the engine", f"{timing['latency_ns']:,.0f} ns"),
            ("start to first verdict", f"{timing['first_verdict_ns']:,.0f} ns"),
            ("share of the DRAM's peak", f"{timing['dram_use']:.1%}"),
            ("the same without padding", f"{timing['useful_dram_use']:.1%}"),
        ],
        "<>",
    )
