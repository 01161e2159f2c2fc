"""The forest engine on the command line."""

from argparse import Namespace
from collections.abc import Iterator
from dataclasses import fields
from typing import TYPE_CHECKING

from yett.cli.engines import add_numbers
from yett.cli.parser import Parser
from yett.cli.text import Result, table
from yett_models.forest.options import SPLITTINGS, ForestOptions
from yett_models.forest.structure import describe
from yett_models.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["TRAIN_EXAMPLE", "add_options", "describe", "headline", "lines", "options", "plot"]

TRAIN_EXAMPLE = "yett train forest flows.csv -o flows.yett --trees 32 --nodes 16384"

_NUMBERS = {
    "trees": (int, "N", "how many trees"),
    "nodes": (int, "N", "most nodes in all, as a device counts them; trees are pruned to fit"),
    "candidates": (int, "N", "columns that a split chooses among (default: the root of all)"),
    "balance": (float, "POWER", "weight of rare classes: 0 makes rows equal, and 1 classes"),
    "exemplars": (int, "N", "most training rows that the file keeps for `yett learn`; 0 for none"),
    "validation": (float, "SHARE", "share of rows that assess a trial fit; 0 skips it"),
}


def add_options(parser: Parser) -> None:
    defaults = ForestOptions()
    add_numbers(parser, _NUMBERS, defaults)
    parser.add_argument(
        "--splitting",
        type=str.lower,
        choices=SPLITTINGS,
        default=defaults.splitting,
        help="best gives a random forest, and random gives extra trees (default: %(default)s)",
    )


def options(arguments: Namespace) -> ForestOptions:
    return ForestOptions(**{f.name: getattr(arguments, f.name) for f in fields(ForestOptions)})


def headline(structure: Result) -> str:
    forests = len(structure["forests"])
    return f"{forests} forests, " * (forests > 1) + (
        f"{_size(structure)}, {structure['classes']} class{'es' * (structure['classes'] > 1)}"
    )


def _size(part: Result) -> str:
    return f"{part['trees']:,} tree{'s' * (part['trees'] > 1)} of {part['nodes']:,} nodes"


def lines(structure: Result) -> Iterator[str]:
    for number, forest in enumerate(structure["forests"]):
        yield (
            f"forest {number}: {_size(forest)}; {forest['leaves']:,} leaves at a mean depth of "
            f"{forest['mean_depth']:.1f}, and {forest['greatest_depth']} at most"
        )
        yield f"integer model: {forest['unit']:.3g} per step of a score"
        yield ""
        yield from table([("class", "leaves"), *forest["leaves_by_class"].items()], "<>")
        yield ""
        yield from table([("column", "splits"), *forest["splits_by_column"].items()], "<>")
        yield ""
    yield "leaves: those that give the class their highest score"
    yield from exemplar_lines(structure)


def exemplar_lines(structure: Result) -> Iterator[str]:
    if count := structure.get("exemplars"):
        yield (
            f"the file holds {count:,} labelled rows of the data, as codes, so that `yett learn` "
            "does not forget; --exemplars 0 leaves them out"
        )


def plot(model: Model) -> "Figure":
    from yett_models.forest.plots import plot_model

    return plot_model(model)
