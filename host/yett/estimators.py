"""Estimators that follow scikit-learn's conventions."""

import logging
from collections.abc import Mapping
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from yett.device import Device, connect
from yett.outputs import FilePath
from yett.provenance import with_data
from yett.summary import benign_labels
from yett_models.codes import Floats
from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.data.labels import benign_classes
from yett_models.data.spelling import category_key
from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.lattice.integer import Interpolation
from yett_models.lattice.options import LatticeOptions
from yett_models.model import Model
from yett_models.model_file import load_model, save_model
from yett_models.verdicts import Verdicts

log = logging.getLogger(__name__)

_DEFAULT = LatticeOptions()


class LatticeClassifier(ClassifierMixin, BaseEstimator):
    """A calibrated lattice ensemble that tells attacks from benign rows.

    The options are those of `LatticeOptions`. `benign` names the harmless classes, and `device` is
    where rows are judged: a name, or an open connection.

    Predictions are in the terms of `y` if it has two classes. Otherwise they are 1 for an attack
    and 0 for benign, and `score` groups the true classes in the same way.
    """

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

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on an array or a data frame and its labels, or on a `Dataset` alone."""
        from yett_models.lattice.training import train_lattice

        chosen = {field.name: getattr(self, field.name) for field in fields(LatticeOptions)}
        chosen["monotonic"] = dict(self.monotonic or {})
        options = LatticeOptions(**chosen)
        named = [] if self.benign is None else list(map(str, np.atleast_1d(self.benign)))
        if isinstance(X, Dataset) != (y is None):
            raise DataError("fit takes X and y, or a Dataset alone")
        dataset = X if y is None else dataset_from_frame(X, y, benign=named)
        for name, reason in dataset.left_out.items():
            log.warning("left out %r, which %s", name, reason)
        if named:
            dataset = replace(dataset, benign=benign_classes(dataset.classes, named))
        model = with_data(train_lattice(dataset, options), dataset)
        if y is not None and len(dataset.classes) == 2:
            spellings = {
                category_key(str(label)): label for label in dict.fromkeys(np.ravel(y).tolist())
            }
            pair = sorted(dataset.classes, key=lambda name: name not in dataset.benign)
            answers = [spellings[category_key(name)] for name in pair]
            model = replace(model, provenance=model.provenance | {"predictions": answers})
        return self._adopt(model)

    def predict(self, X: Any) -> NDArray[Any]:
        attack = self.verdicts(X).attack
        return self._answers[attack.astype(np.intp)]

    def decision_function(self, X: Any) -> Floats:
        """The distance from the threshold, positive towards `classes_[1]`."""
        score = self.verdicts(X).score
        margin = self.model_.parameters.margin(score)
        return margin if self._answers[1] == self.classes_[1] else -margin

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows rightly called benign or attack."""
        labels, row = np.unique(np.ravel(y).astype(str), return_inverse=True)
        called = self.verdicts(X).attack
        benign = benign_labels(labels.tolist(), self.model_)
        if benign is None:
            raise DataError("no label in y is known to be benign, or to be an attack")
        return accuracy_score(~np.isin(labels, benign)[row], called, sample_weight=sample_weight)

    def verdicts(self, X: Any) -> Verdicts:
        """The device's own answer: integer scores, attack flags and model versions."""
        check_is_fitted(self)
        model = self.model_
        records = model.schema.encode(values_from_frame(X, model.schema))
        with ExitStack() as stack:
            device = self.device
            if isinstance(device, str):
                device = stack.enter_context(connect(device, model=model))
            device.use(model)
            return device.detect(records)

    def save(self, path: FilePath) -> None:
        check_is_fitted(self)
        save_model(self.model_, path)

    @classmethod
    def load(cls, path: FilePath, *, device: Device | str = "reference") -> Self:
        """A fitted estimator from any lattice model's file, with the options that trained it."""
        model = load_model(path)
        estimator = cls(device=device)
        saved = model.provenance.get("options", {})
        estimator.set_params(**{k: saved[k] for k in estimator.get_params() if k in saved})
        return estimator._adopt(model)

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.n_features_in_ = len(model.schema)
        self._answers = np.array(model.provenance.get("predictions", [0, 1]))
        self.classes_ = np.sort(self._answers)
        return self

    def __sklearn_clone__(self) -> Self:
        # A connection cannot be copied, so clones share it.
        parameters = self.get_params()
        return type(self)(device=parameters.pop("device"), **deepcopy(parameters))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags
