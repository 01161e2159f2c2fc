"""A picture of a forest model: what its splits read, what its leaves say, and how deep they lie."""

from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from yett_models.captions import shown
from yett_models.forest.parameters import forest_parameters
from yett_models.forest.structure import describe
from yett_models.model import Model

MAX_BARS = 30


def plot_model(model: Model) -> Figure:
    """A row for each forest."""
    forests, structures = forest_parameters(model).forests, describe(model)["forests"]
    figure = Figure((15, 5.5 * len(forests)), layout="constrained")
    rows = figure.subfigures(len(forests), squeeze=False)[:, 0]
    for number, (forest, structure, row) in enumerate(zip(forests, structures, rows, strict=True)):
        row.suptitle(f"Forest {number}: {structure['trees']:,} trees, {structure['nodes']:,} nodes")
        left, middle, right = row.subplots(1, 3)
        _draw_counts(left, structure["splits_by_column"], "Splits that read each column")
        _draw_counts(middle, structure["leaves_by_class"], "Leaves that favour each class")
        shape = forest.integer.shape
        leaves = np.bincount(shape.depths[~shape.splits])
        right.bar(np.arange(len(leaves)), leaves)
        right.xaxis.set_major_locator(MaxNLocator(integer=True))
        right.set(title="Leaves at each depth", xlabel="splits above the leaf")
    return figure


def _draw_counts(axes: Axes, counts: dict[str, int], title: str) -> None:
    most = dict(islice(sorted(counts.items(), key=lambda entry: -entry[1]), MAX_BARS))
    axes.bar_label(axes.barh(range(len(most)), list(most.values())), padding=2, fontsize=7)
    axes.set_yticks(range(len(most)), list(map(shown, most)), fontsize=8, parse_math=False)
    axes.invert_yaxis()
    axes.margins(0.1, 0.01)
    axes.set_title(title + f" (the first {MAX_BARS} of {len(counts)})" * (len(counts) > MAX_BARS))
