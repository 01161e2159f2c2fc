"""Untrained nets of any shape, whose activations fill their range and sometimes exceed it."""

from dataclasses import replace
from math import prod

import numpy as np
import pytest

from tests.support.random_models import (
    named_model,
    plain_space,
    random_lattice,
    random_records,
    random_scaling,
    with_extremes,
)
from yett_models.hybrid.parameters import HybridParameters
from yett_models.lattice.wiring import PORTS
from yett_models.model import Model
from yett_models.neural import integer as formats
from yett_models.neural.applying import apply
from yett_models.neural.floating import FloatLayer, FloatNet
from yett_models.neural.instructions import assemble
from yett_models.neural.integer import IntegerLayer, IntegerNet
from yett_models.neural.layers import Pool
from yett_models.neural.parameters import NeuralParameters
from yett_models.neural.program import compile_layers
from yett_models.neural.window import Window
from yett_models.scaling.integer import FRACTION_BITS, Scaling
from yett_models.scaling.reference import coordinates
from yett_models.verdicts import Fault

# For `random_net`'s usual shape: 11 inputs, and layers of 9 and 4, so 24 activations.
FAULTY_PROGRAMS = [
    pytest.param(fault, assemble(text) if text else np.array([0x300000]), id=name)
    for name, fault, text in [
        ("an opcode for paths", Fault.NO_SUCH_INSTRUCTION, ""),
        ("a third layer", Fault.NO_SUCH_LAYER, "mov r1, 2\nmov r2, 11\ninf r0, r1, r2"),
        ("reading past the inputs", Fault.BAD_ADDRESS, "mov r1, 1\nmov r2, 11\ninf r1, r0, r2"),
        ("writing the inputs", Fault.BAD_ADDRESS, "mov r2, 10\ninf r0, r0, r2"),
        ("writing past the end", Fault.BAD_ADDRESS, "mov r2, 16\ninf r0, r0, r2"),
        ("outputs past the end", Fault.BAD_ADDRESS, "mov r2, 21\nargmax r2"),
        ("an address that wraps", Fault.BAD_ADDRESS, "dec r2\nargmax r2"),
        ("no argmax", Fault.NO_VERDICT, "mov r2, 15\ninf r0, r0, r2"),
        ("a jump past the end", Fault.NO_VERDICT, "dec r1\njne r1, r0, 4095\nargmax r0"),
        ("a loop with no end", Fault.TOO_LONG, "mov r2, 11\nx: inf r0, r0, r2\njne r2, r0, x"),
    ]
]


def random_window(rng, shape):
    kernel, stride, padding = [], [], []
    for side in shape[:2]:
        size = int(rng.integers(1, 5))
        before, after = rng.integers(size, size=2).tolist()
        if size > side + before + after:
            before = after = size - 1
        kernel.append(size)
        stride.append(int(rng.choice([1, 1, 2, 3])))
        padding.append((before, after))
    return Window(shape, tuple(kernel), tuple(stride), tuple(padding))


def _weighted(rng, window, channels, given, relu):
    """Shifts and biases suit the activations that it is `given`."""
    weights = with_extremes(rng, -formats.MAX_WEIGHT, formats.MAX_WEIGHT, (window.fan_in, channels))
    sums = window.patches(given.astype(float), 0) @ weights
    spread = sums.std(axis=0) + 1
    bias = rng.normal(-sums.mean(axis=0), spread / 2).astype(np.int64)
    shift = np.log2(spread) - rng.choice([12, 12, 11, 13.5], channels, p=[0.4, 0.3, 0.27, 0.03])
    shift = shift.clip(0).astype(np.uint8)
    return IntegerLayer(window, weights.astype(np.int8), bias, relu, shift)


def random_net(seed, layers=(9, 4), shape=(1, 1, 11), features=PORTS):
    """Each of `layers` is a dense layer's size, `("conv", channels)` or `"pool"`."""
    rng = np.random.default_rng(seed)
    scaling = random_scaling(rng, prod(shape), features, formats.ACTIVATION_BITS)
    points = coordinates(scaling, formats.ACTIVATION_BITS, random_records(seed, 32, features))
    given, built = points + float(formats.LEAST_ACTIVATION), []
    for number, kind in enumerate(layers, 1):
        relu = number < len(layers) and rng.random() < 0.7
        if kind == "pool":
            layer = Pool(random_window(rng, shape))
        elif isinstance(kind, tuple):
            layer = _weighted(rng, random_window(rng, shape), kind[1], given, relu)
        else:
            layer = _weighted(rng, Window.dense(prod(shape)), kind, given, relu)
        built.append(layer)
        given, shape = apply(layer, given)[0], layer.shape
    return model_of(scaling, built, features)


def model_of(scaling, layers, features):
    net = IntegerNet(scaling, tuple(layers), compile_layers(len(scaling), layers))
    floats = tuple(
        layer
        if isinstance(layer, Pool)
        else FloatLayer(layer.window, layer.weights / 128, layer.bias / 128, layer.relu)
        for layer in layers
    )
    attacks = np.arange(net.outputs) % 2 == 1
    parameters = NeuralParameters(FloatNet(plain_space(scaling), floats), net, 1 / 256, attacks)
    return named_model(parameters, features)


def random_shaped_net(seed, features=PORTS, most_classes=8):
    """Up to three convolutions or pools over a small image, and then up to three dense layers."""
    rng = np.random.default_rng(seed)
    front = [
        "pool" if rng.random() < 0.35 else ("conv", int(rng.integers(1, 12)))
        for _ in range(rng.integers(4))
    ]
    shape = rng.integers(1, [7, 7, 4]) if front else (1, 1, rng.integers(1, 70))
    dense = [*rng.integers(1, 24, rng.integers(3)), rng.integers(1, most_classes + 1)]
    return random_net(seed, [*front, *map(int, dense)], tuple(map(int, shape)), features)


def constant_inputs(values):
    """A scaling that gives these inputs, whatever the record."""
    coordinates = np.array(values, np.int32) - formats.LEAST_ACTIVATION
    zero = np.zeros_like(coordinates)
    return Scaling(*[zero] * 5, bias=coordinates << FRACTION_BITS, missing=coordinates)


def random_hybrid(seed, units):
    """Its lattices' tables span the whole range of the net's outputs."""
    net = random_net(seed, [units])
    lattice = random_lattice(seed, 4, features=units, steps=512, any_wiring=True).parameters
    zero = np.zeros_like(lattice.integer.shift)
    spanning = replace(lattice.integer, shift=zero + 7, base=zero, last=zero + 511)
    parts = (
        replace(net.parameters, attacks=np.zeros(units, bool)),
        replace(lattice, integer=spanning),
    )
    return Model(net.schema, HybridParameters(*parts))


def with_any_program(parameters, program):
    """In place, past the check that every model makes of its program."""
    object.__setattr__(parameters, "integer", replace(parameters.integer, program=program))
