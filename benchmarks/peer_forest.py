"""The smallest integer forest that reaches an accuracy, in the form that conifer's VHDL takes."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.stats import beta
from sklearn.ensemble import GradientBoostingClassifier

from yett_models.codes import CODE_BITS, ZERO
from yett_models.dataset import Dataset
from yett_models.errors import ModelError

WIDTHS = (8, 10, 12, 16)
DEPTHS = range(2, 7)
LEARNING_RATES = (0.5, 0.8)
# A split that gains little still costs a comparator.
LEAST_GAINS = (1e-8, 1e-6)
MAX_LEAVES = 512
VALIDATION_SHARE = 0.2
CONFIDENCE = 0.95
# A nearly pure leaf can get a huge value, which would leave few bits for the others.
_LARGEST_LEAF = 8.0

Integers = NDArray[np.int64]


def inputs(dataset: Dataset, bits: int) -> Integers:
    """Yett's codes, narrowed by wiring alone: a number's top bits, and a category's low ones."""
    codes = dataset.records.astype(np.int64)
    numeric = [not feature.categorical for feature in dataset.schema.features]
    half = 1 << bits - 1
    return np.where(numeric, codes - ZERO >> CODE_BITS - bits, (codes + half) % (2 * half) - half)


@dataclass(frozen=True, eq=False)
class Forest:
    """The first trees of `boosted`, with a value for each node. conifer gives inputs, thresholds
    and scores one width. A score above zero means an attack."""

    boosted: GradientBoostingClassifier
    bits: int
    bias: int
    values: list[Integers]

    @property
    def depth(self) -> int:
        return self.boosted.max_depth

    @property
    def compared_bits(self) -> int:
        """What its area grows with."""
        return self.bits * sum(len(values) // 2 for values in self.values)

    def scores(self, rows: Integers) -> Integers:
        trees = zip(self.boosted.estimators_[:, 0], self.values, strict=False)
        floats = rows.astype(np.float32)
        return self.bias + np.sum([values[tree.apply(floats)] for tree, values in trees], axis=0)


def smallest_forests(train: Dataset, accuracy: float) -> list[Forest]:
    """For each depth that reaches `accuracy` on rows held out of `train`, its smallest forest."""
    order = np.random.default_rng(0).permutation(len(train))
    held_out, fitted = map(train.take, np.split(order, [round(len(train) * VALIDATION_SHARE)]))
    passed: dict[int, list[Forest]] = {}
    for bits in WIDTHS:
        # Repeated rows become weights, which gives the same trees sooner.
        labelled = np.column_stack([inputs(fitted, bits), fitted.attack])
        distinct, repeats = np.unique(labelled, axis=0, return_counts=True)
        rows = inputs(held_out, bits)
        for depth, rate, gain in product(DEPTHS, LEARNING_RATES, LEAST_GAINS):
            boosted = GradientBoostingClassifier(
                n_estimators=MAX_LEAVES >> depth,
                max_depth=depth,
                learning_rate=rate,
                min_impurity_decrease=gain,
                random_state=0,
            ).fit(distinct[:, :-1], distinct[:, -1], repeats)
            for forest in _growing(boosted, bits, float(fitted.attack.mean())):
                if _least_accuracy((forest.scores(rows) > 0) == held_out.attack) >= accuracy:
                    passed.setdefault(depth, []).append(forest)
                    break
    if not passed:
        raise ModelError(f"no forest reaches an accuracy of {accuracy} on the validation rows")
    return [min(passed[depth], key=lambda f: f.compared_bits) for depth in sorted(passed)]


def _growing(boosted: GradientBoostingClassifier, bits: int, prior: float) -> Iterator[Forest]:
    """With one more tree each time, and as large a scale as no sum can overflow at."""
    bias, values = np.log(prior / (1 - prior)), []
    for tree in boosted.estimators_[:, 0]:
        value = boosted.learning_rate * tree.tree_.value.ravel() * (tree.tree_.children_left < 0)
        values.append(value.clip(-_LARGEST_LEAF, _LARGEST_LEAF))
        reach = max(bias + sum(map(np.max, values)), -bias - sum(map(np.min, values)))
        # Each term may round outwards by a half.
        scale = ((1 << bits - 1) - 1 - (len(values) + 1) / 2) / reach
        rounded = [np.rint(scale * value).astype(np.int64) for value in values]
        yield Forest(boosted, bits, round(scale * bias), rounded)


def _least_accuracy(right: NDArray[np.bool_]) -> float:
    """Clopper and Pearson's lower bound. The smallest forest to pass on the share alone would
    mostly have been lucky, and would fail on new rows."""
    return beta.ppf(1 - CONFIDENCE, right.sum(), (~right).sum() + 1)
