"""The kNN engine on the command line."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING

from yett.cli.engines import add_numbers
from yett.cli.parser import Parser
from yett.cli.text import Result, table
from yett_models.errors import ModelError
from yett_models.knn.integer import Widths
from yett_models.knn.options import KnnOptions, parse_widths
from yett_models.knn.structure import describe
from yett_models.model import Model
from yett_models.scaling.rules import SCALING_RULES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["TRAIN_EXAMPLE", "add_options", "describe", "headline", "lines", "options", "plot"]

TRAIN_EXAMPLE = "yett train knn iris.data -o iris.yett -k 5 --bits 8,16,16"

_NUMBERS = {
    "references": (int, "N", "most rows to hold; beyond that, prototypes are chosen"),
    "dimensions": (int, "N", "most dimensions; beyond that, the most telling are chosen"),
    "shift": (int, "BITS", "right shift of each square (default: suited to the rows)"),
    "validation": (float, "SHARE", "share of rows that assess a trial fit; 0 skips it"),
}


def add_options(parser: Parser) -> None:
    defaults = KnnOptions()
    parser.add_argument(
        *("-k", "--neighbours", "--neighbors"),
        type=int,
        metavar="K",
        default=defaults.neighbours,
        help="nearest references that vote (default: %(default)s)",
    )
    parser.add_argument(
        "--bits",
        dest="widths",
        type=widths,
        metavar="C,Q,S",
        default=spelt(defaults.widths),
        help="bits of a coordinate, a square and the sum (default: %(default)s)",
    )
    add_numbers(parser, _NUMBERS, defaults)
    parser.add_argument(
        "--scaling",
        type=str.lower,
        choices=SCALING_RULES,
        default=defaults.scaling,
        help="how numbers become coordinates (default: %(default)s)",
    )


def widths(text: str) -> Widths:
    try:
        return parse_widths(text)
    except ModelError as error:
        raise ArgumentTypeError(str(error)) from error


def spelt(bits: Widths) -> str:
    return ",".join(map(str, bits))


def options(arguments: Namespace) -> KnnOptions:
    return KnnOptions(**{f.name: getattr(arguments, f.name) for f in fields(KnnOptions)})


def headline(structure: Result) -> str:
    return (
        f"{structure['references']:,} references of {len(structure['dimensions'])} dimensions, "
        f"K = {structure['neighbours']}, bits {spelt(structure['widths'])}, "
        f"shift {structure['shift']}"
    )


def lines(structure: Result) -> Iterator[str]:
    yield from table([("class", "references"), *structure["references_by_class"].items()], "<>")
    yield ""
    rows = [tuple(dimension.values()) for dimension in structure["dimensions"]]
    yield from table([("dimension", "scale", "from", "to", "steps"), *rows], "<<>>>")
    yield ""
    yield "steps: how much of the coordinate's range the references span"
    yield (
        f"integer model: {structure['unit']:.3g} per step of a coordinate; "
        f"distances saturate at {structure['farthest']:.3g}"
    )


def plot(model: Model) -> "Figure":
    from yett_models.knn.plots import plot_model

    return plot_model(model)
