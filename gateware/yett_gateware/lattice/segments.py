"""How a model is laid out in a lattice core."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from yett_gateware.image import VALUE_BITS, Segment
from yett_gateware.lattice.layout import (
    FIELD_BITS,
    Block,
    InputField,
    Setting,
    SlopePart,
    address,
    rivals,
)
from yett_models.lattice.integer import IntegerLattice, Integers
from yett_models.lattice.wiring import reachable_ports

if TYPE_CHECKING:
    from yett_gateware.lattice.capacity import LatticeCapacity


def segments(capacity: "LatticeCapacity", lattice: IntegerLattice) -> Iterator[Segment]:
    """The writes that load a model that fits."""
    units, rank = capacity.parallelism, capacity.rank
    folds = -(-lattice.lattices // units)
    hypercube = lattice.interpolation == "hypercube"
    bias = 0 if hypercube else int(lattice.vertices[:, 0].sum())
    settings = {
        Setting.LAST_FOLD: folds - 1,
        Setting.HYPERCUBE: hypercube,
        Setting.THRESHOLD_LOW: lattice.threshold,
        Setting.THRESHOLD_HIGH: lattice.threshold >> VALUE_BITS,
        Setting.BIAS_LOW: bias,
        Setting.BIAS_HIGH: bias >> VALUE_BITS,
    }
    yield address(Block.SETTINGS), [settings[key] for key in sorted(settings)]
    if capacity.unrolled:
        yield address(Block.SETTINGS, offset=Setting.FIRST_PORT), lattice.ports

    def padded(inputs: np.ndarray) -> np.ndarray:
        spare = [(0, folds * units - lattice.lattices), (0, rank - lattice.rank)]
        return np.pad(inputs, spare + [(0, 0)] * (inputs.ndim - 2))

    # A spare axis gets equal vertices at both ends, and a spare unit gets zeros, so their
    # inputs change nothing. They still read entries that were written, because a four-state
    # simulator makes an unknown of zero times unknown.
    vertices = np.zeros((folds * units, 1 << rank), np.int32)
    vertices[: lattice.lattices] = lattice.vertices.repeat(1 << rank - lattice.rank, 1)
    lengths, tables = padded(lattice.last + 1), padded(lattice.table)
    fields = np.zeros((*lengths.shape, 1 << FIELD_BITS), np.int32)
    sources = port_choices(lattice) if capacity.unrolled else lattice.column
    fields[..., InputField.SOURCE] = padded(sources)
    fields[..., InputField.SHIFT] = padded(lattice.shift)
    fields[..., InputField.BASE] = padded(lattice.base)
    fields[..., InputField.LAST] = np.maximum(lengths - 1, 1)

    for unit in range(units):
        turns = slice(unit, None, units)
        if hypercube:
            yield address(Block.VERTICES, unit), vertices[turns]
        for axis in range(rank):
            length, inputs = lengths[turns, axis], fields[turns, axis]
            starts = np.where(length, np.cumsum(length) - length, 0)
            inputs[:, InputField.START_LOW] = starts
            inputs[:, InputField.START_HIGH] = starts >> VALUE_BITS
            yield address(Block.INPUTS, unit, axis), inputs
            entries = tables[turns, axis][np.arange(tables.shape[2]) < length[:, np.newaxis]]
            yield address(Block.TABLE, unit, axis), entries if entries.size else [0, 0]
            if not hypercube:
                yield address(Block.SLOPES, unit, axis), _slopes(vertices[turns], rank, axis)


def port_choices(lattice: IntegerLattice) -> Integers:
    """For each input, which of its reachable ports carries its column; -1 if none does."""
    choices = np.full(lattice.column.shape, -1, np.int32)
    if lattice.ports.size:
        for (index, axis), column in np.ndenumerate(lattice.column):
            offered = lattice.ports[reachable_ports(index, axis)].tolist()
            if column in offered:
                choices[index, axis] = offered.index(column)
    return choices


def _slopes(vertices: Integers, rank: int, axis: int) -> Integers:
    """For each lattice and order, the parts of the rise along the edge that the path takes."""
    orders = np.arange(1 << rank - 1)
    starts = np.zeros_like(orders)
    for bit, (first, second) in enumerate(rivals(rank, axis)):
        winner = np.where(orders >> bit & 1, first, second)
        starts |= np.where(winner == axis, 0, 1 << rank - 1 - winner)
    rises = vertices[:, starts | 1 << rank - 1 - axis] - vertices[:, starts]
    parts = {SlopePart.SIGN: rises < 0, SlopePart.VALUE: rises}
    return np.stack([parts[key] for key in SlopePart], axis=-1)
