"""A run as a chart: each class's accuracy over time, above the labels used and the swaps."""

from itertools import product

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter, StrMethodFormatter

from yett.learning.history import BINS, Counts, History
from yett_models.captions import shown
from yett_models.codes import Floats

MAX_LINES = 12

# A point needs this many rows, or a rare class's line would jump between none and all.
_ROWS_PER_POINT = 20
_MOST_POINTS = 50
_LONG_ABSENCE = BINS // 10


def draw(history: History, records: int, budget: float, scored_on: str) -> Figure:
    figure = Figure(figsize=(10, 6), dpi=120, layout="constrained")
    above, below = figure.subplots(2, sharex=True, height_ratios=(2, 1))
    ends = np.minimum(history.width * np.arange(1, len(history.labels) + 1), records)
    _accuracy(above, history, ends)
    above.set_title(f"Accuracy on {scored_on}, each judged before it was learnt from")

    used = np.cumsum(history.labels)
    below.plot([0, records], [0, budget * records], "k--", lw=1, label=f"budget, {100 * budget:g}%")
    below.plot([0, *ends], [0, *used], label="labels used")
    swapped = history.swaps > 0
    below.plot(ends[swapped], used[swapped], "|", color="C3", ms=9, label="model swapped")
    below.set(
        xlabel="records judged", ylabel="labels", xlim=(0, 1.01 * max(records, 1)), ylim=(0, None)
    )
    below.legend(loc="upper left", bbox_to_anchor=(1, 1))
    for axis in (below.xaxis, below.yaxis):
        axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        axis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    for axes in (above, below):
        axes.grid(alpha=0.3)
    return figure


def _accuracy(axes: Axes, history: History, ends: Counts) -> None:
    axes.set(ylabel="accuracy", ylim=(-0.03, 1.03))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    totals = history.rows.sum(axis=0)
    if not totals.any():
        axes.text(0.5, 0.5, "no labels yet", ha="center", transform=axes.transAxes)
        return
    largest = np.argsort(-totals, kind="stable")[:MAX_LINES]
    looks = product(("o-", "s--"), range(10))
    for place, (style, colour) in zip(largest, looks, strict=False):
        points = _points(ends, history.rows[:, place], history.right[:, place])
        axes.plot(*points, style, color=f"C{colour}", ms=3, lw=1.2)
    overall = _points(ends, history.rows.sum(axis=1), history.right.sum(axis=1))
    axes.plot(*overall, "k.-", lw=3, alpha=0.3, zorder=1)
    names = [*(shown(history.classes[place]) for place in largest), "all classes"]
    note = f"the largest {MAX_LINES} of {len(totals)}" if len(totals) > MAX_LINES else None
    legend = axes.legend(axes.lines, names, title=note, loc="upper left", bbox_to_anchor=(1, 1))
    for text in legend.get_texts():
        text.set_parse_math(False)


def _points(ends: Counts, rows: Counts, right: Counts) -> Floats:
    """Bins are pooled until they have enough rows, and a point lies where its rows do. The line
    breaks where the class is absent for long."""
    filled = np.flatnonzero(rows)
    enough = max(_ROWS_PER_POINT, min(rows.sum() // _MOST_POINTS, 10 * _ROWS_PER_POINT))
    points: list[tuple[float, float]] = []
    for spell in np.split(filled, np.flatnonzero(np.diff(filled) > _LONG_ABSENCE) + 1):
        before = np.cumsum(rows[spell]) - rows[spell]
        group = np.minimum(before // enough, max(rows[spell].sum() // enough - 1, 0))
        for pool in np.split(spell, np.flatnonzero(np.diff(group)) + 1):
            middle = np.average(ends[pool], weights=rows[pool])
            points.append((middle, right[pool].sum() / rows[pool].sum()))
        points.append((np.nan, np.nan))
    return np.transpose(points)
