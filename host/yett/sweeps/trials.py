"""The work that a sweep shares out: train with one setting, and score one fold."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett.sweeps.grid import setting_name
from yett_models.data.refitting import divide
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.model import Model
from yett_models.trainers import Trainer

_held: ContextVar[list[str] | None] = ContextVar("held_warnings", default=None)


class Trial(NamedTuple):
    shuffle: int
    fold: int
    setting: int


class Score(NamedTuple):
    """Counts of one fold's rows."""

    rows: int
    right: int
    right_in_floats: int
    attacks: int
    caught: int
    false_alarms: int


class Outcome(NamedTuple):
    trial: Trial
    score: Score
    warnings: list[str]


@dataclass(frozen=True, eq=False)
class Plan:
    """`folds` gives, for each shuffle, the fold of every row. `varied` names the grid's options."""

    engine: Trainer
    varied: list[str]
    settings: list[Any]
    dataset: Dataset
    folds: NDArray[np.uint16]

    def setting(self, number: int) -> dict[str, Any]:
        return {name: getattr(self.settings[number], name) for name in self.varied}


def outcomes(plan: Plan, trials: Iterable[Trial]) -> Iterator[Outcome]:
    """Consecutive trials of one fold share its rows and their encoding."""
    for (shuffle, fold), same_fold in groupby(trials, key=lambda trial: trial[:2]):
        train, test = divide(plan.dataset, plan.folds[shuffle] == fold)
        fit = plan.engine.trainer_for(train)
        for trial in same_fold:
            try:
                with _holding_warnings() as warnings:
                    model = fit(plan.settings[trial.setting])
            except (DataError, ModelError) as error:
                place = f"fold {fold + 1}, with {setting_name(plan.setting(trial.setting))}"
                raise type(error)(f"in {place}: {error}") from error
            yield Outcome(trial, _score(model, test, plan.engine.names_classes), warnings)


def run_trials(plan: Plan, trials: list[Trial]) -> list[Outcome]:
    return list(outcomes(plan, trials))


def _score(model: Model, test: Dataset, names_classes: bool) -> Score:
    verdicts, in_floats = model.judge(test.records), model.float_classes(test.values)
    if names_classes:
        meaning = np.array([test.classes.index(name) for name in model.classes])
        truth: NDArray[Any] = test.target
    else:
        meaning, truth = model.parameters.attacks, test.attack
    flags = (
        meaning[verdicts.class_index] == truth,
        meaning[in_floats] == truth,
        test.attack,
        verdicts.attack & test.attack,
        verdicts.attack & ~test.attack,
    )
    return Score(len(test), *(int(rows.sum()) for rows in flags))


@contextmanager
def _holding_warnings() -> Iterator[list[str]]:
    """A trainer's warning would come once a trial, and from a worker it would not come at all."""
    for name, logger in list(logging.root.manager.loggerDict.items()):
        if name.startswith("yett_models.") and isinstance(logger, logging.Logger):
            logger.addFilter(_unless_held)
    warnings: list[str] = []
    token = _held.set(warnings)
    try:
        yield warnings
    finally:
        _held.reset(token)


def _unless_held(record: logging.LogRecord) -> bool:
    held = _held.get()
    if held is not None and record.levelno >= logging.WARNING:
        held.append(record.getMessage())
    return held is None
