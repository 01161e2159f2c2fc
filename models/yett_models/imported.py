"""What scikit-learn's importers share: the scalers before a classifier, and its names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler

from yett_models.codes import Floats
from yett_models.data.labels import benign_classes, check_benign_among
from yett_models.data.matching import match_columns
from yett_models.data.roles import find_label, guess_label
from yett_models.data.sources import Paths, open_tables
from yett_models.data.spelling import name_key, name_list
from yett_models.data.unlabelled import unnamed_inputs
from yett_models.errors import ModelError


class Steps(NamedTuple):
    scalers: list[Any]
    classifier: Any

    @classmethod
    def of(cls, estimator: Any) -> Self:
        steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else []
        *scalers, classifier = [s for s in steps if s not in (None, "passthrough")] or [estimator]
        return cls(scalers, classifier)

    @property
    def names(self) -> list[str]:
        return list(getattr([*self.scalers, self.classifier][0], "feature_names_in_", []))

    def line(self, width: int) -> tuple[Floats, Floats]:
        """What the scalers together multiply each input by, and then add."""
        gain, offset = np.ones(width), np.zeros(width)
        for scaler in self.scalers:
            times, plus = _line(scaler)
            gain, offset = gain * times, offset * times + plus
        return gain, offset


@contextmanager
def reading_estimator() -> Iterator[None]:
    """An estimator from a file may lack any attribute, or hold anything in it."""
    try:
        yield
    except ModelError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ModelError(f"this version of scikit-learn cannot use it: {error}") from error


def name_inputs(
    width: int, names: Sequence[str], data: Paths, label: str | None
) -> tuple[list[str], str | None]:
    """The column of each input, and that of the label."""
    if not names:
        return _names(width, data, label)
    if not len(names) == len(set(map(name_key, names))) == width:
        raise ModelError(f"it has {width} inputs, and --features must name each one once")
    return list(names), _label(data, list(names), label) if data else label


def name_classes(
    labels: Sequence[Any], benign: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """All classes, and the harmless ones."""
    classes, named = tuple(map(str, labels)), name_list(benign)
    check_benign_among(classes, named)
    return classes, benign_classes(classes, named)


def _names(width: int, data: Paths, label: str | None) -> tuple[list[str], str | None]:
    """The columns of an estimator that was fitted on an array, and the label beside them."""
    if not data:
        return unnamed_inputs(width), label
    table, _ = next(open_tables(data))
    if len(table.names) == width + 1:
        column = table.require(label, "--label") if label else find_label(table, set())
        return [*table.names[:column], *table.names[column + 1 :]], table.names[column]
    if len(table.names) != width:
        raise ModelError(
            f"its {width} inputs have no names, and the data has {len(table.names)} columns; "
            "name the inputs in order with --features"
        )
    return list(table.names), label


def _label(data: Paths, names: list[str], label: str | None) -> str | None:
    """The column of true classes beside the named ones, if the data has one."""
    table, _ = next(open_tables(data))
    features = set(match_columns(table, names, "the model"))
    column = table.require(label, "--label") if label else guess_label(table, features)
    return None if column is None else table.names[column]


def _line(scaler: Any) -> tuple[Floats | float, Floats | float]:
    """What the scaler multiplies by, and then adds."""
    kind = type(scaler)
    if kind not in (StandardScaler, MinMaxScaler, RobustScaler, MaxAbsScaler):
        raise ModelError(
            f"its pipeline has a {kind.__name__}; only a StandardScaler, MinMaxScaler, "
            "RobustScaler or MaxAbsScaler may come before the classifier"
        )
    if not hasattr(scaler, "scale_"):
        raise ModelError(f"its {kind.__name__} has not been fitted")
    if getattr(scaler, "clip", False):
        raise ModelError(f"its {kind.__name__} clips, which Yett does not; set clip=False")
    if kind is MinMaxScaler:
        return scaler.scale_, scaler.min_
    scale = 1.0 if scaler.scale_ is None else scaler.scale_.astype(np.float64)
    centre = scaler.mean_ if getattr(scaler, "with_mean", False) else None
    centre = getattr(scaler, "center_", centre)
    return 1 / scale, 0.0 if centre is None else -centre / scale
