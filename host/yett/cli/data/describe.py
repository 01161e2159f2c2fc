"""`yett data describe`."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import asdict

import yett
from yett.cli.parser import Parser, add_labels, runs
from yett.cli.text import Report, Result, percent, table
from yett_models.image import Image

_LIST_CHARACTERS = 32


def configure(parser: Parser) -> None:
    parser.add_argument(
        "data", metavar="DATA", nargs="+", help="tables or images, with or without labels"
    )
    add_labels(parser)
    runs(parser, run, "yett data describe iris.data")


def run(arguments: Namespace, report: Report) -> None:
    found = yett.describe_data(arguments.data, label=arguments.label, benign=arguments.benign)
    report(asdict(found), lines)


def lines(result: Result) -> Iterator[str]:
    columns, label = result["columns"], result["label"]
    labels = f"labels from {label}" if label else "no label column"
    if result["shape"]:
        yield f"{result['rows']:,} images of {Image(result['shape'])}" + ", with no labels" * (
            not label
        )
    else:
        yield f"{result['rows']:,} rows of {len(columns):,} columns; {labels}"
    if label:
        counts = [(name, n, name in result["benign"]) for name, n in result["classes"].items()]
        if result["unlabelled"]:
            counts.append(("(no label)", result["unlabelled"], False))
        rows = [(name, n, percent(n / result["rows"]), "benign" * ok) for name, n, ok in counts]
        yield ""
        yield from table([("class", "rows", "share", ""), *rows], "<>>")
    yield ""
    header = ("column", "kind", "range", "step", "distinct", "missing", "bits", "training")
    yield from table([header, *map(_row, columns)], "<<<>>>>")
    yield ""
    yield "bits: what fixed point needs to hold every value of the column exactly"
    yield from (f"refused: {column['problem']}" for column in columns if column["problem"])


def _row(column: Result) -> tuple[object, ...]:
    if column["left_out"]:
        use = f"left out: {column['left_out']}"
    else:
        use = "refused" if column["problem"] else "label" if column["kind"] == "label" else "used"
    figures = (column[key] for key in ("step", "distinct", "missing", "bits"))
    return column["name"], column["kind"], _range(column), *figures, use


def _range(column: Result) -> str:
    parts = list(column["commonest"])
    if parts:
        listed = ", ".join(parts) + ", ..." * (column["distinct"] > len(parts))
        return listed if len(listed) <= _LIST_CHARACTERS else listed[: _LIST_CHARACTERS - 3] + "..."
    if column["minimum"] is not None:
        ends = dict.fromkeys(f"{column[end]:.12g}" for end in ("minimum", "maximum"))
        parts.append(" to ".join(ends))
    if column["infinite"]:
        parts.append(f"{column['infinite']:,} infinite")
    return ", ".join(parts) or "-"
