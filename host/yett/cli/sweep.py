"""`yett sweep ENGINE`."""

import time
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import get_args

from yett.cli.parser import Parser, UsageError, add_command, add_labels, picture, runs, whole_number
from yett.cli.sweep_grid import add_grid, given_grid
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, percent, table
from yett.cli.training import add_columns
from yett.outputs import check_output
from yett.sweeps.grid import grid_settings, setting_name, spelt
from yett.sweeps.validation import MAX_FOLDS, MAX_JOBS, MAX_REPEATS, RareClasses, sweep
from yett_models.checks import MAX_SEED
from yett_models.errors import ModelError
from yett_models.trainers import TRAINERS

_PASSED_ON = "folds repeats seed rare_classes sample label benign drop keep shape jobs scheduler"
_SETTLING_SECONDS = 10
_LONG_MINUTES = 5


def configure(parser: Parser) -> None:
    engines = parser.add_subparsers(title="engines", metavar="ENGINE", dest="engine", required=True)
    for name in TRAINERS:
        command = add_command(engines, name, f"cross-validate the {name} trainer over a grid")
        _add_data(command)
        _add_folds(command)
        _add_workers(command)
        add_grid(command, name)
        runs(command, run, f"yett sweep {name} flows.csv -o sweep.csv --plot sweep.png")
        parser.epilog = parser.epilog or command.epilog


def _add_data(parser: Parser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help="tables with a label column")
    parser.add_argument("-o", "--output", metavar="OUT.csv", help="also write the table here")
    parser.add_argument(
        "--plot", metavar="FILE", type=picture, help="draw a chart in a .png, .svg or .pdf file"
    )
    add_labels(parser)
    add_columns(parser)


def _add_folds(parser: Parser) -> None:
    for option, low, high, default, text in (
        ("--folds", 2, MAX_FOLDS, 10, "parts of the rows, each tested once"),
        ("--repeats", 1, MAX_REPEATS, 1, "shuffles of the rows to average over"),
        ("--seed", 0, MAX_SEED, 0, "the same seed gives the same table"),
    ):
        parser.add_argument(
            option,
            metavar="N",
            type=whole_number(low, high),
            default=default,
            help=f"{text} (default: %(default)s)",
        )
    parser.add_argument(
        "--sample",
        metavar="ROWS",
        type=whole_number(2, 2**31 - 1),
        help="use about this many rows, drawn in proportion from each class",
    )
    parser.add_argument(
        "--rare-classes",
        type=str.lower,
        choices=get_args(RareClasses),
        default="refuse",
        help="what to do with a class that has fewer rows than folds (default: %(default)s)",
    )


def _add_workers(parser: Parser) -> None:
    parser.add_argument(
        "--jobs",
        metavar="N",
        type=whole_number(1, MAX_JOBS),
        help="processes to train in (default: one for a short sweep, and otherwise one a core)",
    )
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="train on this Dask cluster, as in tcp://HOST:8786"
    )


def run(arguments: Namespace, report: Report) -> None:
    grid = given_grid(arguments)
    _check_call(arguments, grid)
    start = time.monotonic()
    with progress("sweeping") as advance:
        swept = sweep(
            arguments.engine,
            arguments.data,
            grid,
            progress=lambda share: advance(share, _advice(time.monotonic() - start, share)),
            **{name: getattr(arguments, name) for name in _PASSED_ON.split()},
        )
    if arguments.output:
        swept.write_csv(arguments.output)
    if arguments.plot:
        swept.write_chart(arguments.plot)
    more = {"best": asdict(swept.best), "output": arguments.output, "plot": arguments.plot}
    report({"rows": swept.rows} | asdict(swept) | more, lines)


def _advice(seconds: float, share: float) -> str:
    minutes = seconds * (1 - share) / share / 60
    if seconds < _SETTLING_SECONDS or minutes < _LONG_MINUTES:
        return ""
    return f"(about {minutes:.0f} min left; --sample or a smaller grid is quicker)"


def _check_call(arguments: Namespace, grid: Result) -> None:
    try:
        grid_settings(TRAINERS[arguments.engine], grid, arguments.seed)
    except ModelError as error:
        raise UsageError(str(error)) from error
    if arguments.jobs and arguments.scheduler is not None:
        raise UsageError("a cluster has its own workers; give --jobs or --scheduler, not both")
    outputs = [path for path in (arguments.output, arguments.plot) if path]
    if len({Path(path).resolve() for path in outputs}) < len(outputs):
        raise UsageError(f"the table and the chart cannot both go to {arguments.plot}")
    for path in outputs:
        check_output(path, arguments.data)


def lines(result: Result) -> Iterator[str]:
    shuffles = f", {result['repeats']} shuffles" * (result["repeats"] > 1)
    yield (
        f"{result['engine']}: {result['rows']:,} rows of {len(result['classes'])} classes, "
        f"{result['folds']} folds{shuffles}; accuracy of the {result['scored_on']}"
    )
    for name, reason in result["left_out"].items():
        yield f"left out {name}, which {reason}"
    if rare := result["rare"]:
        fate = "tested in fewer folds" if rare.keys() <= result["classes"].keys() else "dropped"
        yield f"rare classes, {fate}: {', '.join(f'{name} ({n})' for name, n in rare.items())}"
    yield ""
    yield from _table(result["table"])
    yield ""
    best = result["best"]
    yield f"best: {setting_name(best['options'])}: {percent(best['accuracy'])}"
    yield from (f"wrote {result[key]}" for key in ("output", "plot") if result[key])


def _table(rows: list[Result]) -> list[str]:
    titles = {"accuracy": "integer", "float_accuracy": "float", "loss": "loss"}
    titles["deviation"] = "deviation"
    if rows[0]["recall"] is not None:
        titles |= {"recall": "recall", "false_positive_rate": "false positives"}
    header = [*(name.replace("_", " ") for name in rows[0]["options"]), *titles.values()]
    body = [
        [
            *map(spelt, row["options"].values()),
            *(f"{row[key]:.3%}" if key == "loss" else percent(row[key]) for key in titles),
        ]
        for row in rows
    ]
    return table([header, *body], ">" * len(header))
