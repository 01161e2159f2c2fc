"""`yett data split`."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

import yett
from yett.cli.parser import Parser, runs, whole_number
from yett.cli.text import Report, Result, table


def configure(parser: Parser) -> None:
    parser.add_argument("data", metavar="DATA", nargs="+", help="tables with the same columns")
    for option, part in (("--train", "training"), ("--test", "test")):
        parser.add_argument(
            option,
            metavar="FILE",
            required=True,
            help=f"where the {part} rows go: text, or by its ending .gz or .parquet",
        )
    parser.add_argument(
        "--test-share",
        metavar="SHARE",
        type=_share,
        default=0.25,
        help="of the rows, and of each class (default: %(default)s)",
    )
    parser.add_argument("--label", metavar="COLUMN", help="the column of true classes")
    parser.add_argument(
        "--no-stratify", action="store_true", help="draw rows whatever their class; needs no label"
    )
    parser.add_argument(
        "--seed",
        metavar="N",
        type=whole_number(0, 2**32 - 1),
        default=0,
        help="the same seed gives the same files (default: %(default)s)",
    )
    runs(parser, run, "yett data split iris.data --train train.csv --test test.csv")


def _share(text: str) -> float:
    with suppress(ValueError):
        share = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if 0 < share < 1:
            return share
    raise ArgumentTypeError(f"{text!r} is not a share between 0 and 1, such as 0.25 or 25%")


def run(arguments: Namespace, report: Report) -> None:
    split = yett.split_data(
        arguments.data,
        arguments.train,
        arguments.test,
        test_share=arguments.test_share,
        label=arguments.label,
        stratify=not arguments.no_stratify,
        seed=arguments.seed,
    )
    report(asdict(split), lines)


def lines(result: Result) -> Iterator[str]:
    train, test = result["train"], result["test"]
    for part in (train, test):
        yield f"wrote {part['path']}: {part['rows']:,} row{'s' * (part['rows'] > 1)}"
    if result["label"] is None:
        return
    yield f"{'stratified by' if result['stratified'] else 'labels from'} {result['label']}"
    rows = [(name, count, test["classes"][name]) for name, count in train["classes"].items()]
    if train["unlabelled"] or test["unlabelled"]:
        rows.append(("(no label)", train["unlabelled"], test["unlabelled"]))
    yield ""
    yield from table([("class", "train", "test"), *rows], "<>>")
