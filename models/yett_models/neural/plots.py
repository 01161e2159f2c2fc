"""A picture of a neural model: where its weights and its work lie, and what the weights are."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from yett_models.model import Model
from yett_models.neural.integer import MAX_WEIGHT, IntegerLayer, IntegerNet
from yett_models.neural.parameters import neural_parameters
from yett_models.neural.structure import describe

_BINS = 51
_INCHES_PER_LAYER = 0.25


def plot_model(model: Model) -> Figure:
    layers = describe(model)["layers"]
    figure = Figure((15, max(4, 1.5 + _INCHES_PER_LAYER * len(layers))), layout="constrained")
    left, middle, right = figure.subplots(1, 3, sharey=True)
    for axes, key in ((left, "weights"), (middle, "multiplications")):
        bars = axes.barh(range(len(layers)), [layer[key] for layer in layers])
        axes.bar_label(bars, fmt="{:,.0f}", padding=2, fontsize=7)
        axes.margins(x=0.15)
        axes.set_title(f"{key.capitalize()} of each layer")
    _draw_weights(right, neural_parameters(model).integer)
    left.set_yticks(range(len(layers)), [f"{n} {each['kind']}" for n, each in enumerate(layers)])
    return figure


def _draw_weights(axes: Axes, net: IntegerNet) -> None:
    counts, end = np.zeros((len(net.layers), _BINS)), MAX_WEIGHT + 1 / 2
    for row, layer in zip(counts, net.layers, strict=True):
        if isinstance(layer, IntegerLayer):
            row += np.histogram(layer.weights, _BINS, (-end, end))[0]
    image = axes.imshow(
        np.ma.masked_equal(counts, 0),
        norm="log",
        aspect="auto",
        interpolation="nearest",
        extent=(-end, end, len(counts) - 0.5, -0.5),
    )
    axes.figure.colorbar(image, label="weights")
    axes.set(title="The integer weights", xlabel="value")
