"""Training rows that keep track of their neighbours, and so judge what a reference would add."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.scaling.integer import Coordinates

Singles = NDArray[np.float32]
Classes = NDArray[np.uint8]

# How sharply a row's content rises as its class nears a majority of its neighbours.
_STEEPNESS = 10
# What it is worth, beside a right vote, to bring a reference across the rows' whole spread.
_COVER = 0.1
_LEAST_NEED = 0.01


class Jury:
    def __init__(self, points: Coordinates, classes: Classes, weights: Floats, count: int) -> None:
        # Centred on whole numbers, so that 8-bit distances are exact in single precision.
        self._centre = np.rint(points.mean(axis=0)).astype(np.float32)
        own = points - self._centre
        norms = np.square(own).sum(axis=1)
        self._terms = np.vstack([-2 * own.T, norms, np.ones_like(norms)])
        self._classes, self._weights = classes, weights
        self._cover = _COVER / (float(np.sqrt(norms.mean())) or 1)
        # A row for each neighbour, nearest first, which begin further off than any point.
        self._distances = np.full((count, len(points)), 4 * norms.max() + 1, np.float32)
        self._agrees = np.zeros((count, len(points)), np.bool_)
        self._votes = np.zeros(len(points), np.uint8)
        self._content = 1 / (1 + np.exp(_STEEPNESS * (1 / 2 - np.arange(count + 1) / count)))

    def distances(self, points: Coordinates) -> Singles:
        """The squared distance from each point to each juror."""
        own = points - self._centre
        norms = np.square(own).sum(axis=1)
        return np.column_stack([own, np.ones_like(norms), norms]) @ self._terms

    def needs(self) -> Floats:
        """How much each juror lacks, which is never nothing."""
        lack = (self._content[-1] - self._content)[self._votes]
        return self._weights * (_LEAST_NEED + lack + self._cover * np.sqrt(self._distances[0] + 1))

    def gains(self, distances: Singles, classes: Classes) -> Floats:
        """What each candidate would add, given its `distances`."""
        state = self._classes, self._distances, self._agrees, self._votes
        return _gains(distances, classes, *state, self._weights, self._content, self._cover)

    def admit(self, distances: Singles, number: np.uint8) -> None:
        _admit(distances, number, self._classes, self._distances, self._agrees, self._votes)


@njit(cache=True, nogil=True)
def _gains(
    offered: Singles,
    numbers: Classes,
    classes: Classes,
    distances: Singles,
    agrees: NDArray[np.bool_],
    votes: NDArray[np.uint8],
    weights: Floats,
    content: Floats,
    cover: float,
) -> Floats:
    gains, furthest = np.zeros(len(offered)), distances[-1]
    for candidate in range(len(offered)):
        own = offered[candidate]
        for juror in range(len(own)):
            if own[juror] < furthest[juror]:
                after = np.int64(votes[juror]) - agrees[-1, juror]
                after += classes[juror] == numbers[candidate]
                nearer = np.sqrt(distances[0, juror]) - np.sqrt(max(own[juror], 0))
                gain = content[after] - content[votes[juror]] + cover * max(nearer, 0)
                gains[candidate] += weights[juror] * gain
    return gains


@njit(cache=True, nogil=True)
def _admit(
    offered: Singles,
    number: int,
    classes: Classes,
    distances: Singles,
    agrees: NDArray[np.bool_],
    votes: NDArray[np.uint8],
) -> None:
    furthest = distances[-1]
    for juror in range(len(offered)):
        if offered[juror] < furthest[juror]:
            same, place = classes[juror] == number, len(distances) - 1
            votes[juror] += np.int64(same) - agrees[place, juror]
            while place and offered[juror] < distances[place - 1, juror]:
                distances[place, juror] = distances[place - 1, juror]
                agrees[place, juror] = agrees[place - 1, juror]
                place -= 1
            distances[place, juror], agrees[place, juror] = max(offered[juror], 0), same
