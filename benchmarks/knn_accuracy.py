"""What integers cost the kNN engine on the slides' data sets, and prototypes on KDD'99."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from yett_models.codes import Floats
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.knn.assessment import classes_by_all_rows
from yett_models.knn.options import KnnOptions
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.training import train_knn

# Each set's file, the slides' K, and the columns that are not features: split, speaker and sex.
UCI = {
    "iris": ("iris.data", 5, []),
    "vowel": ("vowel-context.data", 3, ["column_1", "column_2", "column_3"]),
    "sonar": ("sonar.all-data", 3, []),
}
FOLDS, SHUFFLES = 10, 10
NEIGHBOURS_TRIED = (1, 3, 5, 7, 9)
REFERENCES = (64, 256, 512, 1024, 4096)
KDD_TRAINING_SHARE = 0.8
# Using all rows compares each test row with every training row.
KDD_TEST_ROWS = 50_000

Figures = dict[str, float]
Classes = NDArray[np.integer]
Classify = Callable[[Dataset, Floats, int], Classes]


def figures(data: Path) -> Figures:
    """Every accuracy figure, from the public data sets in the folder `data`."""
    return uci_figures(data) | kdd_figures(data)


def uci_figures(data: Path) -> Figures:
    result: Figures = {}
    for name, (file, neighbours, drop) in UCI.items():
        dataset = read_dataset(data / "uci" / file, drop=drop)
        result |= {f"{name}_{key}": value for key, value in _assess(dataset, neighbours).items()}
    losses = ("quantisation_loss", "loss_with_same_ties")
    worst = max(result[f"{name}_{loss}"] for name in UCI for loss in losses)
    return {"worst_quantisation_loss": worst} | result


def _assess(dataset: Dataset, neighbours: int) -> Figures:
    """The `best` figures pick a shuffle, and K, after seeing the results, as the slides did."""
    integer = {k: _by_shuffle(dataset, k, _in_integers) for k in NEIGHBOURS_TRIED}
    floating = _by_shuffle(dataset, neighbours, _in_floats).mean()
    same_ties = _by_shuffle(dataset, neighbours, _in_own_floats).mean()
    raw = _by_shuffle(dataset, neighbours, _on_raw_columns)
    best = max(integer, key=lambda k: integer[k].max())
    result = {
        "accuracy": integer[neighbours].mean(),
        "float_accuracy": floating,
        "quantisation_loss": floating - integer[neighbours].mean(),
        # scikit-learn settles ties otherwise, and that could hide what rounding costs.
        "loss_with_same_ties": same_ties - integer[neighbours].mean(),
        "raw_float_accuracy": raw.mean(),
        "raw_float_best_shuffle": raw.max(),
        "worst_shuffle": integer[neighbours].min(),
        "best_shuffle": integer[neighbours].max(),
        "best_shuffle_and_k": integer[best].max(),
        "best_k": best,
    }
    return {key: float(value) for key, value in result.items()}


def _by_shuffle(dataset: Dataset, neighbours: int, classify: Classify) -> Floats:
    right = np.zeros(SHUFFLES)
    for shuffle in range(SHUFFLES):
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=shuffle)
        for fitted, held in folds.split(dataset.values, dataset.target):
            called = classify(dataset.take(fitted), dataset.values[held], neighbours)
            right[shuffle] += np.sum(called == dataset.target[held])
    return right / len(dataset)


def _in_integers(train: Dataset, values: Floats, neighbours: int) -> Classes:
    model = train_knn(train, KnnOptions(neighbours, validation=0))
    return model.judge(model.schema.encode(values)).class_index


def _in_own_floats(train: Dataset, values: Floats, neighbours: int) -> Classes:
    return train_knn(train, KnnOptions(neighbours, validation=0)).float_classes(values)


def _in_floats(train: Dataset, values: Floats, neighbours: int) -> Classes:
    """scikit-learn's own search, vote and ties, on the scaling that Yett learns."""
    space = knn_parameters(train_knn(train, KnnOptions(neighbours, validation=0))).space
    peer = KNeighborsClassifier(neighbours).fit(
        space.points(train.schema, train.values), train.target
    )
    return peer.predict(space.points(train.schema, values))


def _on_raw_columns(train: Dataset, values: Floats, neighbours: int) -> Classes:
    return KNeighborsClassifier(neighbours).fit(train.values, train.target).predict(values)


def kdd_figures(data: Path) -> Figures:
    """One model for each size, judged on rows held back at random and on rows of `corrected`."""
    kdd = read_dataset(data / "kdd99/kddcup.data_10_percent.gz")
    corrected = read_dataset(data / "kdd99/corrected.gz", schema=kdd.schema)
    random = np.random.default_rng(0)
    fitted, held = np.split(random.permutation(len(kdd)), [int(len(kdd) * KDD_TRAINING_SHARE)])
    train = kdd.take(np.sort(fitted))
    tests = {
        "kdd": kdd.take(held[:KDD_TEST_ROWS]),
        "corrected": corrected.take(random.permutation(len(corrected))[:KDD_TEST_ROWS]),
    }
    result: Figures = {}
    for count in REFERENCES:
        model = train_knn(train, KnnOptions(references=count, validation=0))
        for name, test in tests.items():
            called = model.judge(test.records).class_index
            result |= _scores(f"{name}_{count}", called, train, test)
    for name, test in tests.items():
        by_all = classes_by_all_rows(knn_parameters(model), train, test)
        result |= _scores(f"{name}_all", by_all, train, test)
    return result


def _scores(prefix: str, called: Classes, train: Dataset, test: Dataset) -> Figures:
    """Classes are compared by name, since `corrected` has some that training lacks."""
    names = np.array(train.classes)[called]
    return {
        f"{prefix}_accuracy": float(np.mean(np.isin(names, train.benign) != test.attack)),
        f"{prefix}_class_accuracy": float(np.mean(names == np.array(test.classes)[test.target])),
    }
