import csv
from pathlib import Path

import pyarrow.compute as pc
import pyarrow.csv
import pytest

import yett
from yett.device.reference import ReferenceDevice
from yett.learning import query_file, run
from yett_models.data.synthetic import traffic
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest

SMALL = {"budget": 0.04, "trees": 6, "nodes": 1000, "buffer": 256}


@pytest.fixture(scope="session")
def first_model(tmp_path_factory):
    """It knows benign traffic and SYN floods, and none of the four other attacks."""
    table = traffic(400, seed=1)
    path = tmp_path_factory.mktemp("first") / "first.csv"
    pyarrow.csv.write_csv(table.filter(pc.field("label").isin(["benign", "syn_flood"])), path)
    options = ForestOptions(trees=6, nodes=1000, exemplars=128, validation=0)
    return train_forest(yett.read_dataset(path), options)


@pytest.fixture
def truth(workspace, first_model):
    """Writes `first.yett`, `stream.csv`, and without labels `bare.csv`. Gives each row's class."""
    yett.save_model(first_model, "first.yett")
    table = traffic(2000, seed=2)
    pyarrow.csv.write_csv(table, "stream.csv")
    pyarrow.csv.write_csv(table.drop_columns("label"), "bare.csv")
    return dict(enumerate(table["label"].to_pylist(), 1))


@pytest.fixture
def learn(truth):
    def call(data="stream.csv", output="out.yett", model="first.yett", **more):
        return yett.learn(model, data, output, **{"device": "reference"} | SMALL | more)

    return call


@pytest.fixture
def eager(monkeypatch):
    """A checkpoint after every round."""
    monkeypatch.setattr(run, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(run, "WORK_PER_CHECKPOINT", 0)


@pytest.fixture
def edit(read_csv):
    """Save the queries again, as a function of their rows makes them."""

    def save(change, path="out.yett.queries.csv", encoding="utf-8", **dialect):
        rows = change(read_csv(path))
        with Path(path).open("w", newline="", encoding=encoding) as file:
            writer = csv.DictWriter(file, list(rows[0]), **dialect)
            writer.writeheader()
            writer.writerows(rows)

    return save


@pytest.fixture
def answered(truth):
    def answer(row):
        name = truth[int(row["row"])]
        return row | {"answer": name if name == "benign" else f"new: {name}"}

    return lambda rows: list(map(answer, rows))


@pytest.fixture
def ask(learn, monkeypatch):
    monkeypatch.setattr(query_file, "_SETTLING_SECONDS", 0)
    return lambda **more: learn(**{"data": "bare.csv"} | more)


@pytest.fixture
def watched():
    class Watched(ReferenceDevice):
        """Keeps what it loads and mirrors. `fault` may raise before any load."""

        def __init__(self, fault=lambda device, model: None):
            super().__init__()
            self.fault, self.loaded, self.positions = fault, [], []

        def load(self, model, mirroring=None):
            self.fault(self, model)
            self.loaded.append(model)
            return super().load(model, mirroring)

        def mirrored(self):
            taken, bucket = super().mirrored()
            self.positions += taken.position.tolist()
            return taken, bucket

    return Watched
