"""A dense layer that feeds lattices, beside each alone, with and without monotonic features."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.lattice_accuracy import (
    PAPER_TRAINING_ROWS,
    SEEDS,
    UNSW_TRAINING_SHARE,
    Figures,
    split,
)
from benchmarks.trained import public_data, trained_model
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.hybrid.options import HybridOptions
from yett_models.lattice.options import LatticeOptions
from yett_models.model import Model
from yett_models.neural.mlp_options import MlpOptions
from yett_models.thresholds import detection_figures

# More of any of these should never look safer. They are picked by meaning, not from the rows.
KDD_RISING = (
    *("wrong_fragment", "urgent", "hot", "num_failed_logins", "num_compromised", "root_shell"),
    *("count", "serror_rate", "rerror_rate", "dst_host_serror_rate", "dst_host_rerror_rate"),
)
UNSW_RISING = (
    *("rate", "ct_srv_src", "ct_srv_dst", "ct_src_ltm", "ct_dst_ltm"),
    *("ct_src_dport_ltm", "ct_dst_sport_ltm", "ct_dst_src_ltm"),
)
FEW_LATTICES = 4

_KDD = "kdd99/kddcup.data_10_percent.gz"


def figures(data: Path) -> Figures:
    """Keys are `DATA_MODEL_FIGURE`. Every model is the integer one, at its own threshold."""
    result: Figures = {}
    for train, rising, tests in _trials(data):
        for name, model in _models(train, rising):
            for table, test in tests.items():
                called = model.judge(test.records).attack
                found = detection_figures(called, test.attack)
                found["missed_attacks"] = int(np.sum(test.attack & ~called))
                found["float_accuracy"] = float(
                    np.mean(model.float_classes(test.values) == test.attack)
                )
                result |= {f"{table}_{name}_{key}": value for key, value in found.items()}
    return result


def trained(data: Path | None = None) -> Model:
    """The default hybrid on KDD'99, for the rows of `neural_kdd.tested_rows`."""
    kdd = read_dataset([(data or public_data()) / _KDD])
    return trained_model("hybrid", split(kdd, PAPER_TRAINING_ROWS, SEEDS[0])[0], HybridOptions())


def _trials(data: Path) -> Iterator[tuple[Dataset, tuple[str, ...], dict[str, Dataset]]]:
    """Training rows, their monotonic features, and test rows by name."""
    train, test = split(read_dataset([data / _KDD]), PAPER_TRAINING_ROWS, SEEDS[0])
    corrected = read_dataset([data / "kdd99/corrected.gz"], schema=train.schema)
    yield train, KDD_RISING, {"kdd": test, "corrected": corrected}
    train = read_dataset([data / "nsl-kdd/KDDTrain+.zip"])
    test = read_dataset([data / "nsl-kdd/KDDTest+.txt.gz"], schema=train.schema)
    yield train, KDD_RISING, {"nsl_kdd": test}
    unsw = read_dataset([data / "unsw-nb15/UNSW_NB15_training-set.zip"])
    train, test = split(unsw, round(len(unsw) * UNSW_TRAINING_SHARE), SEEDS[0])
    yield train, UNSW_RISING, {"unsw_nb15": test}


def _models(train: Dataset, rising: tuple[str, ...]) -> Iterator[tuple[str, Model]]:
    for name, options in (("hybrid", HybridOptions), ("lattice", LatticeOptions)):
        yield name, trained_model(name, train, options())
        monotonic = options(monotonic=dict.fromkeys(rising, 1))
        yield f"monotonic_{name}", trained_model(name, train, monotonic)
        yield f"small_{name}", trained_model(name, train, options(lattices=FEW_LATTICES))
    dense = MlpOptions((HybridOptions.units,), HybridOptions.inputs, binary=True)
    yield "dense", trained_model("mlp", train, dense)
