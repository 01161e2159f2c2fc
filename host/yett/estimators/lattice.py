"""The lattice engine as an estimator."""

from collections.abc import Mapping, Sequence
from typing import Any

from yett.device import Device
from yett.estimators.base import Classifier
from yett.estimators.grouping import benign_then_attack, detection_score
from yett_models.codes import Floats
from yett_models.dataset import Dataset
from yett_models.lattice.integer import Interpolation
from yett_models.lattice.options import LatticeOptions
from yett_models.model import Model
from yett_models.trainers import TRAINERS

_DEFAULT = LatticeOptions()


class LatticeClassifier(Classifier):
    """A calibrated lattice ensemble that tells attacks from benign rows.

    The options are those of `LatticeOptions`. `benign` names the harmless classes, and `device` is
    where rows are judged: a name, or an open connection.

    Predictions are in the terms of `y` if it has two classes. Otherwise they are 1 for an attack
    and 0 for benign, and `score` groups the true classes in the same way.
    """

    _engine = "lattice"

    def __init__(
        self,
        *,
        lattices: int = _DEFAULT.lattices,
        rank: int = _DEFAULT.rank,
        interpolation: Interpolation = _DEFAULT.interpolation,
        keypoints: int = _DEFAULT.keypoints,
        torsion: float = _DEFAULT.torsion,
        monotonic: Mapping[str, int] | None = None,
        recall: float | None = None,
        false_positive_rate: float | None = None,
        validation: float = _DEFAULT.validation,
        epochs: int | None = _DEFAULT.epochs,
        steps: int = _DEFAULT.steps,
        seed: int = _DEFAULT.seed,
        reach: int = _DEFAULT.reach,
        any_wiring: bool = _DEFAULT.any_wiring,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        self.lattices = lattices
        self.rank = rank
        self.interpolation = interpolation
        self.keypoints = keypoints
        self.torsion = torsion
        self.monotonic = monotonic
        self.recall = recall
        self.false_positive_rate = false_positive_rate
        self.validation = validation
        self.epochs = epochs
        self.steps = steps
        self.seed = seed
        self.reach = reach
        self.any_wiring = any_wiring
        self.benign = benign
        self.device = device

    def _train(self, dataset: Dataset) -> Model:
        trainer = TRAINERS[self._engine]
        chosen = self._chosen(trainer.options_type)
        chosen["monotonic"] = dict(self.monotonic or {})
        return trainer.train(dataset, trainer.options_type(**chosen))

    def _predicted(self, dataset: Dataset) -> Sequence[str] | None:
        return benign_then_attack(dataset)

    def _default_answers(self, model: Model) -> Sequence[Any]:
        return 0, 1

    def decision_function(self, X: Any) -> Floats:
        """The distance from the threshold, positive towards `classes_[1]`."""
        score = self.verdicts(X).score
        margin = self.model_.parameters.margin(score)
        return margin if self._answers[1] == self.classes_[1] else -margin

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows rightly called benign or attack."""
        return detection_score(self.verdicts(X).attack, y, self.model_, sample_weight)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
