"""The dense layer's inputs, for batches that are drawn as a lattice's are.

There a cell is a place on its column's axis. Here every value that occurs has a place of its own,
so a table gives each input exactly.
"""

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import CODE_BITS, UNSEEN, ZERO, Codes, Floats
from yett_models.dataset import Dataset
from yett_models.lattice.training_axes import Axis, CategoricalAxis, NumericAxis, Places
from yett_models.scaling.space import Space
from yett_models.schema import Feature

# The training rows lie within half of this, but for wild values.
LIMIT = 1.0


class Inputs:
    """`axes` has one for each column that the space reads."""

    def __init__(self, space: Space, dataset: Dataset) -> None:
        features = dataset.schema.features
        columns, self._sources = np.unique(space.column, return_inverse=True)
        placed = [
            _axis(c, features[c], dataset.records[:, c], dataset.values[:, c])
            for c in columns.tolist()
        ]
        self.axes = [axis for axis, _ in placed]
        # An absent cell's place is -1.
        tables = [
            each.places(features[each.column], np.r_[np.nan, placed[source][1]], LIMIT)
            for each, source in zip(space.axes, self._sources, strict=True)
        ]
        self._starts = np.cumsum([1, *map(len, tables[:-1])])
        self._table = np.concatenate(tables).clip(-LIMIT, LIMIT).astype(np.float32)

    def at(self, places: Places) -> NDArray[np.float32]:
        return self._table[self._starts + places.astype(np.intp)[:, self._sources]]

    def of(self, records: Codes) -> NDArray[np.float32]:
        return self.at(np.stack([a.places(records[:, a.column]) for a in self.axes], axis=1))


def _axis(column: int, feature: Feature, codes: Codes, values: Floats) -> tuple[Axis, Floats]:
    """The axis, and the value at each of its places."""
    if feature.categories is not None:
        known = UNSEEN + np.arange(1 + len(feature.categories))
        return CategoricalAxis(column, np.r_[0, known - UNSEEN]), known.astype(np.float64)
    by_code = np.full(1 << CODE_BITS, np.nan)
    by_code[codes] = values
    seen = np.flatnonzero(~np.isnan(by_code))
    seen = seen if len(seen) else np.array([ZERO])
    return NumericAxis(column, seen.astype(np.float64), 0), by_code[seen]
