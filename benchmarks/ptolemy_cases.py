"""The two nets that Ptolemy is measured on, each with its attacks and detectors, cached."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

import yett_models
from benchmarks import neural_fashion
from benchmarks.trained import trained_model
from yett_models.codes import Codes
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.evasion.crafting import Attacker, Pairs
from yett_models.evasion.options import AttackOptions
from yett_models.model import Model
from yett_models.model_file import load_model, save_model
from yett_models.neural.mlp_options import MlpOptions
from yett_models.ptolemy.detector import Detector
from yett_models.ptolemy.guarding import Lessons, correct_rows, gather, teach
from yett_models.ptolemy.options import GuardOptions
from yett_models.ptolemy.parameters import bare_net
from yett_models.rows import Copies
from yett_soc.cache import cached

TEACHING, TESTING = GuardOptions(), AttackOptions(pairs=1000)

_SOURCES = Path(yett_models.__file__).parent


@dataclass(frozen=True, eq=False)
class Case:
    """The `lessons` come from the training set. `pairs` come from `sources`, the distinct rows of
    the test set that the net gets right, and that the training set lacks."""

    model: Model
    lessons: Lessons
    sources: Codes
    pairs: dict[str, Pairs]
    key: str

    def crafted(self, attack: str) -> Codes:
        return self.model.schema.encode(self.pairs[attack].crafted)

    def guarded(self, detector: Detector) -> Model:
        """As `yett guard` makes it from the training set."""

        def build(folder: Path) -> None:
            save_model(teach(self.model, self.lessons, detector, TEACHING), folder / "model.yett")

        inputs: list[str | bytes] = [
            self.key,
            repr(detector),
            *_code("ptolemy/*.py", "neural/paths/*.py"),
        ]
        return load_model(cached("guarded", inputs, build) / "model.yett")


@cache
def images() -> Case:
    return _case(neural_fashion.trained(), neural_fashion.training_set(), neural_fashion.test_set())


@cache
def flows(data: Path) -> Case:
    training = read_dataset([data / "nsl-kdd/KDDTrain+.zip"])
    test = read_dataset([data / "nsl-kdd/KDDTest+.txt.gz"], schema=training.schema)
    return _case(trained_model("mlp", training, MlpOptions(binary=True)), training, test)


def _case(model: Model, training: Dataset, test: Dataset) -> Case:
    def target(rows: Dataset) -> np.ndarray:
        return rows.attack.astype(np.int32) if model.knows_attacks else rows.target

    net, copies = bare_net(model), Copies.of(np.vstack([training.records, test.records]))
    test = test.take(copies.first[copies.group[len(training) :]] >= len(training))
    correct = correct_rows(net, test.records, target(test))

    def build(folder: Path) -> None:
        *records, taught = gather(model, training.values, target(training), TEACHING)
        tested = Attacker(model, test.values, TESTING).attack(test.values[correct])
        np.savez(folder / "records.npz", *records)
        for role, attacks in {"taught": taught, "tested": tested}.items():
            for name, pairs in attacks.items():
                np.savez(folder / f"{role} {name}.npz", *pairs)

    settings = repr((model.fingerprint, TEACHING, TESTING))
    folder = cached("attacks", [settings, *_code("evasion/*.py", "ptolemy/guarding.py")], build)

    def read(role: str, options: AttackOptions) -> dict[str, Pairs]:
        return {n: Pairs(*np.load(folder / f"{role} {n}.npz").values()) for n in options.attacks}

    profiled, calibrating, sources = np.load(folder / "records.npz").values()
    lessons = Lessons(profiled, calibrating, sources, read("taught", TEACHING))
    return Case(model, lessons, test.records[correct], read("tested", TESTING), folder.name)


def _code(*patterns: str) -> list[bytes]:
    return [path.read_bytes() for pattern in patterns for path in sorted(_SOURCES.glob(pattern))]
