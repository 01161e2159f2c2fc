"""How well the integer lattice model detects attacks, beside a random forest on the same rows."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.keras_model import keras_inputs, keras_model
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.parameters import LatticeParameters
from yett_models.lattice.training import train_lattice
from yett_models.model import Model
from yett_models.thresholds import choose_threshold, detection_figures

SEEDS = (0, 1, 2)
PAPER_TRAINING_ROWS = 98_000
PAPER_RECALL = 0.9999
PAPER_LATTICES = (16, 32)
UNSW_TRAINING_SHARE = 0.7

Figures = dict[str, float]


def figures(data: Path) -> Figures:
    """Every accuracy figure, from the public data sets in the folder `data`."""
    kdd = read_dataset([data / "kdd99/kddcup.data_10_percent.gz"])
    corrected = read_dataset([data / "kdd99/corrected.gz"], schema=kdd.schema)
    nsl_train = read_dataset([data / "nsl-kdd/KDDTrain+.zip"])
    nsl_test = read_dataset([data / "nsl-kdd/KDDTest+.txt.gz"], schema=nsl_train.schema)
    unsw = read_dataset([data / "unsw-nb15/UNSW_NB15_training-set.zip"])
    unsw_train, unsw_test = split(unsw, round(len(unsw) * UNSW_TRAINING_SHARE), SEEDS[0])
    return (
        _beside_a_forest("corrected", kdd, corrected)
        | _beside_a_forest("nsl_kdd", nsl_train, nsl_test)
        | _beside_a_forest("unsw_nb15", unsw_train, unsw_test)
        | _as_in_the_paper(kdd)
    )


def split(dataset: Dataset, training_rows: int, seed: int) -> tuple[Dataset, Dataset]:
    order = np.random.default_rng(seed).permutation(len(dataset))
    return dataset.take(order[:training_rows]), dataset.take(order[training_rows:])


def _beside_a_forest(name: str, train: Dataset, test: Dataset) -> Figures:
    model = train_lattice(train, LatticeOptions())
    forest = RandomForestClassifier(random_state=0, n_jobs=-1).fit(train.values, train.attack)
    verdicts = {
        name: model.judge(test.records).attack,
        f"forest_{name}": forest.predict(test.values),
    }
    return {
        f"{prefix}_{key}": value
        for prefix, called in verdicts.items()
        for key, value in detection_figures(called, test.attack).items()
    } | {f"{name}_float_agreement": _float_agreement(model, test)}


def _as_in_the_paper(kdd: Dataset) -> Figures:
    """The default model as a mean over the seeds, and the paper's variants on the first seed."""
    runs = {seed: _random_split(kdd, LatticeOptions(seed=seed)) for seed in SEEDS}
    result = {key: float(np.mean([run[key] for run in runs.values()])) for key in runs[SEEDS[0]]}
    default = LatticeOptions(seed=SEEDS[0])
    for interpolation in INTERPOLATIONS:
        for lattices in PAPER_LATTICES:
            options = replace(default, interpolation=interpolation, lattices=lattices)
            run = runs[default.seed] if options == default else _random_split(kdd, options)
            for key in ("accuracy", "recall"):
                result[f"{interpolation}_{lattices}_{key}"] = run[key]
    return result


def _random_split(kdd: Dataset, options: LatticeOptions) -> Figures:
    train, test = split(kdd, PAPER_TRAINING_ROWS, options.seed)
    model = train_lattice(train, options)
    verdicts = model.judge(test.records)
    # A point on the test rows' ROC curve; every other figure uses the model's own threshold.
    lowered = choose_threshold(verdicts.score, test.attack, recall=PAPER_RECALL)
    return detection_figures(verdicts.attack, test.attack) | {
        "false_positive_rate_at_9999": float(np.mean(verdicts.score[~test.attack] >= lowered)),
        "float_agreement": _float_agreement(model, test),
    }


def _float_agreement(model: Model, test: Dataset) -> float:
    assert isinstance(model.parameters, LatticeParameters)
    floating = model.parameters.floating
    inputs = keras_inputs(floating, model.schema, test.values)
    scores = keras_model(floating, model.schema).predict(inputs, batch_size=4096, verbose=0)
    return float(np.mean((scores[:, 0] >= floating.threshold) == model.judge(test.records).attack))
