"""Where the dense layer starts, and the signs that its weights must keep."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import MISSING, Floats
from yett_models.lattice.integer import Integers
from yett_models.neural.floating import FloatLayer
from yett_models.neural.window import Window
from yett_models.scaling.integer import Scale
from yett_models.scaling.space import Space

MIXED = -1

_MIXED_SHARE = 0.25
# Standard deviations: of a mixed unit over the rows, and of the weights of a column's categories.
_MIXED_SPREAD, _CATEGORY_SPREAD = 0.15, 0.25
_LEAST_SPREAD = 0.1


class Signs(NamedTuple):
    """Which weights, by `[input, unit]`, may be negative, and which positive. The score may only
    rise with a unit that is `rising`, and no other reads a monotonic feature."""

    negative: NDArray[np.bool_]
    positive: NDArray[np.bool_]
    rising: NDArray[np.bool_]

    def imposed(self, weights: Floats) -> Floats:
        """Each keeps its size, unless it may have no sign at all."""
        forced = np.abs(weights) * (self.positive.astype(np.intp) - self.negative)
        return np.where(self.negative & self.positive, weights, forced)


def leading_columns(ranked: Integers, units: int) -> Integers:
    """The column that each unit starts as. The last ones, at least one, are `MIXED` from all.

    A calibrator can pick out single values of a column, which a mix would blur.
    """
    led = ranked[: int(units * (1 - _MIXED_SHARE))]
    return np.pad(led, (0, units - len(led)), constant_values=MIXED)


def choose_signs(space: Space, lead: Integers, directions: Mapping[int, int]) -> Signs:
    """The units that start as monotonic features are rising, and so are half of the mixed ones."""
    rising = np.isin(lead, list(directions))
    rising[np.flatnonzero(lead == MIXED)[::2]] = bool(directions)
    direction = np.array([directions.get(column, 0) for column in space.column.tolist()])
    matches = space.scale == Scale.MATCH
    # "Is missing" is the same for all values that have an order. "Equals" would rise, then fall.
    free = (direction == 0) | matches & (space.category == MISSING)
    negative, positive = (
        free[:, np.newaxis] | np.outer((direction == sign) & ~matches, rising) for sign in (-1, 1)
    )
    return Signs(negative, positive, rising)


def first_layer(
    space: Space, inputs: Floats, lead: Integers, signs: Signs, random: np.random.Generator
) -> FloatLayer:
    """Each unit's range over these rows is centred on zero."""
    noise = signs.imposed(random.normal(size=signs.positive.shape))
    mixed = noise * _MIXED_SPREAD / np.maximum((inputs @ noise).std(axis=0), _LEAST_SPREAD)
    matches = (space.scale == Scale.MATCH)[:, np.newaxis]
    own = space.column[:, np.newaxis] == lead
    led = signs.imposed(own * np.where(matches, noise * _CATEGORY_SPREAD, 1))
    weights = np.where(lead == MIXED, mixed, led)
    sums = inputs.clip(-space.width / 2, space.width / 2) @ weights
    bias = -(sums.min(axis=0) + sums.max(axis=0)) / 2
    return FloatLayer(Window.dense(len(space)), weights, bias, relu=False)
