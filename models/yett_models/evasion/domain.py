"""Which changes leave a row valid, and the unit cube in which an attack makes them."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import ZERO, Floats
from yett_models.data.spelling import name_key, quote
from yett_models.errors import DataError
from yett_models.evasion.gradients import Singles
from yett_models.model import Model
from yett_models.neural.floating import FloatNet
from yett_models.ptolemy.parameters import bare_net
from yett_models.scaling.integer import Scale
from yett_models.schema import Schema

# Less than this is an attack's rounding error, and not a change.
_NO_CHANGE = 1e-5
# Numbers that only name something.
_CODES = re.compile(r"(?i)(.*[ _.])?(proto|protocol|[sd]?port|(src|dst)port|(orig|resp)_p)")


class Domain:
    """A number stays within the range of these `values`, and whole if they all are. That of the
    training rows widens it, where the model knows it. An image's pixels share one range.

    Some columns stay as they are: categories, flags, protocol and port numbers, and the `fixed`
    ones. So do gaps and infinities.

    A *point* has a net's inputs, each moved and scaled so that its range is from 0 to 1.
    """

    def __init__(self, model: Model, values: Floats, fixed: Sequence[str] = ()) -> None:
        self._net, self._schema = net, schema = bare_net(model).floating, model.schema
        across, finite = None if schema.image else 0, np.isfinite(values)
        whole = (values == np.rint(values)).all(across, where=finite)
        self._whole = np.broadcast_to(whole, len(schema))
        trained = _trained_ends(model, net)
        seen = np.vstack(
            [np.where(finite, values, np.nan), np.where(whole, trained.round(), trained)]
        )
        ends = np.fmin.reduce(seen, across), np.fmax.reduce(seen, across)
        self._ends = np.array([np.broadcast_to(end, len(schema)) for end in ends])
        flags = whole & (ends[1] - ends[0] <= 1)
        numeric = ~flags & ~_held_still(schema, fixed)

        matches = net.space.scale == Scale.MATCH
        inputs = net.inputs(schema, self._ends)
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        self.movable = numeric[net.space.column] & ~matches & (low < high)
        if self.movable.sum() < 2:
            raise DataError("an attack needs two numbers to change, and these rows have fewer")
        self.columns = [schema.names[n] for n in np.unique(net.space.column[self.movable])]
        reach = np.abs(net.inputs(schema, values)).max(axis=0) + 1
        self._low = np.where(self.movable, low, -reach).astype(np.float32)
        self.span = np.where(self.movable, high - low, 2 * reach).astype(np.float32)

    def points(self, values: Floats) -> Singles:
        points = (self._net.inputs(self._schema, values) - self._low) / self.span
        return points.clip(0, 1).astype(np.float32)

    def inputs(self, points: Singles) -> Singles:
        return self._low + points * self.span

    def valid(self, points: Singles, originals: Floats, bound: float = 1) -> Floats:
        """The valid rows that are nearest to these changed points. Rounding never takes a number
        further than `bound` from its original's point."""
        values, inputs = originals.copy(), self.inputs(points).astype(np.float64)
        start = self.points(originals)
        moved = np.abs(points - start) > _NO_CHANGE
        for number, axis in enumerate(self._net.space.axes):
            if not self.movable[number]:
                continue
            column, read = axis.column, inputs[:, number] / axis.gain + axis.centre
            feature, before = self._schema.features[column], originals[:, column]
            if axis.scale == Scale.LOGARITHMIC:
                read = feature.value(read + ZERO)
            if self._whole[column]:
                nearest = np.rint(read)
                point = (axis.places(feature, nearest, 0) - self._low[number]) / self.span[number]
                within = np.abs(point - start[:, number]) <= bound + _NO_CHANGE
                read = np.where(within, nearest, np.where(read > before, nearest - 1, nearest + 1))
            changes = np.isfinite(before) & moved[:, number]
            values[changes, column] = read.clip(*self._ends[:, column])[changes]
        return values


def _trained_ends(model: Model, net: FloatNet) -> Floats:
    """The least and the greatest of each column, or NaN. An imported or a convolutional net keeps
    only how far its inputs reach."""
    schema, ends = model.schema, np.full((2, len(model.schema)), np.nan)
    knows = model.provenance.get("method") == "trained" and not schema.image
    for axis in net.space.axes if knows else ():
        if axis.scale != Scale.MATCH:
            described = axis.describe(schema.features[axis.column])
            ends[:, axis.column] = described["low"], described["high"]
    # A hair inside, so that no rounding error lies beyond a real value.
    return ends + 1e-9 * (ends[::-1] - ends)


def _held_still(schema: Schema, fixed: Sequence[str]) -> NDArray[np.bool_]:
    keys = {name_key(name): name for name in fixed}
    for key in keys.keys() - set(map(name_key, schema.names)):
        raise DataError(f"the model has no column {quote(keys[key])} to hold fixed")
    return np.array(
        [
            f.categorical or name_key(f.name) in keys or bool(_CODES.fullmatch(f.name.strip()))
            for f in schema.features
        ]
    )
