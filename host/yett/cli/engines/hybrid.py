"""A dense layer that feeds lattices, on the command line."""

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from yett.cli.engines import add_numbers, lattice
from yett.cli.parser import Parser
from yett.cli.text import Result, table
from yett_models.hybrid.options import HybridOptions
from yett_models.hybrid.structure import describe
from yett_models.lattice.options import LatticeOptions
from yett_models.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["TRAIN_EXAMPLE", "add_options", "describe", "headline", "lines", "options", "plot"]

TRAIN_EXAMPLE = "yett train hybrid flows.csv -o flows.yett --monotonic failed_logins"

_NUMBERS = {
    "units": (int, "N", "outputs of the dense layer, which are the lattices' features"),
    "inputs": (
        int,
        "N",
        "most inputs of the dense layer; beyond that, the most telling are chosen",
    ),
}


def add_options(parser: Parser) -> None:
    add_numbers(parser, _NUMBERS, HybridOptions())
    lattice.add_options(parser, HybridOptions)


def options(arguments: Namespace) -> LatticeOptions:
    return lattice.options(arguments, HybridOptions)


def headline(structure: Result) -> str:
    inputs, units = len(structure["net"]["inputs"]), len(structure["units"])
    return (
        f"a dense layer of {inputs:,} input{'s' * (inputs > 1)} and {units} unit{'s' * (units > 1)}"
        f", then {lattice.headline(structure['lattice'])}"
    )


def lines(structure: Result) -> Iterator[str]:
    rows = [
        (name, [f"{weight:+.2f} {source}" for source, weight in heaviest.items() if weight])
        for name, heaviest in structure["units"].items()
    ]
    yield from table([("unit", "heaviest weights"), *rows])
    if structure["monotonic"]:
        yield ""
        yield from table([("feature", "monotonic"), *structure["monotonic"].items()])
    yield ""
    yield from lattice.lines(structure["lattice"])


def plot(model: Model) -> "Figure":
    from yett_models.hybrid.plots import plot_model

    return plot_model(model)
