"""The demo's shipped model and its synthetic traffic. `python -m yett.demo` retrains the model."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from yett_models.model import Model

MODEL = Path(__file__).with_name("demo.yett")
ROWS = 5000
MAX_ROWS = 10_000_000
SEED = 1

_SAMPLE_ROWS = 256
_TRAINING_ROWS = 40_000
# Beyond what --seed accepts, so that the demo never runs on the rows that its model learnt.
_TRAINING_SEED = 2**32


@contextmanager
def synthetic_file(rows: int, seed: int) -> Iterator[Path]:
    """Generated traffic in a temporary CSV file, so that it takes the path of a user's own."""
    from pyarrow import csv

    from yett_models.data.synthetic import traffic

    with TemporaryDirectory(prefix="yett-demo-") as folder:
        path = Path(folder, "synthetic.csv")
        csv.write_csv(traffic(rows, seed), path)
        yield path


def model_for(engine: str) -> "Model":
    """The shipped model or, for another engine, a small one that is trained now."""
    from yett_models.data import read_dataset
    from yett_models.model_file import load_model
    from yett_models.trainers import TRAINERS

    if (shipped := load_model(MODEL)).engine == engine:
        return shipped
    trainer = next(each for each in TRAINERS.values() if each.engine == engine)
    with synthetic_file(_SAMPLE_ROWS, _TRAINING_SEED) as traffic:
        return trainer.train(read_dataset([traffic]), trainer.options_type())


def train(path: Path = MODEL) -> None:
    from yett.estimators import LatticeClassifier
    from yett_models.data import read_dataset

    with synthetic_file(_TRAINING_ROWS, _TRAINING_SEED) as traffic:
        dataset = read_dataset([traffic])
    LatticeClassifier(lattices=16, keypoints=16, steps=128).fit(dataset).save(path)


if __name__ == "__main__":
    train()
    print(f"wrote {MODEL}")
