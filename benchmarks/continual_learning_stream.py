"""The poster's stream of attacks on CIC-DDoS2019, and one run of the learning loop over it."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from yett.device import connect
from yett.learning.loop import Course, learn_records
from yett_models.data import read_dataset
from yett_models.data.refitting import divide
from yett_models.dataset import Dataset
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest
from yett_models.learning.buffer import INHERITED
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import Rule
from yett_models.model import Model

CLASSES = ("Benign", "Portmap", "LDAP", "MSSQL", "UDP", "UDPLag", "Syn")
ROWS = 91_524
TEST_SHARE = 0.3
# The first model has this many rows from the head of the stream.
FIRST_ROWS = 8
# It knows next to nothing, so this share of all labels is advanced, and the rate is that much less.
ADVANCE = 0.2


class Run(NamedTuple):
    """`labelled` has the place in the stream of every label, the first model's too."""

    model: Model
    labelled: NDArray[np.int64]
    swaps: int


class Score(NamedTuple):
    accuracy: float
    macro_recall: float

    @classmethod
    def of(cls, called: NDArray[np.integer], test: Dataset) -> "Score":
        right = called == test.target
        recalls = np.bincount(test.target, right) / np.bincount(test.target)
        return cls(float(right.mean()), float(recalls.mean()))

    @classmethod
    def of_model(cls, model: Model, test: Dataset) -> "Score":
        places = np.array([test.classes.index(name) for name in model.classes])
        return cls.of(places[model.judge(test.records).class_index], test)


def read_flows(data: Path) -> Dataset:
    """The distinct rows of `CLASSES`, however their labels are spelt."""
    pooled = read_dataset(sorted(data.glob("cic-ddos2019/parquet/*.parquet")))
    names = [name.removeprefix("DrDoS_").replace("UDP-lag", "UDPLag") for name in pooled.classes]
    places = np.array([CLASSES.index(name) if name in CLASSES else -1 for name in names], np.int32)
    flows = replace(pooled, target=places[pooled.target], classes=CLASSES)
    flows = flows.take(flows.target >= 0)
    first = np.unique(np.column_stack([flows.values, flows.target]), axis=0, return_index=True)[1]
    if len(first) != ROWS:
        raise RuntimeError(f"the data set has {len(first):,} distinct rows, and not {ROWS:,}")
    return flows.take(np.sort(first))


def split(flows: Dataset, seed: int) -> tuple[Dataset, Dataset]:
    """The stream, which has one attack after another, and the test rows."""
    rows = np.arange(len(flows))
    held = train_test_split(rows, test_size=TEST_SHARE, stratify=flows.target, random_state=seed)[1]
    train, test = divide(flows, np.isin(rows, held))
    random = np.random.default_rng(seed)
    benign, *attacks = (np.flatnonzero(train.target == place) for place in range(len(CLASSES)))
    tasks = zip(attacks, np.array_split(random.permutation(benign), len(attacks)), strict=True)
    order = np.concatenate([random.permutation(np.concatenate(task)) for task in tasks])
    return train.take(order), test


def run_stream(
    stream: Dataset,
    budget: float,
    seed: int = 0,
    device: str = "reference",
    *,
    rules: str = "default",
    first_rows: int = FIRST_ROWS,
    advance: float = ADVANCE,
) -> Run:
    """Learn with labels for at most `budget` of the stream's rows, all told."""
    labels = int(budget * len(stream))
    advanced = int(advance * labels)
    rate = (labels - first_rows - advanced) / (len(stream) - first_rows)
    options = LearnOptions(rate, seed, rules=rules, advance=advanced)
    course = follow(stream, first_rows, options, device)[1]
    position = course.learner.buffer.position
    labelled = np.append(np.arange(first_rows), first_rows + position[position != INHERITED])
    if not first_rows + course.totals.labels_used == len(labelled) <= labels:
        raise RuntimeError(f"{course.totals.labels_used} labels do not tally with the budget")
    return Run(course.model, labelled, course.totals.swaps)


def follow(
    stream: Dataset, first_rows: int, options: LearnOptions, device: str = "reference"
) -> tuple[Model, Course]:
    """A model of the stream's first rows, and what the loop makes of it over the others."""
    head, rest = (stream.take(rows) for rows in np.split(np.arange(len(stream)), [first_rows]))
    names = np.array(stream.classes)
    present, target = np.unique(head.target, return_inverse=True)
    head = replace(head, target=target.astype(np.int32), classes=tuple(names[present].tolist()))
    first = train_forest(head, ForestOptions(validation=0, seed=options.seed))
    with connect(device, model=first, novelty=Rule.NOVELTY in options.active_rules) as opened:
        labels = names[rest.target].tolist()
        return first, learn_records(first, rest.records, labels, opened, options)
