"""Choosing which features each lattice reads, from how a small forest uses them."""

from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from yett_models.codes import Codes, Floats
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.wiring import PORTS, ports_in_order, reachable_ports
from yett_models.thresholds import Flags

_TREES = 30
_LEAVES = 256
_ROWS_PER_TREE = 40_000
_ANCESTORS = 3
# Minor features get an input too, since a new attack may show in nothing else: importances are
# flattened, and any feature that varies counts for this much of an average one.
_IMPORTANCE_POWER = 0.7
_LEAST_IMPORTANCE = 0.6
_SWEEPS = 3


class Wiring(NamedTuple):
    """The record column on each port, if any, and the one that each `[lattice, axis]` reads."""

    ports: Integers
    columns: Integers


class _Usage(NamedTuple):
    """Shares of a forest's work: by feature, and by pair of features split one under the other."""

    importance: Floats
    affinity: Floats


def choose_wiring(records: Codes, attack: Flags, options: LatticeOptions) -> Wiring:
    """Give useful features more inputs, and put those that interact in the same lattice."""
    selected = np.arange(records.shape[1])
    room = max(PORTS, options.lattices * options.rank) if options.any_wiring else PORTS
    if len(selected) > room:
        selected = np.sort(_ranked(_forest(records, attack, options).feature_importances_)[:room])
    usage = _usage(records[:, selected], attack, options)
    every = np.arange(len(selected), dtype=np.int32)
    if options.any_wiring:
        ports = every[:0]
        choices = np.tile(every, (options.lattices, options.rank, 1))
    else:
        offers = _offers(options)
        # A wide core needs the record's own order. Only an ensemble too small to reach every
        # feature that way, or a table too wide for the ports, has its features dealt out.
        ports = np.array(ports_in_order(len(every)), np.int32)
        unreached = len(every) < PORTS and len(np.unique(ports[offers])) < len(every)
        if unreached or records.shape[1] > PORTS:
            ports = _dealt(_ranked(usage.importance), offers[0])
        choices = ports[offers]
    columns = _fill(choices, usage)
    return Wiring(selected[ports].astype(np.int32), selected[columns].astype(np.int32))


def ranked_columns(records: Codes, attack: Flags, options: LatticeOptions) -> Integers:
    """The most useful first."""
    return _ranked(_usage(records, attack, options).importance)


def _forest(records: Codes, attack: Flags, options: LatticeOptions) -> Any:
    return RandomForestClassifier(
        _TREES,
        criterion="entropy",
        max_leaf_nodes=_LEAVES,
        max_samples=min(len(records), _ROWS_PER_TREE),
        random_state=options.seed,
    ).fit(records, attack)


def _ranked(importance: Floats) -> Integers:
    return np.argsort(-importance, kind="stable").astype(np.int32)


def _usage(records: Codes, attack: Flags, options: LatticeOptions) -> _Usage:
    forest = _forest(records, attack, options)
    importance = np.zeros(records.shape[1])
    affinity = np.zeros((len(importance), len(importance)))
    for tree in (estimator.tree_ for estimator in forest.estimators_):
        splits = np.flatnonzero(tree.children_left >= 0)
        left, right = tree.children_left[splits], tree.children_right[splits]
        entropy = tree.impurity * tree.weighted_n_node_samples
        # The root gives a say to the small splits, which are the ones that find rare attacks.
        worth = np.sqrt(np.maximum(entropy[splits] - entropy[left] - entropy[right], 0))
        np.add.at(importance, tree.feature[splits], worth)
        parent = np.zeros(tree.node_count, np.intp)
        parent[left] = parent[right] = splits
        above = splits
        for _ in range(_ANCESTORS):
            above = parent[above]
            np.add.at(affinity, (tree.feature[splits], tree.feature[above]), worth)
    affinity = affinity + affinity.T
    np.fill_diagonal(affinity, 0)
    importance **= _IMPORTANCE_POWER
    least = _LEAST_IMPORTANCE / len(importance) * (np.ptp(records, axis=0) > 0)
    importance = np.maximum(importance / (importance.sum() or 1), least)
    return _Usage(importance, affinity / (affinity.sum() or 1))


def _offers(options: LatticeOptions) -> Integers:
    inputs = (options.lattices, options.rank)
    offers = [reachable_ports(i, axis, options.reach) for i, axis in np.ndindex(inputs)]
    return np.array(offers).reshape(*inputs, -1)


def _dealt(ranked: Integers, first_offers: Integers) -> Integers:
    """Deal features onto the ports, best first, so that even one lattice can read the best."""
    turns = dict.fromkeys([*first_offers.T.flat, *range(PORTS)])
    ports = np.empty(PORTS, np.int32)
    ports[list(turns)] = np.resize(ranked, PORTS)
    return ports


def _fill(choices: Integers, usage: _Usage) -> Integers:
    """Each input in turn takes its best choice, given the others. Every repeat is worth less."""
    lattices, rank, _ = choices.shape
    columns = np.full((lattices, rank), -1, np.int32)
    uses, pairings = np.zeros_like(usage.importance), np.zeros_like(usage.affinity)

    def count(column: int, neighbours: Integers, change: int) -> None:
        uses[column] += change
        np.add.at(pairings[column], neighbours, change)
        np.add.at(pairings[:, column], neighbours, change)

    for sweep, axis, lattice in np.ndindex(_SWEEPS, rank, lattices):
        neighbours = np.delete(columns[lattice], axis)
        neighbours = neighbours[neighbours >= 0]
        if sweep:
            count(columns.item(lattice, axis), neighbours, -1)
        together = usage.affinity[:, neighbours] / (1 + pairings[:, neighbours]) ** 2
        worth = usage.importance / (1 + uses) + together.sum(axis=1)
        worth[neighbours] = -1
        offered = choices[lattice, axis]
        columns[lattice, axis] = offered[worth[offered].argmax()]
        count(columns.item(lattice, axis), neighbours, 1)
    return columns
