"""The shape of trees and the integer reference, against a recursive walk."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.random_models import random_forest, random_records
from yett_models.codes import MISSING
from yett_models.errors import ModelError
from yett_models.forest.shape import Shape

TREES = st.recursive(st.none(), lambda below: st.tuples(below, below), max_leaves=20)


def flatten(tree, nodes, depth=0):
    node = {"split": tree is not None, "depth": depth}
    nodes.append(node)
    if tree is None:
        node["right"] = sum(not each["split"] for each in nodes) - 1
    else:
        flatten(tree[0], nodes, depth + 1)
        node["right"] = len(nodes)
        flatten(tree[1], nodes, depth + 1)
    node["end"] = len(nodes)


@given(st.lists(TREES, min_size=1, max_size=5))
def test_shape_follows_from_which_nodes_split(trees):
    nodes, roots = [], []
    for tree in trees:
        roots.append(len(nodes))
        flatten(tree, nodes)
    splits = np.array([node["split"] for node in nodes])
    shape = Shape.of(splits)
    assert shape.roots.tolist() == roots
    for found, key in (shape.right, "right"), (shape.ends, "end"), (shape.depths, "depth"):
        assert found.tolist() == [node[key] for node in nodes]
    with pytest.raises(ModelError, match="whole trees"):
        Shape.of(np.append(splits, [True, False]))


def walked(forest, record):
    nodes = zip(forest.column, forest.threshold, forest.missing_right, strict=True)
    leaves = iter(forest.scores.astype(int))

    def reached(column, threshold, missing_right):
        if column < 0:
            return next(leaves)
        left, right = reached(*next(nodes)), reached(*next(nodes))
        code = record[column]
        return right if (missing_right if code == MISSING else code > threshold) else left

    return forest.base + sum(reached(*root) for root in nodes)


@given(st.integers(0, 2**16), st.integers(1, 5), st.booleans())
def test_reference_equals_a_recursive_walk(seed, classes, votes):
    model = random_forest(seed, classes=classes, features=4, votes=votes)
    forest, records = model.parameters.forest.integer, random_records(seed, 300, 4)
    verdicts = model.judge(records)
    for row in range(0, len(records), 23):
        totals = walked(forest, records[row])
        ranked = sorted(np.flatnonzero(forest.known), key=lambda number: -totals[number])
        assert verdicts.details[row].view(np.int32).tolist() == totals.tolist()
        assert verdicts.class_index[row] == ranked[0]
        assert verdicts.score[row] == totals[ranked[0]] - sum(totals[ranked[1:2]])
