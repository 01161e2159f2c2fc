"""`yett attack`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict, fields
from typing import Any

import yett
from yett.cli.engines import add_numbers
from yett.cli.parser import Parser, UsageError, add_labels, names, picture, runs
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, table
from yett_models.errors import ModelError
from yett_models.evasion.attacks import ATTACKS
from yett_models.evasion.options import AttackOptions

_NUMBERS = {
    "pairs": (int, "N", "each attack goes on until it has fooled the net this often"),
    "strength": (float, "SHARE", "of a number's range, or for JSMA of the inputs, that may change"),
    "seed": (int, "N", "the same seed gives the same result"),
}
_COLUMNS = {
    "tried": ("tried", ","),
    "fooled": ("fooled", ","),
    "success": ("success", ".1%"),
    "evasion": ("attacks let through", ".1%"),
    "margin_auc": ("margin's AUC", ".3f"),
    "auc": ("detector's AUC", ".3f"),
    "flagged": ("flagged", ".1%"),
    "false_alarms": ("false alarms", ".1%"),
}


def configure(parser: Parser) -> None:
    add_attacks(parser, AttackOptions())
    parser.add_argument("-o", "--output", metavar="OUT.parquet", help="write the crafted rows here")
    parser.add_argument(
        "--plot",
        metavar="FILE",
        type=picture,
        help="draw ROC curves and the class paths' similarity in a .png, .svg or .pdf file",
    )
    runs(parser, run, "yett attack guarded.yett test.csv --plot attacks.png")


def add_attacks(parser: Parser, defaults: AttackOptions) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .yett file that holds a neural net")
    parser.add_argument("data", metavar="DATA", nargs="+", help="labelled tables or images")
    add_labels(parser)
    parser.add_argument(
        "--attacks",
        type=names,
        metavar="NAMES",
        default=defaults.attacks,
        help=f"among {', '.join(ATTACKS)} (default: {','.join(defaults.attacks)})",
    )
    parser.add_argument(
        "--fixed",
        metavar="COLUMN",
        action="append",
        default=[],
        help="a column that an attacker cannot change; may be repeated",
    )
    add_numbers(parser, _NUMBERS, defaults)


def attack_options(arguments: Namespace, kind: type[AttackOptions]) -> dict[str, Any]:
    """With those of the labels."""
    try:
        options = kind(**{field.name: getattr(arguments, field.name) for field in fields(kind)})
    except ModelError as error:
        raise UsageError(str(error)) from error
    return asdict(options) | {"label": arguments.label, "benign": arguments.benign}


def run(arguments: Namespace, report: Report) -> None:
    options = attack_options(arguments, AttackOptions)
    files = {"output": arguments.output, "plot": arguments.plot}
    with progress("attacking") as advance:
        found = yett.attack(
            arguments.model, arguments.data, progress=lambda n: advance(n, ""), **files | options
        )
    report(files | found.to_json(), lines)


def lines(result: Result) -> Iterator[str]:
    attacks = result["attacks"]
    yield f"of {result['rows']:,} rows, the net gets {result['correct_rows']:,} distinct ones right"
    yield f"an attack may change {len(result['columns']):,} of the columns"
    shown = {k: n for k, n in _COLUMNS.items() if any(a[k] is not None for a in attacks.values())}
    rows = [
        (name, *(None if own[key] is None else format(own[key], n[1]) for key, n in shown.items()))
        for name, own in attacks.items()
    ]
    yield ""
    yield from table([("attack", *(n[0] for n in shown.values())), *rows], "<" + ">" * len(shown))
    for path in filter(None, (result["output"], result["plot"])):
        yield f"wrote {path}"
