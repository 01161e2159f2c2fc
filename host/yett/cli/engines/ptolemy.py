"""A net with a detector on the command line. `yett guard` makes such models."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from yett.cli.engines import forest, neural
from yett.cli.text import Result, table
from yett_models.model import Model
from yett_models.ptolemy.structure import describe

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["describe", "headline", "lines", "plot"]


def headline(structure: Result) -> str:
    count = len(structure["rules"])
    return (
        f"{neural.headline(structure['net'])}, with {structure['direction']} paths through "
        f"{count} layer{'s' * (count > 1)}"
    )


def lines(structure: Result) -> Iterator[str]:
    header = ("path layer", "layer of the net", "rule", "threshold", "bits")
    yield from table([header, *(tuple(rule.values()) for rule in structure["rules"])], ">><>>")
    yield ""
    yield f"classifier: {forest.headline(structure['classifier'])}"
    yield f"a record is adversarial if its score is above {structure['limit']:.4f}"
    yield ""
    yield from neural.lines(structure["net"])


def plot(model: Model) -> "Figure":
    from yett_models.ptolemy.plots import plot_model

    return plot_model(model)
