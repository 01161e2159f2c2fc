"""A sweep as a chart: accuracy along one option, with a line for each setting of the others."""

from collections import defaultdict
from itertools import cycle
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from yett.sweeps.grid import setting_name, spelt
from yett.sweeps.result import Row, Sweep
from yett_models.captions import shown

MAX_LINES = 10

_UPRIGHT_CHARACTERS = 60
_TITLE_CHARACTERS = 60


def draw(sweep: Sweep) -> Figure:
    values = {
        name: list(dict.fromkeys(spelt(row.options[name]) for row in sweep.table))
        for name in sweep.table[0].options
    }
    along, *others = [name for name in values if len(values[name]) > 1] or list(values)[:1]
    ticks = values[along]
    lines: dict[str, list[Row]] = defaultdict(list)
    for row in sweep.table:
        lines[setting_name({name: row.options[name] for name in others})].append(row)
    ranked = sorted(lines, key=lambda name: -max(row.accuracy for row in lines[name]))
    drawn = {name: rows for name, rows in lines.items() if name in ranked[:MAX_LINES]}
    floats = {tuple(row.float_accuracy for row in rows) for rows in drawn.values()}

    figure = Figure(figsize=(9, 5), dpi=120, layout="constrained")
    axes = figure.subplots()
    for (name, rows), marker in zip(drawn.items(), cycle("os^Dv"), strict=False):
        label = shown(name, _TITLE_CHARACTERS) or "integer"
        accuracies = [row.accuracy for row in rows]
        (line,) = axes.plot(accuracies, marker=marker, fillstyle="none", label=label)
        if len(floats) > 1:
            axes.plot([row.float_accuracy for row in rows], "x--", color=line.get_color(), lw=1)
    shared = floats.pop() if len(floats) == 1 else ()
    axes.plot(shared, "kx--", lw=1, label="float" if shared else "float, in each line's colour")

    crowded = sum(len(tick) + 2 for tick in ticks) > _UPRIGHT_CHARACTERS
    axes.set_xticks(
        range(len(ticks)), list(map(shown, ticks)), rotation=90 * crowded, parse_math=False
    )
    axes.set_xlabel(along.replace("_", " "))
    axes.set_ylabel(f"accuracy of the {sweep.scored_on}")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set_ylim(top=min(axes.get_ylim()[1], 1 + 0.03 * (1 - axes.get_ylim()[0])))
    axes.grid(alpha=0.3)
    axes.set_title(_title(sweep), parse_math=False)
    note = f"the best {MAX_LINES} of {len(lines)}" if len(lines) > MAX_LINES else None
    for text in figure.legend(loc="outside right center", title=note).get_texts():
        text.set_parse_math(False)
    return figure


def _title(sweep: Sweep) -> str:
    files = shown(", ".join(Path(file).name for file in sweep.files), _TITLE_CHARACTERS)
    shuffles = f", {sweep.repeats} shuffles" * (sweep.repeats > 1)
    subject = f"{sweep.engine} on {files}" if files else sweep.engine
    return f"{subject}\n{sweep.rows:,} rows, {sweep.folds}-fold cross-validation{shuffles}"
