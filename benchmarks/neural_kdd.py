"""The lattice paper's four dense nets on KDD'99, beside scikit-learn running the same weights."""

from functools import cache
from pathlib import Path

import numpy as np
from sklearn.neural_network import MLPClassifier

from benchmarks.lattice_accuracy import PAPER_TRAINING_ROWS, SEEDS, split
from benchmarks.measure import best_seconds
from benchmarks.trained import public_data, trained_model
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.model import Model
from yett_models.neural.floating import FloatLayer
from yett_models.neural.mlp_options import MlpOptions
from yett_models.neural.parameters import neural_parameters

# The hidden layers of each. All have one output.
NETS = {
    "narrow": (10,),
    "wide": (96,),
    "three_layers": (28, 28, 28),
    "ten_layers": (128, 128, 64, 64, 64, 64, 64, 64, 32, 32),
}
INPUTS = 48
TIMED_ROWS = 50_000
SINGLE_CALLS = 200

Figures = dict[str, float]


def figures(data: Path) -> Figures:
    """Every figure of each net, and the accuracy of the worst."""
    test = tested_rows(data)
    corrected = read_dataset([data / "kdd99/corrected.gz"], schema=test.schema)
    result: Figures = {}
    for name, model in trained(data).items():
        own = {
            "accuracy": np.mean(model.judge(test.records).attack == test.attack),
            "float_accuracy": np.mean(model.float_classes(test.values) == test.attack),
            "corrected_accuracy": np.mean(
                model.judge(corrected.records).attack == corrected.attack
            ),
            **_rates(model, test.take(np.arange(TIMED_ROWS))),
        }
        result |= {f"{name}_{key}": float(value) for key, value in own.items()}
    return result | {"worst_kdd_accuracy": min(result[f"{name}_accuracy"] for name in NETS)}


def trained(data: Path | None = None) -> dict[str, Model]:
    """The models of `NETS`, from the cache if they have been trained before."""
    train = _split(data or public_data())[0]
    return {
        name: trained_model("mlp", train, MlpOptions(layers, INPUTS, binary=True, validation=0))
        for name, layers in NETS.items()
    }


def tested_rows(data: Path | None = None) -> Dataset:
    """Those that the nets were not trained on."""
    return _split(data or public_data())[1]


@cache
def _split(data: Path) -> tuple[Dataset, Dataset]:
    kdd = read_dataset([data / "kdd99/kddcup.data_10_percent.gz"])
    return split(kdd, PAPER_TRAINING_ROWS, SEEDS[0])


def _rates(model: Model, rows: Dataset) -> Figures:
    """The peer is given scaled inputs, and the reference has to scale its records."""
    net = neural_parameters(model).floating
    inputs, records = net.inputs(rows.schema, rows.values).astype(np.float32), rows.records
    peer, singles = _peer(model, inputs), inputs[:SINGLE_CALLS, np.newaxis]
    one_by_one = best_seconds(lambda: [peer.predict(row) for row in singles])
    return {
        "sklearn_agreement": float(np.mean(peer.predict(inputs) == model.judge(records).attack)),
        "sklearn_records_per_s": len(rows) / best_seconds(lambda: peer.predict(inputs)),
        "sklearn_latency_us": one_by_one / SINGLE_CALLS * 1e6,
        "reference_records_per_s": len(rows) / best_seconds(lambda: model.judge(records)),
    }


def _peer(model: Model, inputs: np.ndarray) -> MLPClassifier:
    layers = [n for n in neural_parameters(model).floating.layers if isinstance(n, FloatLayer)]
    peer = MLPClassifier([layer.channels for layer in layers[:-1]])
    peer.partial_fit(inputs[:2], [False, True], classes=[False, True])
    for layer, weights, bias in zip(layers, peer.coefs_, peer.intercepts_, strict=True):
        # The peer's one logit is the difference of the last layer's two.
        two = len(bias) < layer.channels
        weights[:], bias[:] = (np.diff(n) if two else n for n in (layer.weights, layer.bias))
    return peer
