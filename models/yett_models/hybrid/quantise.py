"""From a hybrid's float halves to its integer ones. Both keep a monotonic feature so."""

from dataclasses import replace
from typing import cast

import numpy as np

from yett_models.codes import ZERO, Codes, expand
from yett_models.dataset import Dataset
from yett_models.hybrid.parameters import unit_records, unit_schema
from yett_models.hybrid.training_inputs import LIMIT
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import Integers
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.quantise import quantise
from yett_models.neural.fitting import quantised
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.integer import LEAST_ACTIVATION, IntegerLayer
from yett_models.neural.parameters import NeuralParameters
from yett_models.scaling.space import Space


def quantise_dense(
    layer: FloatLayer, space: Space, rows: Dataset
) -> tuple[NeuralParameters, FloatLayer]:
    """The net, and its float layer, whose weights are now those that the integers stand for."""
    no_attacks = np.zeros(layer.channels, np.bool_)
    net = quantised(FloatNet(space, (layer,), LIMIT), rows.schema, rows.values, no_attacks)
    integer = cast(IntegerLayer, net.integer.layers[0])
    divisor = 2.0**integer.shift
    step = net.unit / divisor
    # An integer bias also makes up for the shift, which rounds down.
    rounded = replace(
        layer,
        weights=integer.weights * step * (-LEAST_ACTIVATION / LIMIT),
        bias=(integer.bias - divisor // 2) * step,
    )
    return replace(net, floating=replace(net.floating, layers=(rounded,))), rounded


def quantise_lattices(
    floating: FloatLattice, net: NeuralParameters, records: Codes, ports: Integers, steps: int
) -> LatticeParameters:
    """The keypoints of `floating` are values of the float units. `records` are typical ones."""

    def on_codes(calibrator: Calibrator) -> Calibrator:
        keypoints = ZERO + calibrator.keypoints / net.unit
        return replace(calibrator, keypoints=keypoints, missing=float(calibrator.outputs[0]))

    calibrators = tuple(tuple(map(on_codes, row)) for row in floating.calibrators)
    floating = replace(floating, calibrators=calibrators)
    values = expand(unit_records(net, records))
    parameters = quantise(floating, unit_schema(net), values, ports, steps=steps)
    # A unit's least value arrives as the code for a missing one, and must count as the next does.
    table = parameters.integer.table.copy()
    table[..., 0] = table[..., 1]
    return replace(parameters, integer=replace(parameters.integer, table=table))
