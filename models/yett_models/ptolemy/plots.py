"""Pictures of a detector: how alike its class paths are, and how well it tells attacks."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.random import default_rng

from yett_models.captions import shown
from yett_models.model import Model
from yett_models.neural.paths.tracing import KINDS, Tracing
from yett_models.ptolemy.detector import Detector
from yett_models.ptolemy.parameters import PtolemyParameters, bare_net, ptolemy_parameters
from yett_models.ptolemy.profiling import profile
from yett_models.ptolemy.robustness import Robustness
from yett_models.ptolemy.structure import class_similarity

_PROFILED_ROWS = 5000
_MOST_NUMBERED, _MOST_NAMED = 12, 40
_TITLES = {"detector": "The detector", "margin": "The winner's lead alone"}


def plot_model(model: Model) -> Figure:
    figure = Figure((12, 5.5), layout="constrained")
    _draw_classes(figure.subplots(1, len(KINDS)), ptolemy_parameters(model).tracing, model.classes)
    return figure


def plot_robustness(found: Robustness) -> Figure:
    """A net with no detector is profiled on the attacked rows, for its class paths."""
    model, figure = found.model, Figure((12, 10), layout="constrained")
    upper, lower = figure.subfigures(2, squeeze=False)[:, 0]
    if isinstance(model.parameters, PtolemyParameters):
        kinds, tracing = list(_TITLES), model.parameters.tracing
    else:
        records = model.schema.encode(default_rng(0).permutation(found.values)[:_PROFILED_ROWS])
        kinds, tracing = (
            ["margin"],
            profile(bare_net(model).integer, Detector.preset("BwCu"), records),
        )
    for axes, kind in zip(upper.subplots(1, len(kinds), squeeze=False)[0], kinds, strict=True):
        axes.plot([0, 1], [0, 1], ":", color="grey", label="chance")
        for name, outcome in found.attacks.items():
            if scores := outcome.scores.get(kind):
                axes.plot(*scores.curve, label=f"{name}, AUC {scores.auc:.3f}")
        axes.set(title=_TITLES[kind], xlabel="false alarms", ylabel="attacks caught", aspect=1)
        axes.legend(loc="lower right")
    _draw_classes(lower.subplots(1, len(KINDS)), tracing, model.classes)
    return figure


def _draw_classes(panels: Sequence[Axes], tracing: Tracing, classes: Sequence[str]) -> None:
    places = range(len(classes))
    for axes, kind, similarity in zip(panels, KINDS, class_similarity(tracing), strict=True):
        image = axes.imshow(similarity, vmin=0, vmax=1, cmap="Blues")
        axes.set_title(f"Similarity between {kind} class paths")
        if len(classes) <= _MOST_NAMED:
            axes.set_xticks(
                places, list(map(shown, classes)), parse_math=False, rotation=45, ha="right"
            )
            axes.set_yticks(places, list(map(shown, classes)), parse_math=False)
        for row in places if len(classes) <= _MOST_NUMBERED else ():
            for column, value in enumerate(similarity[row]):
                colour = "white" if value > 0.6 else "black"
                axes.text(
                    column, row, f"{value:.2f}", ha="center", va="center", size=7, color=colour
                )
    axes.figure.colorbar(image, label="shared, of what either has")
