"""A net as a classifier of the Adversarial Robustness Toolbox, and that toolbox's attacks."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray

from yett_models.errors import ToolError
from yett_models.evasion.domain import Domain
from yett_models.evasion.gradients import Differentiable, Singles
from yett_models.neural.paths.tracing import weighted_layers

try:
    with warnings.catch_warnings(action="ignore"):  # it misses frameworks that are not needed
        from art.attacks import evasion
        from art.estimators import BaseEstimator, LossGradientsMixin
        from art.estimators.classification import ClassGradientsMixin, ClassifierMixin
except ImportError as error:
    raise ToolError(
        "attacks need the Adversarial Robustness Toolbox; run `make setup`, or install Yett with "
        "its `attack` extra"
    ) from error

__all__ = ["Target", "evasion"]


class Target(LossGradientsMixin, ClassGradientsMixin, ClassifierMixin, BaseEstimator):
    """Takes the points of a domain. What may not move has no gradient, and so draws no effort."""

    def __init__(self, net: Differentiable, domain: Domain) -> None:
        super().__init__(model=None, clip_values=(0.0, 1.0))
        self.nb_classes, self._net, self._domain = net.layers[-1].outputs, net, domain
        self.weighted = weighted_layers(net.layers)
        self._last: tuple[Singles, list[Singles]] = np.empty(0, np.float32), []

    @property
    def input_shape(self) -> tuple[int]:
        return (len(self._domain.span),)

    def fit(self, x: Singles, y: Singles, **_: Any) -> None:
        raise NotImplementedError("an attack never trains its target")

    def activations(self, x: Singles) -> list[Singles]:
        # Attacks ask for a point's logits, and then for one gradient after another.
        if not np.array_equal(x, self._last[0]):
            self._last = x.copy(), self._net.forward(self._domain.inputs(x))
        return self._last[1]

    def predict(self, x: Singles, **_: Any) -> Singles:
        return self.activations(x)[-1].copy()

    def gradient(self, x: Singles, slopes: dict[int, Singles]) -> Singles:
        slope = self._net.backward(self.activations(x), slopes)
        return slope * (self._domain.span * self._domain.movable)

    def loss_gradient(self, x: Singles, y: Singles, **_: Any) -> Singles:
        """Of the cross-entropy, up to a factor for each row. That factor would vanish on a row
        that the net is sure of, and flatter the net."""
        others = np.where(y > 0, -np.inf, self.predict(x))
        odds = np.exp(others - others.max(axis=1, keepdims=True))
        return self._of_logits(x, odds / odds.sum(axis=1, keepdims=True) - y)

    def class_gradient(self, x: Singles, label: Any = None, **_: Any) -> Singles:
        one_hot = np.eye(self.nb_classes, dtype=np.float32)
        asked = one_hot if label is None else [one_hot[label]]
        return np.stack([self._of_logits(x, slope) for slope in asked], axis=1)

    def _of_logits(self, x: Singles, slope: NDArray[Any]) -> Singles:
        return self.gradient(x, {len(self._net.layers) - 1: slope})
