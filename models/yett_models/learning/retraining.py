"""A forest from few labels: extra trees, pruned until each split pays for itself."""

import numpy as np

from yett_models.codes import Floats
from yett_models.data.labels import attack_flags, benign_classes
from yett_models.exemplars import Exemplars
from yett_models.forest.fitting import forest_of
from yett_models.forest.growing import Grown, grow
from yett_models.forest.parameters import Forest, ForestParameters
from yett_models.forest.pruning import pruned
from yett_models.learning.options import LearnOptions
from yett_models.model import Model
from yett_models.schema import Schema

# The impurity, in rows, that a node must remove. Where classes overlap, a tree that isolates every
# label learns their noise; at this price it still isolates one that a single split can.
_PRICE = 0.7
# A split chooses among half of the columns, within these bounds.
_CANDIDATES = 8, 48
# To outlive pruning, a class weighs at least as much as it has rows, within these bounds.
_LEAST_CLASS_WEIGHT = 3, 32
_MOST_WEIGHT = 2.0


def retrain(live: Model, rows: Exemplars, classes: tuple[str, ...], options: LearnOptions) -> Model:
    """`classes` start with the live model's."""
    benign = _benign(live, classes, options)
    forest = fit_exemplars(live.schema, rows, len(classes), options)
    parameters = ForestParameters((forest,), attack_flags(classes, benign))
    provenance = {"method": "learnt", "rows": len(rows)}
    return Model(live.schema, parameters, classes, live.label, benign, provenance, rows)


def _benign(live: Model, classes: tuple[str, ...], options: LearnOptions) -> tuple[str, ...]:
    """An old class stays harmless, and a new one is if it is named so, or has a usual name."""
    old = zip(live.classes, live.parameters.attacks, strict=True)
    harmless = {name for name, attack in old if live.knows_attacks and not attack}
    harmless |= set(benign_classes(classes)) - set(live.classes)
    if named := (*live.benign, *options.benign):
        harmless |= set(benign_classes(classes, named))
    return tuple(name for name in classes if name in harmless)


def _weights(rows: Exemplars) -> Floats:
    """A row that stands for many counts for more, but never enough to drown a new label."""
    weight = np.sqrt(rows.weight / np.median(rows.weight)).clip(1 / _MOST_WEIGHT, _MOST_WEIGHT)
    weight /= weight.mean()
    least = np.bincount(rows.target).clip(*_LEAST_CLASS_WEIGHT)[rows.target]
    return weight * np.maximum(least / np.bincount(rows.target, weight)[rows.target], 1)


def fit_exemplars(schema: Schema, rows: Exemplars, classes: int, options: LearnOptions) -> Forest:
    columns, weight = np.ascontiguousarray(rows.records.T), _weights(rows)
    candidates = int(np.clip(len(columns) // 2, *_CANDIDATES))
    seeds = np.random.SeedSequence([options.seed, len(rows)]).generate_state(options.trees)
    known = np.bincount(rows.target, minlength=classes) > 0
    target = (known.cumsum() - 1).astype(np.int32)[rows.target]
    grown = (
        grow(columns, target, weight, int(known.sum()), candidates, True, _PRICE, seed)
        for seed in seeds.tolist()
    )
    trees = pruned(Grown(*map(np.concatenate, zip(*grown, strict=True))), _PRICE)
    return forest_of(schema, trees, known, options.trees, options.nodes)
