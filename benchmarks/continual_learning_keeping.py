"""What learning costs a model that knew its traffic already, with nothing new to learn."""

from pathlib import Path

import numpy as np

from yett.device import connect
from yett.learning.loop import learn_records
from yett_models.data import read_dataset
from yett_models.data.refitting import divide
from yett_models.dataset import Dataset
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest
from yett_models.learning.options import LearnOptions


def figures(data: Path) -> dict[str, float]:
    unsw = data / "unsw-nb15" / "UNSW_NB15_training-set.zip"
    sets = {
        "unsw": read_dataset([unsw], label="attack_cat", drop=["label"]),
        "nsl": read_dataset([data / "nsl-kdd" / "KDDTrain+.zip"]),
    }
    return {
        f"keeping_{name}_{key}": value
        for name, flows in sets.items()
        for key, value in before_and_after(flows).items()
    }


def before_and_after(flows: Dataset) -> dict[str, float]:
    """Three fifths train the first model, a fifth is the stream, and a fifth tests."""
    random = np.random.default_rng(0)
    train, rest = divide(flows, random.random(len(flows)) < 0.4)
    stream, test = map(rest.take, np.array_split(random.permutation(len(rest)), 2))
    first = train_forest(train, ForestOptions(validation=0))
    labels = np.array(stream.classes)[stream.target].tolist()
    with connect("reference") as device:
        last = learn_records(first, stream.records, labels, device, LearnOptions()).model
    result = {}
    for when, model in (("before", first), ("after", last)):
        verdicts = model.judge(test.records)
        result[f"accuracy_{when}"] = float(np.mean(verdicts.class_index == test.target))
        result[f"false_positive_rate_{when}"] = float(verdicts.attack[~test.attack].mean())
        result[f"recall_{when}"] = float(verdicts.attack[test.attack].mean())
    return result
