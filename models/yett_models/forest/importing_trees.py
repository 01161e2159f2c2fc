"""One of scikit-learn's trees, checked and put in pre-order.

Its C code follows children and reads columns with no bounds checks, and a skops file may hold any
numbers there. So nothing predicts with a tree that has not been through here.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble._hist_gradient_boosting.common import PREDICTOR_RECORD_DTYPE
from sklearn.ensemble._hist_gradient_boosting.predictor import TreePredictor
from sklearn.tree import BaseDecisionTree
from sklearn.tree._tree import TREE_LEAF, Tree

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.forest.shape import LEAF

_CORRUPT = "one of its trees is corrupt: "


class Nodes(NamedTuple):
    """A value above a node's `threshold` goes right. `outputs` has a row for each leaf."""

    column: NDArray[np.intp]
    threshold: Floats
    missing_right: NDArray[np.bool_]
    outputs: Floats


def node_count(tree: Any) -> int:
    return len(tree.nodes) if isinstance(tree, TreePredictor) else tree.tree_.node_count


def read_tree(estimator: Any, width: int, outputs: int) -> Nodes:
    tree = estimator.tree_
    if not (isinstance(estimator, BaseDecisionTree) and type(tree) is Tree):
        raise ModelError(f"it holds a {type(estimator).__name__} where a tree should be")
    if not 0 < tree.node_count <= tree.capacity or tree.value.shape[1:] != (1, outputs):
        raise ModelError(_CORRUPT + "its sizes do not match")
    column = np.where(tree.children_left == TREE_LEAF, LEAF, tree.feature)
    limit = _as_compared(tree.threshold)
    nodes = Nodes(column, limit, tree.missing_go_to_left == 0, tree.value[:, 0])
    splits = tree.children_left != TREE_LEAF
    return _ordered(nodes, splits, tree.children_left, tree.children_right, width)


def read_predictor(predictor: Any, width: int) -> Nodes:
    """A tree of histogram boosting, which compares in double precision."""
    table = predictor.nodes
    if type(predictor) is not TreePredictor or table.dtype != PREDICTOR_RECORD_DTYPE:
        raise ModelError(f"it holds a {type(predictor).__name__} where a tree should be")
    if table.ndim != 1 or not len(table) or table["is_categorical"].any():
        raise ModelError(_CORRUPT + "it has no nodes, or categories that the classifier lacks")
    splits = table["is_leaf"] == 0
    column = np.where(splits, table["feature_idx"], LEAF)
    right = table["missing_go_to_left"] == 0
    nodes = Nodes(column, table["num_threshold"], right, table["value"][:, None])
    return _ordered(nodes, splits, table["left"], table["right"], width)


def _as_compared(threshold: Floats) -> Floats:
    """The greatest `x` for which `float32(x) <= threshold`."""
    with np.errstate(over="ignore", invalid="ignore"):
        near = threshold.astype(np.float32)
        below = np.where(near > threshold, np.nextafter(near, -np.inf), near)
        middle = (below.astype(np.float64) + np.nextafter(below, np.inf)) / 2
        return np.where(middle.astype(np.float32) > below, np.nextafter(middle, -np.inf), middle)


def _ordered(
    nodes: Nodes, splits: NDArray[np.bool_], left: NDArray[Any], right: NDArray[Any], width: int
) -> Nodes:
    parents = np.flatnonzero(splits)
    children = np.array([left[parents], right[parents]], np.int64)
    # Every node but the root has one parent, which comes before it. That leaves no loop.
    once = np.array_equal(np.sort(children, axis=None), np.arange(1, len(splits)))
    if not once or (children <= parents).any():
        raise ModelError(_CORRUPT + "its nodes do not form a tree")
    if ((nodes.column[parents] < 0) | (nodes.column[parents] >= width)).any():
        raise ModelError(_CORRUPT + f"a node reads none of the {width} inputs")
    if np.isnan(nodes.threshold[parents]).any() or not np.isfinite(nodes.outputs[~splits]).all():
        raise ModelError(_CORRUPT + "a threshold or a leaf is not a number")
    below = dict(zip(parents.tolist(), children[::-1].T.tolist(), strict=True))
    visited, waiting = [], [0]
    while waiting:
        visited.append(waiting.pop())
        waiting += below.get(visited[-1], ())
    order = np.array(visited)
    kept = splits[order]
    return Nodes(
        nodes.column[order],
        np.where(kept, nodes.threshold[order], 0),
        nodes.missing_right[order] & kept,
        nodes.outputs[order[~kept]],
    )
