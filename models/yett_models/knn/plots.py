"""A picture of a kNN model: where its references lie, and how they use each coordinate."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yett_models.captions import shown
from yett_models.knn.integer import IntegerKnn
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.structure import describe
from yett_models.model import Model

MAX_LEGEND = 40

_MARKERS = "os^Dv"
_COLOURS = colormaps["tab10"]
_MOST_BINS = 64
_INCHES_PER_DIMENSION = 0.15


def plot_model(model: Model) -> Figure:
    knn = knn_parameters(model).integer
    height = max(6, 1.5 + _INCHES_PER_DIMENSION * knn.dimensions)
    figure = Figure((15, height), layout="constrained")
    left, right = figure.subplots(1, 2, width_ratios=[3, 2])
    _draw_references(left, knn, model.classes)
    _draw_coordinates(right, knn, [each["name"] for each in describe(model)["dimensions"]])
    return figure


def _draw_references(axes: Axes, knn: IntegerKnn, names: tuple[str, ...]) -> None:
    centred = np.pad(knn.references - knn.references.mean(axis=0), [(0, 0), (0, 1)])
    variances, directions = np.linalg.eigh(centred.T @ centred)
    flat, shares = centred @ directions[:, :-3:-1], variances[:-3:-1] / (variances.sum() or 1)
    counts = np.bincount(knn.classes)
    # The commonest class comes first, so that it hides no other.
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    handles = []
    for place, number in enumerate(order):
        turn, colour = divmod(place, _COLOURS.N)
        x, y = flat[knn.classes == number].T
        marker = _MARKERS[turn % len(_MARKERS)]
        handles.append(axes.scatter(x, y, 16, color=_COLOURS(colour), marker=marker, alpha=0.7))
    labels = [f"{shown(names[number])} ({counts[number]:,})" for number in order[:MAX_LEGEND]]
    legend = axes.legend(
        handles[:MAX_LEGEND], labels, loc="upper left", bbox_to_anchor=(1, 1), fontsize=8
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    axes.set(
        title=f"{len(flat):,} references, on their first two principal components",
        xlabel=f"steps of a coordinate ({shares[0]:.0%} of the variance)",
        ylabel=f"steps of a coordinate ({abs(shares[1]):.0%} of the variance)",
    )


def _draw_coordinates(axes: Axes, knn: IntegerKnn, names: list[str]) -> None:
    steps = 1 << knn.widths.coordinate
    counts = [np.histogram(c, min(steps, _MOST_BINS), (0, steps))[0] for c in knn.references.T]
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        norm="log",
        aspect="auto",
        interpolation="nearest",
        extent=(0, steps, len(names) - 0.5, -0.5),
    )
    axes.figure.colorbar(image, label="references")
    axes.set_yticks(range(len(names)), list(map(shown, names)), fontsize=8, parse_math=False)
    axes.set(title="Where the references lie in each dimension", xlabel="coordinate")
