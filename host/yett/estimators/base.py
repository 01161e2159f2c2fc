"""What every engine's estimator shares: reading rows, asking a device, and the model file."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from copy import deepcopy
from dataclasses import fields, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from yett.device import Device, connect
from yett.outputs import FilePath
from yett.provenance import with_data
from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.data.labels import benign_classes
from yett_models.data.spelling import category_key, name_list
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.model import Model
from yett_models.model_file import load_model, save_model
from yett_models.schema import Schema
from yett_models.verdicts import Verdicts

log = logging.getLogger(__name__)


class Classifier(ClassifierMixin, BaseEstimator):
    """A subclass takes its engine's options, `benign` and `device` as parameters."""

    _engine: ClassVar[str]
    benign: Any
    device: Device | str

    def _train(self, dataset: Dataset) -> Model:
        raise NotImplementedError

    def _predicted(self, dataset: Dataset) -> Sequence[str] | None:
        """The dataset's class behind each of the model's, if each has just one."""
        return dataset.classes

    def _default_answers(self, model: Model) -> Sequence[Any]:
        return model.classes

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on an array or a data frame and its labels, or on a `Dataset` alone."""
        dataset = self._dataset(X, y)
        for name, reason in dataset.left_out.items():
            log.warning("left out %r, which %s", name, reason)
        if self._named_benign:
            dataset = replace(dataset, benign=benign_classes(dataset.classes, self._named_benign))
        model = with_data(self._train(dataset), dataset)
        if y is not None and (names := self._predicted(dataset)):
            model = with_answers(model, as_labelled(names, y))
        return self._adopt(model)

    def predict(self, X: Any) -> NDArray[Any]:
        called = self.verdicts(X).class_index
        return self._answers[called]

    def verdicts(self, X: Any) -> Verdicts:
        """The device's own answer: integer scores, classes, attack flags and model versions."""
        check_is_fitted(self)
        return self._judge(self.model_, X)

    def save(self, path: FilePath) -> None:
        check_is_fitted(self)
        save_model(self.model_, path)

    @classmethod
    def load(cls, path: FilePath | Model, *, device: Device | str = "reference") -> Self:
        """A fitted estimator from this engine's model or its file, with the options behind it."""
        model = path if isinstance(path, Model) else load_model(path)
        if model.engine != cls._engine:
            raise ModelError(
                f"{cls.__name__} needs a {cls._engine} model, not a {model.engine} one"
            )
        estimator = cls(device=device)
        saved = model.provenance.get("options", {})
        estimator.set_params(**{k: saved[k] for k in estimator.get_params() if k in saved})
        return estimator._adopt(model)

    @property
    def _named_benign(self) -> list[str]:
        return [] if self.benign is None else name_list(self.benign)

    @property
    def _image_shape(self) -> str | Sequence[int] | None:
        """That of each flat row of pixels."""
        return None

    def _chosen(self, options: type) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(options)}

    def _dataset(self, X: Any, y: Any, schema: Schema | None = None) -> Dataset:
        if isinstance(X, Dataset) != (y is None):
            raise DataError("fit takes X and y, or a Dataset alone")
        if y is None:
            return X
        return dataset_from_frame(
            X, y, benign=self._named_benign, schema=schema, shape=self._image_shape
        )

    def _judge(self, model: Model, X: Any) -> Verdicts:
        records = model.schema.encode(values_from_frame(X, model.schema))
        with ExitStack() as stack:
            device = self.device
            if isinstance(device, str):
                device = stack.enter_context(connect(device, model=model))
            device.use(model)
            return device.detect(records, forest=model.parameters.chosen)

    def _adopt(self, model: Model) -> Self:
        self.model_ = model
        self.n_features_in_ = len(model.schema)
        self._answers = np.array(model.provenance.get("predictions", self._default_answers(model)))
        self.classes_ = np.sort(self._answers)
        return self

    def __sklearn_clone__(self) -> Self:
        # A connection cannot be copied, so clones share it.
        parameters = self.get_params()
        return type(self)(device=parameters.pop("device"), **deepcopy(parameters))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags


def as_labelled(names: Sequence[str], y: Any) -> list[Any]:
    """Class names as the values that they have in `y`, which may be numbers or booleans."""
    values = {
        category_key(str(label)): label for label in dict.fromkeys(np.asarray(y).ravel().tolist())
    }
    return [values.get(category_key(name), name) for name in names]


def with_answers(model: Model, answers: list[Any]) -> Model:
    """Keep in the model what `predict` says for each of its classes."""
    return replace(model, provenance=model.provenance | {"predictions": answers})
