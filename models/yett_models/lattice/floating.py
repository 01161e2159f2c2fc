"""The float lattice ensemble: what training or an import gives, before quantisation."""

from dataclasses import dataclass

import numpy as np

from yett_models.codes import FIRST_CATEGORY, MISSING, UNSEEN, Floats
from yett_models.lattice.integer import Interpolation
from yett_models.schema import Feature, Schema


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Maps the feature in record column `column` to a lattice axis, from 0 to 1.

    Numeric: `outputs` at `keypoints`, linear between them and flat outside. Keypoints lie on the
    axis of codes if `companded`, as in Yett's own training, and are raw values otherwise.
    Categorical: no keypoints, and `outputs` holds the unseen category, then each known one.
    """

    column: int
    keypoints: Floats
    outputs: Floats
    missing: float
    companded: bool = True

    def __call__(self, feature: Feature, values: Floats) -> Floats:
        absent = np.isnan(values)
        if feature.categorical:
            code = np.where(absent, MISSING, values).astype(np.intp)
            absent = code == MISSING
            known = (code >= FIRST_CATEGORY) & (code - UNSEEN < len(self.outputs))
            outputs = self.outputs[np.where(known, code - UNSEEN, 0)]
        else:
            inputs = feature.position(values) if self.companded else values
            outputs = np.interp(inputs, self.keypoints, self.outputs)
        return np.where(absent, self.missing, outputs)


@dataclass(frozen=True, eq=False)
class FloatLattice:
    """Calibrators by `[lattice][axis]`, and vertices in row-major order.

    The score is the plain sum of the lattices, and `threshold` or more is an attack.
    """

    interpolation: Interpolation
    calibrators: tuple[tuple[Calibrator, ...], ...]
    vertices: Floats
    threshold: float

    def scores(self, schema: Schema, values: Floats) -> Floats:
        interpolate = _simplex if self.interpolation == "simplex" else _hypercube
        total = np.zeros(len(values))
        for calibrators, vertices in zip(self.calibrators, self.vertices, strict=True):
            axes = [c(schema.features[c.column], values[:, c.column]) for c in calibrators]
            total += interpolate(np.stack(axes, axis=1), vertices)
        return total


def _simplex(fractions: Floats, vertices: Floats) -> Floats:
    order = np.argsort(-fractions, axis=1)
    path = vertices[np.cumsum(1 << (fractions.shape[1] - 1 - order), axis=1)]
    rises = np.diff(path, axis=1, prepend=vertices[0])
    return vertices[0] + (np.take_along_axis(fractions, order, axis=1) * rises).sum(axis=1)


def _hypercube(fractions: Floats, vertices: Floats) -> Floats:
    face = vertices[np.newaxis]
    for fraction in fractions.T[::-1]:
        face = face[:, ::2] + fraction[:, np.newaxis] * (face[:, 1::2] - face[:, ::2])
    return face[:, 0]
