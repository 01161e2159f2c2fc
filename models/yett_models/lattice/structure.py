"""What can be read off a lattice ensemble: who feeds whom, how much, and in which direction."""

from typing import Any, cast

import numpy as np

from yett_models.codes import Floats
from yett_models.lattice.floating import Calibrator
from yett_models.lattice.parameters import LatticeParameters
from yett_models.model import Model

_TRENDS = {frozenset({1}): "increasing", frozenset({-1}): "decreasing"}
# Constraints are enforced in single precision.
_NOISE = 1e-6


def describe(model: Model) -> dict[str, Any]:
    """The structure as a JSON object.

    A `swing` bounds how far the score can move. A `trend` is proved from the weights, whether or
    not training asked for it. Features are in order of swing, the largest first.
    """
    parameters = cast(LatticeParameters, model.parameters)
    floating, integer = parameters.floating, parameters.integer
    lattices = []
    uses: dict[str, list[tuple[float, set[int]]]] = {}
    for calibrators, vertices in zip(floating.calibrators, floating.vertices, strict=True):
        axes = []
        for axis, calibrator in enumerate(calibrators):
            rises = axis_rises(vertices, axis)
            swing = float(np.abs(rises).max() * np.ptp([*calibrator.outputs, calibrator.missing]))
            name = model.schema.features[calibrator.column].name
            signs = _effect(calibrator, rises)
            uses.setdefault(name, []).append((swing, signs))
            axes.append({"feature": name, "swing": swing, "trend": trend(signs)})
        lattices.append({"swing": float(np.ptp(vertices)), "axes": axes})
    features = {
        name: {
            "inputs": len(inputs),
            "swing": sum(swing for swing, _ in inputs),
            "trend": trend(set().union(*(signs for _, signs in inputs))),
        }
        for name, inputs in sorted(uses.items(), key=lambda use: -sum(s for s, _ in use[1]))
    }
    return {
        "interpolation": integer.interpolation,
        "rank": integer.rank,
        "threshold": float(floating.threshold),
        "integer_threshold": int(integer.threshold),
        "unit": float(parameters.unit),
        "table_entries": int((integer.last + 1).sum()),
        "lattices": lattices,
        "features": features,
    }


def trend(signs: set[int]) -> str | None:
    """From the ways in which a score can move as a feature grows."""
    return _TRENDS.get(frozenset(signs))


def axis_rises(vertices: Floats, axis: int) -> Floats:
    """The change along each edge of a lattice that is parallel to `axis`."""
    rank = len(vertices).bit_length() - 1
    return np.diff(vertices.reshape([2] * rank), axis=axis).ravel()


def _effect(calibrator: Calibrator, rises: Floats) -> set[int]:
    """The ways in which the lattice can move as the feature grows. Categories have no order."""
    slopes = _signs(np.diff(calibrator.outputs)) if len(calibrator.keypoints) else {-1, 1}
    return {slope * rise for slope in slopes for rise in _signs(rises)}


def _signs(changes: Floats) -> set[int]:
    return set(np.sign(changes[np.abs(changes) > _NOISE]).astype(int).tolist())
