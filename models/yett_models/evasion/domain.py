"""Which changes leave a row valid, and the unit cube in which an attack makes them."""

import numpy as np

from yett_models.codes import ZERO, Floats
from yett_models.errors import DataError
from yett_models.evasion.gradients import Singles
from yett_models.neural.floating import FloatNet
from yett_models.scaling.integer import Scale
from yett_models.schema import Schema

# Less than this is an attack's rounding error, and not a change.
_NO_CHANGE = 1e-5


class Domain:
    """Learnt from typical rows. A number stays within the range that they show, and whole if
    theirs all are. Categories, flags (numbers with two values), gaps and infinities stay as they
    are. An image's pixels share one range.

    A *point* has a net's inputs, each moved and scaled so that its range is from 0 to 1.
    """

    def __init__(self, net: FloatNet, schema: Schema, values: Floats) -> None:
        self._net, self._schema = net, schema
        across = None if schema.image else 0
        finite = np.isfinite(values)
        ends = (
            values.min(across, where=finite, initial=np.inf),
            values.max(across, where=finite, initial=-np.inf),
        )
        self._ends = np.array([np.broadcast_to(end, len(schema)) for end in ends])
        whole = (values == np.rint(values)).all(across, where=finite)
        self._whole = np.broadcast_to(whole, len(schema))
        varies = ((ends[0] < values) & (values < ends[1])).any(axis=0) | bool(schema.image)
        numeric = varies & [not feature.categorical for feature in schema.features]

        matches = net.space.scale == Scale.MATCH
        inputs = net.inputs(schema, np.where(np.isfinite(self._ends), self._ends, np.nan))
        low, high = inputs.min(axis=0), inputs.max(axis=0)
        self.movable = numeric[net.space.column] & ~matches & (low < high)
        if self.movable.sum() < 2:
            raise DataError("an attack needs two numbers to change, and these rows have fewer")
        reach = np.abs(net.inputs(schema, values)).max(axis=0) + 1
        self._low = np.where(self.movable, low, -reach).astype(np.float32)
        self.span = np.where(self.movable, high - low, 2 * reach).astype(np.float32)

    def points(self, values: Floats) -> Singles:
        points = (self._net.inputs(self._schema, values) - self._low) / self.span
        return points.clip(0, 1).astype(np.float32)

    def inputs(self, points: Singles) -> Singles:
        return self._low + points * self.span

    def valid(self, points: Singles, originals: Floats) -> Floats:
        """The valid rows that are nearest to these changed points."""
        values, inputs = originals.copy(), self.inputs(points).astype(np.float64)
        moved = np.abs(points - self.points(originals)) > _NO_CHANGE
        for number, axis in enumerate(self._net.space.axes):
            if not self.movable[number]:
                continue
            column, read = axis.column, inputs[:, number] / axis.gain + axis.centre
            if axis.scale == Scale.LOGARITHMIC:
                read = self._schema.features[column].value(read + ZERO)
            read = (np.rint(read) if self._whole[column] else read).clip(*self._ends[:, column])
            changes = moved[:, number] & np.isfinite(originals[:, column])
            values[changes, column] = read[changes]
        return values
