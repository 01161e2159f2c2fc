"""Traffic whose classes are clouds of points, and short ways to teach and to score."""

import numpy as np

from yett.device.reference import ReferenceDevice
from yett.learning.loop import learn_records
from yett_models.dataset import Dataset
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest
from yett_models.learning.learner import Learner
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import Mirrored
from yett_models.schema import Feature, Schema

SCHEMA = Schema(tuple(Feature(name) for name in "abcd"))
# In octaves. `stealth` lies past `normal`, where a forest that has never met it is sure of itself.
CENTRES = {
    "normal": (10, 10, 10, 10),
    "flood": (16, 16, 10, 10),
    "scan": (10, 10, 16, 10),
    "lag": (17.5, 16, 10, 10),
    "stealth": (3, 3, 10, 3),
}


def flows(seed, shift=0, **counts):
    rng = np.random.default_rng(seed)
    target = rng.permutation(np.repeat(np.arange(len(counts)), list(counts.values())))
    centres = np.array([CENTRES[name] for name in counts])[target] + shift
    values = 2 ** (centres + rng.normal(0, 0.7, centres.shape))
    benign = ("normal",) * ("normal" in counts)
    return Dataset(SCHEMA, values, target.astype(np.int32), tuple(counts), benign)


def labels(dataset):
    return [dataset.classes[place] for place in dataset.target]


def first_model(**counts):
    rows = flows(0, **(counts or {"normal": 60, "flood": 60}))
    return train_forest(rows, ForestOptions(trees=8, validation=0))


def started(model=None, **options):
    return Learner.start(model or first_model(), LearnOptions(**{"trees": 12} | options))


def teach(learner, dataset, names=None):
    count, records = len(dataset), dataset.records
    mirrored = Mirrored(
        np.arange(count), np.ones(count, np.uint8), learner.model.judge(records), records
    )
    learner.teach(mirrored, labels(dataset) if names is None else names)


def recall(model, name, shift=0):
    called = model.judge(flows(99, shift, **{name: 500}).records).class_index
    return np.mean(np.array(model.classes)[called] == name)


def follow(model, tasks, **options):
    records = np.vstack([task.records for task in tasks])
    names = [name for task in tasks for name in labels(task)]
    chosen = LearnOptions(**{"trees": 12} | options)
    return learn_records(model, records, names, ReferenceDevice(), chosen)
