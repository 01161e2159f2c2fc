"""Untrained models and records that reach the corners of every number format."""

import numpy as np

from yett_models.forest.floating import FloatForest
from yett_models.forest.integer import MAX_LEAF_SCORE, MAX_SUM, IntegerForest
from yett_models.forest.parameters import Forest, ForestParameters
from yett_models.forest.shape import LEAF
from yett_models.knn.integer import IntegerKnn, Widths
from yett_models.knn.parameters import KnnParameters
from yett_models.lattice import integer as formats
from yett_models.lattice.floating import Calibrator, FloatLattice
from yett_models.lattice.integer import IntegerLattice
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.wiring import MAX_REACH, PORTS, reachable_ports
from yett_models.model import Model
from yett_models.scaling.integer import Scale, Scaling
from yett_models.scaling.reference import coordinates
from yett_models.scaling.space import Axis, Space
from yett_models.schema import Feature, Schema


def with_extremes(rng, low, high, shape, share=0.2):
    """Integers from `low` to `high`, a good share of them at either end."""
    ends = rng.choice([low, high], shape)
    return np.where(rng.random(shape) < share, ends, rng.integers(low, high + 1, shape))


def random_records(seed, count, features=PORTS):
    rng = np.random.default_rng(seed)
    wide = with_extremes(rng, 0, 0xFFFF, (count, features))
    small = rng.integers(0, 1100, wide.shape)
    return np.where(rng.random(wide.shape) < 0.6, small, wide).astype(np.uint16)


def random_lattice(
    seed,
    lattices=16,
    rank=4,
    interpolation="simplex",
    features=PORTS,
    steps=64,
    any_wiring=False,
    reach=MAX_REACH,
):
    rng = np.random.default_rng(seed)
    inputs = (lattices, rank)
    ports = np.arange(PORTS) if features == PORTS else rng.integers(0, features, PORTS)
    if any_wiring:
        ports, column = ports[:0], with_extremes(rng, 0, features - 1, inputs)
    else:
        chosen = [rng.choice(reachable_ports(*place, reach)) for place in np.ndindex(inputs)]
        column = ports[chosen].reshape(inputs)
    shift = rng.integers(0, formats.MAX_SHIFT + 1, inputs)
    base = np.where(rng.random(inputs) < 0.8, rng.integers(0, 20, inputs), 0xFFFF - steps >> shift)
    limit = 1 << formats.VERTEX_BITS - 1
    vertices = with_extremes(rng, -limit, limit - 1, (lattices, 1 << rank)).astype(np.int16)
    table = with_extremes(rng, 0, (1 << formats.FRACTION_BITS) - 1, (*inputs, steps))
    integer = IntegerLattice(
        interpolation=interpolation,
        column=column.astype(np.int32),
        shift=shift.astype(np.int32),
        base=base.astype(np.int32),
        last=with_extremes(rng, 1, steps - 1, inputs).astype(np.int32),
        table=table.astype(np.uint16),
        vertices=vertices,
        threshold=int(vertices.mean(axis=1).sum()),
        ports=ports.astype(np.int32),
    )
    ramp = np.array([0.0, 1.0])
    calibrators = tuple(tuple(Calibrator(int(c), ramp, ramp, 0.0) for c in row) for row in column)
    floating = FloatLattice(interpolation, calibrators, vertices / limit, 0.0)
    schema = Schema(tuple(Feature(f"f{i}") for i in range(features)))
    return Model(schema, LatticeParameters(floating, integer, 1 / limit))


def random_scaling(rng, dimensions, features, bits):
    top = (1 << bits) - 1
    scale = rng.integers(0, len(Scale), dimensions)
    # The octave of what the scale makes of an ordinary code.
    octave = np.choose(scale, [rng.integers(10, 42, dimensions), 15, 0])
    fields = {
        "column": with_extremes(rng, 0, features - 1, dimensions),
        "scale": scale,
        "category": rng.choice([0, 1, 5, 0xFFFF], dimensions),
        "gain": with_extremes(rng, 1 << 14, 0xFFFF, dimensions),
        "shift": (octave + 18 - bits + rng.integers(-1, 2, dimensions)).clip(0),
        "bias": rng.integers(top << 2, top << 4, dimensions),
        "missing": with_extremes(rng, 0, top, dimensions),
    }
    return Scaling(**{name: value.astype(np.int32) for name, value in fields.items()})


def plain_space(scaling):
    return Space.of([Axis(column, Scale.LINEAR, 0, 0, 1, 1, 0) for column in scaling.column])


def named_model(parameters, features):
    """Every other class is benign."""
    schema = Schema(tuple(Feature(f"f{i}") for i in range(features)))
    names = tuple(f"class {number}" for number in range(len(parameters.attacks)))
    return Model(schema, parameters, names, benign=names[::2])


def random_knn(
    seed,
    references=40,
    dimensions=6,
    neighbours=3,
    classes=4,
    features=PORTS,
    widths=(8, 16, 16),
    most_shift=15,
):
    """Its references lie where `random_records` do, and a third of them repeat others."""
    rng = np.random.default_rng(seed)
    widths, top = Widths(*widths), (1 << widths[0]) - 1
    scaling = random_scaling(rng, dimensions, features, widths.coordinate)
    points = coordinates(scaling, widths.coordinate, random_records(seed, references, features))
    repeats = rng.random(references) < 1 / 3
    points[repeats] = points[rng.integers(references, size=repeats.sum())]
    shift = max(2 * widths.coordinate - min(widths[1:]) + int(rng.integers(-2, 4)), 0)
    integer = IntegerKnn(
        scaling,
        points,
        classes=with_extremes(rng, 0, classes - 1, references).astype(np.uint8),
        attacks=np.arange(classes) % 2 == 1,
        neighbours=neighbours,
        widths=widths,
        shift=min(shift, most_shift),
    )
    space = plain_space(scaling)
    parameters = KnnParameters(integer, 1 / top, space, points / top, np.arange(references))
    return named_model(parameters, features)


def _random_tree(rng, splits, lean):
    """Which nodes are splits, in pre-order. `lean` is the chance that a split has a bare side."""
    flags, owed = [], [splits]
    while owed:
        below = owed.pop() - 1
        flags.append(below >= 0)
        if below >= 0:
            left = rng.choice([0, below]) if rng.random() < lean else rng.integers(below + 1)
            owed += [below - left, left]
    return flags


def random_trees(rng, trees, splits, classes, features, lean=0.2, votes=False):
    """Up to `splits` in each tree. A leaf has any number of scores, or with `votes` just one."""
    sizes = with_extremes(rng, splits if votes else 0, splits, trees)
    split = np.concatenate([_random_tree(rng, size, lean) for size in sizes])
    leaves, most = (~split).sum(), min(MAX_LEAF_SCORE, MAX_SUM // trees)
    scores = (rng.integers(classes, size=(leaves, 1)) == np.arange(classes)) * most
    base, known = np.zeros(classes, np.int32), np.ones(classes, bool)
    if not votes:
        scored = rng.random(scores.shape) < 1.5 / classes
        scores = with_extremes(rng, -most, most, scores.shape, 0.5) * scored
        base = with_extremes(rng, -1, 1, classes) * rng.choice([1, MAX_SUM - most * trees])
        known = (rng.random(classes) < 0.8) | (np.arange(classes) == rng.integers(classes))
    column = np.where(split, with_extremes(rng, 0, features - 1, len(split)), LEAF)
    integer = IntegerForest(
        column.astype(np.int16),
        random_records(rng.integers(2**32), len(split), 1)[:, 0],
        rng.random(len(split)) < 0.5,
        scores.astype(np.int16),
        base.astype(np.int32),
        known,
    )
    floating = FloatForest(integer.threshold / 1.0, scores / most, base / most)
    return Forest(integer, floating, 1 / most)


def random_forest(seed, trees=6, splits=12, classes=4, features=PORTS, forests=1, **more):
    rng = np.random.default_rng(seed)
    bank = (random_trees(rng, trees, splits, classes, features, **more) for _ in range(forests))
    return named_model(ForestParameters(tuple(bank), np.arange(classes) % 2 == 1), features)
