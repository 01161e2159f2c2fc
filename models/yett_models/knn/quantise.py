"""From the float model's space to integer coordinates, and the shift that their squares need."""

from dataclasses import replace

import numpy as np

from yett_models.knn.integer import MAX_DISTANCE_BITS, MAX_SHIFT, IntegerKnn, Widths
from yett_models.knn.reference import nearest
from yett_models.rows import Copies
from yett_models.scaling.integer import Coordinates, Scaling
from yett_models.scaling.quantise import quantise_axes
from yett_models.scaling.space import FILLED, Space
from yett_models.schema import Schema

_SHIFT_ROWS = 4096
# New rows lie further from the references than the training rows do.
_HEADROOM = 2
# Room for strange rows is made only while a typical near distance keeps this many steps.
_TYPICAL_STEPS = 64


def quantise_space(space: Space, schema: Schema, bits: int) -> tuple[Scaling, float]:
    """The integer scaling, and what one step of a coordinate is worth."""
    top, span = (1 << bits) - 1, _span(bits)
    unit, middle = space.widest / span, (top + 1 - span) // 2 + span / 2
    return quantise_axes(space, schema, np.full(len(space), unit), middle, bits), unit


def _span(bits: int) -> int:
    """The steps that the widest dimension's training rows take. Few bits have none to spare."""
    return int((1 << bits) * FILLED) if bits > 3 else (1 << bits) - 1


def roomy(knn: IntegerKnn) -> IntegerKnn:
    """The same model with distances that cannot saturate."""
    bits = knn.widths.coordinate
    shift = max(2 * bits + (knn.dimensions - 1).bit_length() - MAX_DISTANCE_BITS, 0)
    return replace(knn, widths=Widths(bits, MAX_DISTANCE_BITS, MAX_DISTANCE_BITS), shift=shift)


def choose_shift(knn: IntegerKnn, points: Coordinates, seed: int) -> int:
    """The least shift at which the training `points` reach their neighbours without saturating.

    Where it costs little precision, it also leaves room for a row that is strange in one dimension
    and in every dimension that the references agree on.
    """
    if len(points) > _SHIFT_ROWS:
        # Rare classes lie furthest apart, and a sample of the rows alone would miss them.
        random = np.random.default_rng(seed)
        distinct = points[Copies.of(points).first]
        samples = [random.permutation(rows)[:_SHIFT_ROWS] for rows in (distinct, knn.references)]
        points = np.vstack(samples)
    # One neighbour more, since a training row may find itself.
    index, _ = nearest(roomy(knn), points, min(knn.neighbours + 1, len(knn.references)))
    squares = (knn.references[index[:, -1]].astype(np.int64) - points) ** 2
    sums = squares.sum(axis=1)
    bits, square_bits, sum_bits = knn.widths
    near = _HEADROOM * int(sums.max())
    needed = max(near.bit_length() - sum_bits, int(squares.max()).bit_length() - square_bits)

    constant = knn.references[0, np.ptp(knn.references, axis=0) == 0].astype(np.int64)
    changes = int(((2 * constant - (1 << bits)) ** 2).sum())
    wanted = (near + _span(bits) ** 2 + changes).bit_length() - sum_bits
    cheap = (int(np.median(sums)) // _TYPICAL_STEPS).bit_length() - 1
    return min(max(needed, min(wanted, cheap), 0), MAX_SHIFT)
