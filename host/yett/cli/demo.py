"""`yett demo`."""

from argparse import Namespace
from collections.abc import Iterator

from yett import demo
from yett.cli import detect
from yett.cli.parser import Parser, runs, whole_number
from yett.cli.text import Report, Result, print_message


def configure(parser: Parser) -> None:
    parser.add_argument(
        "--rows",
        metavar="N",
        type=whole_number(1, demo.MAX_ROWS),
        default=demo.ROWS,
        help="records to generate (default: %(default)s)",
    )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=whole_number(0, 2**32 - 1),
        default=demo.SEED,
        help="seed of the traffic (default: %(default)s)",
    )
    detect.add_run_options(parser)
    runs(parser, run, "yett demo -o verdicts.csv")


def run(arguments: Namespace, report: Report) -> None:
    print_message(f"running the demo's lattice model on {arguments.rows:,} synthetic records")
    with demo.synthetic_file(arguments.rows, arguments.seed) as traffic:
        result = detect.judge(arguments, demo.MODEL, [traffic])
    report({"traffic": "synthetic", "model": str(demo.MODEL)} | result, lines)


def lines(result: Result) -> Iterator[str]:
    yield from detect.lines(result)
    yield ""
    yield "This traffic is synthetic: the figures show the system working, not real-world accuracy."
    yield "Next, on your own data: yett train lattice DATA -o my.yett; yett detect my.yett DATA"
