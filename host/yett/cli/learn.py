"""`yett learn`."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields

import yett
from yett.cli.parser import Parser, UsageError, add_device, add_labels, picture, runs
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, cell, percent, table
from yett_models.errors import ModelError
from yett_models.learning.options import LearnOptions


def _fraction(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a share, such as 0.01 or 1%") from None


_OPTIONS = (
    ("budget", "FRACTION", _fraction, "the most records that may get a label, as in 0.01 or 1%%"),
    ("advance", "N", int, "labels beyond the budget at the start, for a model that knows little"),
    ("rules", "NAMES", str, "default, poster, or some of share,margin,entropy,novelty,random"),
    ("share", "FRACTION", _fraction, "mirror a record whose winner has less of the vote than this"),
    ("margin", "FRACTION", _fraction, "mirror one whose winner leads by less than this"),
    ("entropy", "BITS", float, "mirror one whose vote has more entropy than this"),
    ("buffer", "ROWS", int, "the most labelled rows to remember"),
    ("trees", "N", int, "trees in a retrained forest"),
    ("nodes", "N", int, "the most nodes in it; fewer if the device holds fewer"),
    ("seed", "N", int, "the same seed gives the same model"),
)
_PASSED_ON = "device label queries wait state restart remember replace"


def configure(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .yett file with a forest")
    parser.add_argument("data", metavar="DATA", nargs="*", help="tables, in the order of time")
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="where the learnt model goes; may be the input"
    )
    add_device(parser, required=False)
    add_labels(parser)
    for option, metavar, text in (
        ("--queries", "FILE.csv", "ask an analyst here (default: the output's name + .queries.csv, "
         "if the data has no labels)"),
        ("--state", "FILE", "keep progress here (default: the output's name + .state)"),
    ):  # fmt: skip
        parser.add_argument(option, metavar=metavar, help=text)
    plots = parser.add_mutually_exclusive_group()
    plots.add_argument(
        "--plot",
        metavar="FILE",
        type=picture,
        help="draw the run in a .png, .svg or .pdf file (default: the output's name + .png)",
    )
    plots.add_argument("--no-plot", action="store_true", help="draw nothing")
    parser.add_argument(
        "--remember",
        metavar="DATA",
        action="append",
        default=[],
        help="labelled rows not to forget, beside those that the model remembers; may be repeated",
    )
    for option, text in (
        ("--wait", "after the last record, wait until every query is answered"),
        ("--restart", "begin at the first record, whatever the state holds"),
        ("--roll-back", "return the device and the output to the model before the last swap"),
        ("--replace", "take the place of an unrelated model that the device keeps"),
    ):
        parser.add_argument(option, action="store_true", help=text)
    for name, metavar, kind, text in _OPTIONS:
        parser.add_argument(
            f"--{name}",
            metavar=metavar,
            type=kind,
            default=getattr(LearnOptions, name),
            help=f"{text} (default: %(default)s)",
        )
    runs(parser, run, "yett learn forest.yett today.csv -o learnt.yett --budget 0.01")


def run(arguments: Namespace, report: Report) -> None:
    if arguments.roll_back:
        where = {name: getattr(arguments, name) for name in ("device", "state", "replace")}
        result = yett.roll_back(arguments.output or arguments.model, **where).to_json()
        report({"device": arguments.device} | result, _rolled_back)
        return
    names = {field.name for field in fields(LearnOptions)} & vars(arguments).keys()
    options = {name: getattr(arguments, name) for name in names}
    _check_call(arguments, options)
    with progress("learning") as advance:
        learning = yett.learn(
            arguments.model,
            arguments.data,
            arguments.output,
            plot=arguments.plot or not arguments.no_plot,
            progress=lambda records, done: advance(done, f"{records:,} records"),
            **{name: getattr(arguments, name) for name in _PASSED_ON.split()},
            **options,
        )
    report({"device": arguments.device} | learning.to_json(), lines)


def _check_call(arguments: Namespace, options: Result) -> None:
    for name, given in (("DATA", arguments.data), ("-o/--output", arguments.output)):
        if not given:
            raise UsageError(f"{name} is needed, except to roll back (see `yett learn --help`)")
    if arguments.label is not None and arguments.queries is not None:
        raise UsageError("labels come from a column or an analyst; give --label or --queries")
    try:
        LearnOptions(**options)
    except ModelError as error:
        raise UsageError(str(error)) from error


def _rolled_back(result: Result) -> Iterator[str]:
    yield f"{result['output']} and {result['device']} have the model from before the last swap"


def lines(result: Result) -> Iterator[str]:
    records, used, resumed = result["records"], result["labels_used"], result["resumed_at"]
    earlier = f", {'all' if resumed == records else cell(resumed)} of them by an earlier call"
    yield f"{records:,} records judged on {result['device']}{earlier * bool(resumed)}"
    budget = f"{used / records:.2%} of the records; the budget is {100 * result['budget']:g}%"
    refused = f"{result['refusals']:,} refused, {result['rollbacks']:,} rolled back"
    missed = f"{result['mirror_over_budget']:,} more were over budget"
    missed += f", and {result['mirror_dropped']:,} dropped" * bool(result["mirror_dropped"])
    counts = [
        ("mirrored", result["mirrored"], missed),
        ("labels used", used, budget),
        ("model swaps", result["swaps"], refused),
        ("new classes", len(result["new_classes"]), ", ".join(result["new_classes"])),
    ]
    yield from ["", *table(counts, "<><"), ""]
    if result["last_setback"]:
        yield from [f"the last refusal or rollback, {result['last_setback']}", ""]
    if result["classes"]:
        rows = [(name, n["rows"], percent(n["recall"])) for name, n in result["classes"].items()]
        total = ("all", sum(row[1] for row in rows), percent(result["accuracy"]))
        heading = ("true class", "answers" if result["queries"] else "rows", "right when judged")
        yield from [*table([heading, *rows, total], "<>>"), ""]
    yield "wrote " + cell([result[key] for key in ("output", "state", "plot") if result[key]])
    yield from _advice(result)


def _advice(result: Result) -> Iterator[str]:
    if result["queries"] and (pending := result["pending_queries"]):
        yield (
            f"{pending:,} {'query waits' if pending == 1 else 'queries wait'} in "
            f"{result['queries']}: put a class, 'new: NAME' or 'skip' in the column "
            "'answer', and run this command again"
        )
    if result["unasked"]:
        yield f"{result['unasked']:,} records were not asked about, as too many queries waited"
    if not result["mirrored"]:
        yield "no record was mirrored; give more records, or a larger --budget"
    elif not (result["queries"] or result["labels_used"]):
        yield "no mirrored row has a label; give --queries FILE.csv to ask an analyst"
