"""Choosing which features each lattice reads."""

import numpy as np

from yett_models.codes import Floats
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.wiring import PORTS, reachable_ports


def choose_wiring(importance: Floats, options: LatticeOptions) -> tuple[Integers, Integers]:
    """The record column on each port, and the column of each `[lattice, axis]`."""
    ports = np.resize(np.sort(np.argsort(-importance, kind="stable")[:PORTS]), PORTS)
    columns = np.full((options.lattices, options.rank), -1, np.int32)
    uses = np.zeros(len(importance))
    for lattice, axis in np.ndindex(columns.shape):
        choices = (
            np.arange(len(uses)) if options.any_wiring else ports[reachable_ports(lattice, axis)]
        )
        worth = np.sqrt(importance[choices]) / (1 + uses[choices]) - np.isin(
            choices, columns[lattice]
        )
        columns[lattice, axis] = choices[worth.argmax()]
        uses[columns[lattice, axis]] += 1
    return ports[: 0 if options.any_wiring else PORTS].astype(np.int32), columns
