"""Trained models that several benchmarks share, cached by content."""

import os
from pathlib import Path
from typing import Any

import yett_models
from yett.provenance import with_data
from yett_models.dataset import Dataset
from yett_models.model import Model
from yett_models.model_file import load_model, save_model
from yett_models.trainers import TRAINERS
from yett_soc.cache import cached

_SOURCES = Path(yett_models.__file__).parent
_FILE = "model.yett"
_HALVES = {"hybrid": ("neural", "lattice")}


def public_data() -> Path:
    return Path(os.environ.get("YETT_DATA", Path(__file__).parents[2] / "shared" / "data"))


def trained_model(name: str, rows: Dataset, options: Any) -> Model:
    """A change to the rows, the options or the trainer's code trains it anew."""
    trainer = TRAINERS[name]
    folders = [_SOURCES / part for part in ("", "scaling", trainer.engine, *_HALVES.get(name, ()))]
    code = [path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))]
    settings = repr((options, rows.schema, rows.classes, rows.benign)).encode()

    def train(folder: Path) -> None:
        save_model(with_data(trainer.train(rows, options), rows), folder / _FILE)

    inputs = [settings, rows.values.tobytes(), rows.target.tobytes(), *code]
    return load_model(cached("trained", inputs, train) / _FILE)
