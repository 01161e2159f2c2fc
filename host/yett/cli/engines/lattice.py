"""The lattice engine on the command line."""

from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from dataclasses import fields
from importlib.util import find_spec
from typing import TYPE_CHECKING

from yett.cli.engines import add_numbers
from yett.cli.parser import Parser, UsageError
from yett.cli.text import Result, table
from yett_models.lattice.integer import INTERPOLATIONS, MAX_RANK, MIN_RANK
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.structure import describe
from yett_models.lattice.tensorflow import load_tensorflow
from yett_models.model import Model

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["TRAIN_EXAMPLE", "add_options", "describe", "headline", "lines", "options", "plot"]

TRAIN_EXAMPLE = "yett train lattice kddcup.data_10_percent.gz -o kdd.yett"

_NUMBERS = {
    "lattices": (int, "N", "lattices in the ensemble"),
    "rank": (int, "N", f"features per lattice, {MIN_RANK} to {MAX_RANK}"),
    "keypoints": (int, "N", "most keypoints of a numeric calibrator"),
    "steps": (int, "N", "most entries in a calibrator's table"),
    "reach": (int, "N", "ports that an input chooses among; fewer make an unrolled core faster"),
    "torsion": (float, "WEIGHT", "penalty on the twist of each lattice"),
    "epochs": (int, "N", "passes over the rows (default: suited to the table)"),
    "validation": (float, "SHARE", "share of rows held back to choose the threshold"),
    "recall": (float, "SHARE", "set the threshold to catch this share of attacks"),
    "false_positive_rate": (float, "SHARE", "set the threshold to flag at most this benign share"),
}
_RISING = dict.fromkeys(["increasing", "up", "+", "+1", "1"], 1)
_DIRECTIONS = _RISING | dict.fromkeys(["decreasing", "down", "-", "-1"], -1)
_ARROWS = {"increasing": " (+)", "decreasing": " (-)"}


def add_options(parser: Parser, kind: type[LatticeOptions] = LatticeOptions) -> None:
    defaults = kind()
    add_numbers(parser, _NUMBERS, defaults)
    parser.add_argument(
        "--interpolation",
        type=str.lower,
        choices=INTERPOLATIONS,
        default=defaults.interpolation,
        help="between a lattice's vertices (default: %(default)s)",
    )
    parser.add_argument(
        "--monotonic",
        metavar="FEATURE[=decreasing]",
        type=_monotonic,
        action="append",
        default=[],
        help="the score may only rise with this feature, or only fall; may be repeated",
    )
    parser.add_argument(
        "--any-wiring",
        action="store_true",
        help="let any feature reach any lattice; the model then needs a folded core",
    )


def _monotonic(text: str) -> tuple[str, int]:
    name, _, word = text.rpartition("=") if "=" in text else (text, "", "increasing")
    if word.strip().lower() not in _DIRECTIONS:
        raise ArgumentTypeError(f"{word!r} is neither increasing nor decreasing")
    return name.strip(), _DIRECTIONS[word.strip().lower()]


def options(arguments: Namespace, kind: type[LatticeOptions] = LatticeOptions) -> LatticeOptions:
    given = {f.name: getattr(arguments, f.name) for f in fields(kind)}
    given["monotonic"] = dict(arguments.monotonic)
    if len(given["monotonic"]) < len(set(arguments.monotonic)):
        raise UsageError("a monotonic feature cannot be both increasing and decreasing")
    chosen = kind(**given)
    if find_spec("tensorflow_lattice") is None:
        load_tensorflow()  # fails, and says what to install
    return chosen


def headline(structure: Result) -> str:
    return (
        f"{len(structure['lattices'])} lattices of rank {structure['rank']}, "
        f"{structure['interpolation']} interpolation, threshold {structure['threshold']:.6g}"
    )


def lines(structure: Result) -> Iterator[str]:
    rows = [
        (
            number,
            f"{lattice['swing']:.3g}",
            [axis["feature"] + _ARROWS.get(axis["trend"], "") for axis in lattice["axes"]],
        )
        for number, lattice in enumerate(structure["lattices"])
    ]
    yield from table([("lattice", "swing", "features"), *rows], ">>")
    yield ""
    yield "swing: how far the lattice can move the score; (+), (-): it only rises, or only falls"
    yield ""
    rows_by_feature = [
        (name, feature["inputs"], f"{feature['swing']:.3g}", feature["trend"])
        for name, feature in structure["features"].items()
    ]
    yield from table([("feature", "inputs", "swing", "monotonic"), *rows_by_feature], "<>>")
    yield ""
    yield (
        f"integer model: threshold {structure['integer_threshold']:,}, "
        f"{structure['unit']:.3g} per step of the score, "
        f"{structure['table_entries']:,} table entries"
    )


def plot(model: Model) -> "Figure":
    from yett_models.lattice.plots import plot_model

    return plot_model(model)
