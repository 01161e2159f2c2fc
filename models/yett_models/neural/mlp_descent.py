"""Fitting dense layers with scikit-learn, in rounds of Adam at a falling rate."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from yett_models.codes import Floats
from yett_models.neural.floating import FloatLayer
from yett_models.neural.mlp_layers import dense_layers
from yett_models.neural.mlp_options import MlpOptions
from yett_models.rows import Rows
from yett_models.threads import one_blas_thread

_BATCH = 256
_EPOCHS = 60
_LEAST_STEPS, _MOST_STEPS = 600, 20_000
_LEAST_ROUNDS, _LEAST_WIDTH = 12, 64
# scikit-learn is handed a copy of each round's rows.
_MOST_ROUND_VALUES = 1 << 24
# For a net of this many weights. A larger one needs a gentler rate.
_RATE, _RATE_WEIGHTS = 0.02, 1024
# Against only a few distinct rows, the penalty would leave no weight standing.
_LEAST_EVIDENCE, _MOST_COPIES = 16, 1000
# An input that is seldom set would otherwise be scaled to a huge value when it is.
_LEAST_DEVIATION = 0.05
# Weights that decay further become denormal, and those slow a CPU down tenfold.
_NEGLIGIBLE = 1e-12


def fit_layers(
    inputs: NDArray[np.float32],
    target: NDArray[np.int32],
    chance: Floats,
    table_rows: int,
    options: MlpOptions,
    progress: Callable[[float], None],
) -> list[FloatLayer]:
    """With an output for each class in `target`. Rows are drawn in proportion to `chance`, and
    with their copies they were `table_rows`."""
    mean, deviation = inputs.mean(axis=0), np.maximum(inputs.std(axis=0), _LEAST_DEVIATION)
    inputs = (inputs - mean) / deviation
    batch, random = min(_BATCH, len(inputs)), np.random.default_rng(options.seed)
    steps = options.steps or min(max(_EPOCHS * len(inputs) // batch, _LEAST_STEPS), _MOST_STEPS)
    width = max(inputs.shape[1], _LEAST_WIDTH)
    rounds = max(min(steps, _LEAST_ROUNDS), math.ceil(steps * batch * width / _MOST_ROUND_VALUES))
    sizes = np.array([inputs.shape[1], *options.layers])
    rate = _RATE * min(math.sqrt(_RATE_WEIGHTS / (sizes[1:] @ sizes[:-1] or 1)), 1)
    evidence = max(len(inputs), min(table_rows, _MOST_COPIES), _LEAST_EVIDENCE)
    net = MLPClassifier(
        options.layers,
        alpha=options.penalty * batch / evidence,
        batch_size=batch,
        max_iter=1,
        shuffle=False,
        warm_start=True,
        random_state=options.seed,
    )
    # A warm start wants every class in every round.
    each_class = np.unique(target, return_index=True)[1]
    for done in range(rounds):
        rows = _draw(chance, max(steps // rounds * batch - len(each_class), batch // 2), random)
        rows = random.permutation(np.concatenate([rows, each_class]))
        net.set_params(learning_rate_init=rate * math.cos(math.pi / 2 * done / rounds) ** 2)
        with _quietly(), one_blas_thread():
            net.fit(inputs[rows], target[rows])
        for weights in net.coefs_:
            weights[np.abs(weights) < _NEGLIGIBLE] = 0
        progress((done + 1) / rounds)
    first, *rest = dense_layers(net)
    weights = first.weights / deviation[:, np.newaxis]
    return [replace(first, weights=weights, bias=first.bias - mean @ weights), *rest]


def _draw(chance: Floats, count: int, random: np.random.Generator) -> Rows:
    """Evenly spaced, so that each row comes as often as it should, to within one."""
    edges = chance.cumsum()
    return np.searchsorted(edges[:-1], (np.arange(count) + random.random()) * edges[-1] / count)


@contextmanager
def _quietly() -> Iterator[None]:
    """scikit-learn warns that one round is too few, and turns Ctrl-C into a warning too."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "Got `batch_size`|The number of unique classes")
        warnings.filterwarnings("error", "Training interrupted")
        try:
            yield
        except UserWarning as warning:
            raise warning.__context__ or warning from None
