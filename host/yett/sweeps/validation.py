"""Stratified cross-validation at every point of a grid."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import Literal, get_args

import numpy as np
from numpy.typing import NDArray

from yett.sweeps.grid import Grid, grid_settings
from yett.sweeps.result import Row, Sweep
from yett.sweeps.trials import Plan, Score, Trial
from yett.sweeps.workers import workers
from yett_models.checks import MAX_SEED, require_whole
from yett_models.data.loading import read_dataset
from yett_models.data.sampling import fold_numbers, held_out
from yett_models.data.sources import Paths
from yett_models.data.spelling import quote
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.trainers import TRAINERS

log = logging.getLogger(__name__)

MAX_FOLDS = 1000
MAX_REPEATS = 1000
MAX_JOBS = 1024
MAX_TRIALS = 1_000_000

RareClasses = Literal["refuse", "keep", "drop"]

_WARNINGS_SHOWN = 5
_CLASSES_SHOWN = 8


def sweep(
    engine: str,
    data: Dataset | Paths,
    grid: Grid | None = None,
    *,
    folds: int = 10,
    repeats: int = 1,
    seed: int = 0,
    rare_classes: RareClasses = "refuse",
    sample: int | None = None,
    label: str | None = None,
    benign: Sequence[str] = (),
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    shape: str | Sequence[int] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Sweep:
    """Score an engine, in integers and in floats, at each combination of the `grid`'s values.

    The grid maps the trainer's options to lists of values, over the engine's default grid. Every
    setting meets the same folds, which are dealt anew for each of the `repeats`. `sample` limits
    the rows. With no `jobs`, a long sweep uses every core; a Dask `scheduler` takes their place.
    """
    _check(folds, repeats, seed, rare_classes, sample, jobs, scheduler)
    if engine not in TRAINERS:
        raise ModelError(f"a sweep takes the engines {', '.join(TRAINERS)}; not {engine!r}")
    varied, settings = grid_settings(TRAINERS[engine], grid or {}, seed)
    if (count := repeats * folds * len(settings)) > MAX_TRIALS:
        raise ModelError(f"the sweep would train {count:,} models, and the limit is {MAX_TRIALS:,}")
    trials = list(map(Trial._make, product(range(repeats), range(folds), range(len(settings)))))
    if isinstance(data, Dataset) and (label or benign or drop or keep or shape):
        raise DataError(
            "label, benign, drop, keep and shape apply to files, and a dataset is already read"
        )

    scores = np.zeros((len(settings), repeats, folds, len(Score._fields)), np.int64)
    warnings: set[str] = set()
    with workers(jobs, scheduler) as run:
        if not isinstance(data, Dataset):
            data = read_dataset(data, label=label, benign=benign, drop=drop, keep=keep, shape=shape)
        random = np.random.default_rng(seed)
        drawn = _sampled(data, sample, random)
        dataset, rare = _settle_rare(drawn, folds, rare_classes, sampled=drawn is not data)
        dealt = np.array([fold_numbers(dataset.target, folds, random) for _ in range(repeats)])
        plan = Plan(TRAINERS[engine], varied, settings, dataset, dealt)
        for done, (trial, score, said) in enumerate(run(plan, trials), 1):
            scores[trial.setting, trial.shuffle, trial.fold] = score
            for warning in said:
                if warning not in warnings and len(warnings) < _WARNINGS_SHOWN:
                    warnings.add(warning)
                    log.warning("%s", warning)
            if progress is not None:
                progress(done / len(trials))
    return Sweep(
        engine,
        dataset.sources,
        _class_counts(dataset),
        rare,
        dataset.left_out,
        int(folds),
        int(repeats),
        int(seed),
        "class" if TRAINERS[engine].names_classes else "attack flag",
        tuple(_row(plan.setting(n), counts) for n, counts in enumerate(scores)),
    )


def _check(
    folds: int,
    repeats: int,
    seed: int,
    rare_classes: str,
    sample: int | None,
    jobs: int | None,
    scheduler: str | None,
) -> None:
    require_whole("folds", folds, 2, MAX_FOLDS)
    require_whole("repeats", repeats, 1, MAX_REPEATS)
    require_whole("seed", seed, 0, MAX_SEED)
    if sample is not None:
        require_whole("the rows of a sample", sample, folds, np.iinfo(np.int32).max)
    if jobs is not None:
        require_whole("jobs", jobs, 1, MAX_JOBS)
        if scheduler is not None:
            raise ModelError("a cluster has its own workers; give jobs or a scheduler, not both")
    if rare_classes not in get_args(RareClasses):
        choices = ", ".join(get_args(RareClasses))
        raise ModelError(f"rare_classes must be one of {choices}, not {rare_classes!r}")


def _sampled(dataset: Dataset, rows: int | None, random: np.random.Generator) -> Dataset:
    if rows is None or rows >= len(dataset):
        return dataset
    return dataset.take(~held_out(dataset.target, 1 - rows / len(dataset), random))


def _class_counts(dataset: Dataset) -> dict[str, int]:
    counts = np.bincount(dataset.target, minlength=len(dataset.classes)).tolist()
    return {name: count for name, count in zip(dataset.classes, counts, strict=True) if count}


def _settle_rare(
    dataset: Dataset, folds: int, rule: str, sampled: bool
) -> tuple[Dataset, dict[str, int]]:
    """The rows to deal out, and the classes that cannot have a row in every fold."""
    counts = _class_counts(dataset)
    rare = {
        name: counts[name]
        for name in sorted(counts, key=counts.__getitem__)
        if counts[name] < folds
    }
    if len(dataset) < folds:
        raise DataError(f"{folds} folds need as many rows, and there are {len(dataset)}")
    if rare and rule == "refuse":
        raise DataError(_too_rare(rare, folds, sampled))
    if not rare or rule == "keep":
        return dataset, rare
    if len(rare) == len(counts):
        raise DataError(
            f"every class has fewer rows than the {folds} folds; give a smaller --folds"
        )
    kept = np.array([name in counts and name not in rare for name in dataset.classes])
    rest = dataset.take(kept[dataset.target])
    classes = tuple(np.array(dataset.classes, object)[kept])
    benign = tuple(name for name in dataset.benign if name in classes)
    target = (kept.cumsum() - 1).astype(np.int32)[rest.target]
    return replace(rest, target=target, classes=classes, benign=benign), rare


def _too_rare(rare: dict[str, int], folds: int, sampled: bool) -> str:
    shown = [f"{quote(name)} has {count}" for name, count in rare.items()][:_CLASSES_SHOWN]
    more = f", and {len(rare) - len(shown)} more have too few" * (len(rare) > len(shown))
    fewest = min(rare.values())
    return (
        f"{folds} folds need {folds} rows of each class, and {'in the sample ' * sampled}"
        + f"{', '.join(shown)}{more}; give "
        + f"--folds {fewest}, " * (fewest > 1)
        + "--rare-classes keep to test them in fewer folds, or --rare-classes drop"
    )


def _row(options: dict[str, object], counts: NDArray[np.int64]) -> Row:
    by_fold = counts.reshape(-1, len(Score._fields))
    total = Score(*by_fold.sum(axis=0).tolist())
    benign = total.rows - total.attacks
    both = benign and total.attacks
    return Row(
        options,
        accuracy=total.right / total.rows,
        deviation=float(np.std([fold.right / fold.rows for fold in map(Score._make, by_fold)])),
        float_accuracy=total.right_in_floats / total.rows,
        loss=(total.right_in_floats - total.right) / total.rows,
        recall=total.caught / total.attacks if both else None,
        false_positive_rate=total.false_alarms / benign if both else None,
    )
