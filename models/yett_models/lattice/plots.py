"""A picture of a lattice ensemble: each feature's calibrators, then each lattice's vertices."""

import math
from itertools import product
from typing import cast

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from yett_models.captions import LABEL_CHARACTERS, shown
from yett_models.codes import NEGATIVE_INFINITY, POSITIVE_INFINITY, Floats
from yett_models.lattice.floating import Calibrator
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.structure import describe
from yett_models.model import Model
from yett_models.schema import Feature

MAX_FEATURES = 96
MAX_CATEGORIES = 12

_COLUMNS = 6
_CELL_INCHES = (3.1, 2.8)
_HEADING_INCHES = 0.9
_COLOURS = 10

Readers = list[tuple[int, Calibrator]]


def plot_model(model: Model) -> Figure:
    return lattice_page(model).figure


def lattice_page(model: Model, spare: float = 0) -> "Page":
    """The picture, with `spare` inches left below it."""
    floating = cast(LatticeParameters, model.parameters).floating
    ranked = list(describe(model)["features"])
    drawn = ranked[:MAX_FEATURES]
    page = Page(len(drawn), len(floating.vertices), spare=spare)

    page.heading(
        f"Calibrators of the {len(drawn)} most influential features, in that order",
        "A line maps raw values to a place on one lattice's axis, from low (0) to high (1). "
        "The legend numbers the lattices, and a cross marks a missing value.",
    )
    for name, axes in zip(drawn, page.cells(len(drawn), left=0.5, bottom=0.85), strict=True):
        column = model.schema.names.index(name)
        readers = [
            (number, calibrator)
            for number, row in enumerate(floating.calibrators)
            for calibrator in row
            if calibrator.column == column
        ]
        _draw_feature(axes, model.schema.features[column], readers)

    page.heading(
        f"Lattices, with {floating.interpolation} interpolation between the vertices shown",
        f"The score is their sum, and {floating.threshold:.4g} or more is an attack. "
        "Red pushes towards attack, and blue towards benign. L and H are an axis' low and high.",
    )
    share = floating.threshold / len(floating.vertices)
    norm = CenteredNorm(share, float(np.abs(floating.vertices - share).max()) or 1)
    for number, axes in enumerate(page.cells(len(floating.vertices), left=1.0, bottom=0.85)):
        names = [model.schema.features[c.column].name for c in floating.calibrators[number]]
        _draw_lattice(axes, names, floating.vertices[number], norm)
        axes.set_title(f"lattice {number}", fontsize=10)
    return page


class Page:
    """Fills a figure from the top. Matplotlib's layout engines take too long on so many axes."""

    def __init__(self, *sections: int, spare: float) -> None:
        rows = sum(math.ceil(count / _COLUMNS) for count in sections)
        self._width = _COLUMNS * _CELL_INCHES[0]
        self._height = rows * _CELL_INCHES[1] + len(sections) * _HEADING_INCHES + spare
        self._top = self._height
        self.figure = Figure((self._width, self._height))

    def heading(self, title: str, explanation: str) -> None:
        for text, down, size in ((title, 0.4, 15), (explanation, 0.7, 11)):
            self.figure.text(0.5 / self._width, (self._top - down) / self._height, text, size=size)
        self._top -= _HEADING_INCHES

    def panel(self, inches: float, *, bottom: float) -> Axes:
        """Axes as wide as the page."""
        self._top -= inches
        size = 1 - 1.5 / self._width, (inches - bottom - 0.6) / self._height
        return self.figure.add_axes((0.7 / self._width, (self._top + bottom) / self._height, *size))

    def cells(self, count: int, *, left: float, bottom: float) -> list[Axes]:
        width, height = _CELL_INCHES
        size = ((width - left - 0.2) / self._width, (height - bottom - 0.3) / self._height)
        cells = []
        for index in range(count):
            row, column = divmod(index, _COLUMNS)
            x, y = column * width + left, self._top - (row + 1) * height + bottom
            cells.append(self.figure.add_axes((x / self._width, y / self._height, *size)))
            cells[-1].tick_params(labelsize=8)
        self._top -= math.ceil(count / _COLUMNS) * height
        return cells


def _draw_feature(axes: Axes, feature: Feature, readers: Readers) -> None:
    draw = _draw_categories if feature.categorical else _draw_curves
    gap = draw(axes, feature, readers)
    lines = list(axes.lines)
    for line in lines[_COLOURS:]:
        line.set(color="lightgrey", zorder=1)
    for line, (_, calibrator) in zip(lines, readers, strict=True):
        axes.plot(gap, calibrator.missing, "x", color=line.get_color())
    axes.set(ylim=(-0.05, 1.3), yticks=[0, 0.5, 1])
    axes.set_title(shown(feature.name), fontsize=10, parse_math=False)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines["left"].set_bounds(-0.05, 1)
    compact = {"handlelength": 0.8, "columnspacing": 0.8, "borderaxespad": 0, "frameon": False}
    axes.legend(handles=lines[:_COLOURS], loc="upper center", fontsize=7, ncols=5, **compact)


def _draw_curves(axes: Axes, feature: Feature, readers: Readers) -> float:
    """The horizontal axis is that of the codes, which spreads out a long-tailed feature."""
    corners = np.concatenate(
        [c.keypoints if c.companded else feature.position(c.keypoints) for _, c in readers]
    ).clip(NEGATIVE_INFINITY, POSITIVE_INFINITY)
    low, high = corners.min(), corners.max()
    positions = np.union1d(corners, np.linspace(low, high, 200))
    for number, calibrator in readers:
        outputs = calibrator(feature, feature.value(positions))
        axes.plot(positions, outputs, linewidth=1.2, label=str(number))
    values = feature.value(np.linspace(low, high, 5))
    # Each tick is rounded to a tenth or so of the distance to its nearest neighbour.
    gaps = np.minimum(np.diff(values, prepend=-np.inf), np.diff(values, append=np.inf))
    digits = [1 - math.floor(math.log10(gap or 1)) for gap in gaps]
    ticks = [round(value, places) + 0.0 for value, places in zip(values, digits, strict=True)]
    labels = [f"{tick:,.12g}" for tick in ticks]
    axes.set_xticks(feature.position(ticks), labels, rotation=30, ha="right")
    return float(low - 0.07 * (high - low))


def _draw_categories(axes: Axes, feature: Feature, readers: Readers) -> float:
    outputs = np.stack([calibrator.outputs for _, calibrator in readers])
    names = ["(unseen)", *(feature.categories or ())]
    unusual = np.abs(outputs - outputs[:, :1]).sum(axis=0)[1:]
    chosen = np.r_[0, 1 + np.sort(np.argsort(-unusual, kind="stable")[:MAX_CATEGORIES])]
    for (number, _), row in zip(readers, outputs, strict=True):
        axes.plot(row[chosen], "o", markersize=4, label=str(number))
    labels = [shown(names[index], LABEL_CHARACTERS // 2) for index in chosen]
    axes.set_xticks(range(len(chosen)), labels, rotation=50, ha="right", parse_math=False)
    if len(chosen) < len(names):
        axes.set_xlabel(
            f"the {MAX_CATEGORIES} most telling of {len(names) - 1}", size=7, labelpad=0
        )
    return -1.0


def _draw_lattice(axes: Axes, names: list[str], vertices: Floats, norm: CenteredNorm) -> None:
    """Every vertex, in a grid: the first half of the axes pick the row, and the rest the column."""
    down, across = names[: len(names) // 2], names[len(names) // 2 :]
    grid = vertices.reshape(1 << len(down), -1)
    axes.imshow(grid, cmap="coolwarm", norm=norm, aspect="auto", alpha=0.75)
    for axis, group in ((axes.yaxis, down), (axes.xaxis, across)):
        corners = ["".join(corner) for corner in product("LH", repeat=len(group))]
        axis.set_ticks(range(len(corners)), corners, fontsize=8 if len(corners) <= 4 else 6)
        axis.set_label_text(",\n".join(map(shown, group)), fontsize=8, parse_math=False)
    if grid.shape[1] <= 4:
        for (row, column), value in np.ndenumerate(grid):
            axes.text(column, row, f"{value:.2f}", size=8, ha="center", va="center")
