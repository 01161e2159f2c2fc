"""A picture of a hybrid: the dense layer's weights, below the picture of its lattices."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np
from matplotlib.colors import SymLogNorm
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from yett_models.captions import shown
from yett_models.codes import ZERO, Floats
from yett_models.hybrid.parameters import HybridParameters
from yett_models.hybrid.structure import dense_weights, input_names
from yett_models.lattice.plots import lattice_page
from yett_models.model import Model
from yett_models.schema import Feature, Schema

MAX_INPUTS_DRAWN = 128

_PANEL_INCHES = 7.0
_LABEL_INCHES = 1.8
# Colours are logarithmic down to this share of the heaviest weight.
_FAINT = 0.01


@dataclass(frozen=True)
class _Unit(Feature):
    """Its values are those of the float net, which rise by `step` from one code to the next."""

    step: float = 1.0

    def position(self, values: ArrayLike) -> Floats:
        return ZERO + np.asarray(values, np.float64) / self.step

    def value(self, positions: ArrayLike) -> Floats:
        return (np.asarray(positions, np.float64) - ZERO) * self.step


def plot_model(model: Model) -> Figure:
    weights, names, lattices = dense_weights(model), input_names(model), model.stages[1]
    drawn = np.sort(np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:MAX_INPUTS_DRAWN])
    step = cast(HybridParameters, model.parameters).net.unit
    units = Schema(tuple(_Unit(name, step=step) for name in lattices.schema.names))
    page = lattice_page(replace(lattices, schema=units), spare=_PANEL_INCHES)
    axes = page.panel(_PANEL_INCHES, bottom=_LABEL_INCHES)
    most = float(np.abs(weights).max()) or 1
    norm = SymLogNorm(most * _FAINT, vmin=-most, vmax=most)
    image = axes.imshow(weights[drawn].T, cmap="coolwarm", norm=norm, aspect="auto")
    labels = [shown(names[row]) for row in drawn.tolist()]
    axes.set_xticks(range(len(drawn)), labels, rotation=90, fontsize=7, parse_math=False)
    axes.set_ylabel("unit")
    title = f"Weights of the dense layer, for {len(drawn)} of its {len(names)} inputs"
    axes.set_title(title, fontsize=15, loc="left")
    page.figure.colorbar(image, ax=axes, fraction=0.03, pad=0.01)
    return page.figure
