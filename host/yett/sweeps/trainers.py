"""What a sweep knows of each engine. A new engine adds one entry."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from itertools import product
from math import prod
from pkgutil import resolve_name
from typing import Any

from yett_models.dataset import Dataset
from yett_models.errors import ModelError
from yett_models.model import Model

MAX_SETTINGS = 10_000

Grid = Mapping[str, Any]


@dataclass(frozen=True)
class Trainer:
    """`options` names a dataclass with a `seed`, and `train` a function of a dataset and that.

    `grid` is the default one, and `fixed` holds options that a sweep has no use for. An engine
    that `names_classes` is scored on those, and any other on telling attacks from benign rows.
    `short_cut` may name a function that does `trainer_for` with work shared among settings.
    """

    options: str
    train: str
    grid: Grid
    names_classes: bool
    fixed: Mapping[str, Any] = field(default_factory=dict)
    short_cut: str | None = None

    @property
    def variables(self) -> list[str]:
        names = (option.name for option in fields(resolve_name(self.options)))
        return [name for name in names if name not in ("seed", *self.fixed)]

    def trainer_for(self, dataset: Dataset) -> Callable[[Any], Model]:
        """A function that trains on these rows with the options that it is given."""
        if self.short_cut is not None:
            return resolve_name(self.short_cut)(dataset)
        return partial(resolve_name(self.train), dataset)

    def settings(self, grid: Grid, seed: int) -> tuple[list[str], list[Any]]:
        """The names of the grid's options, and the engine's options at each of its points."""
        for name in grid:
            if name not in self.variables:
                raise ModelError(f"a sweep varies {', '.join(self.variables)}; not {name!r}")
        axes = {name: _values(name, values) for name, values in {**self.grid, **grid}.items()}
        if (count := prod(map(len, axes.values()))) > MAX_SETTINGS:
            raise ModelError(f"the grid has {count:,} settings, and the limit is {MAX_SETTINGS:,}")
        options = resolve_name(self.options)
        points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
        settings = [options(**point, **self.fixed, seed=seed) for point in points]
        return list(axes), list({repr(setting): setting for setting in settings}.values())


TRAINERS = {
    "knn": Trainer(
        "yett_models.knn.options:KnnOptions",
        "yett_models.knn.training:train_knn",
        {
            "neighbours": [1, 3, 5, 7, 9, 15],
            "widths": [(4, 8, 8), (6, 12, 12), (8, 16, 16), (16, 32, 32)],
        },
        names_classes=True,
        fixed={"validation": 0},
        short_cut="yett.sweeps.knn:trainer_for",
    ),
    "lattice": Trainer(
        "yett_models.lattice.options:LatticeOptions",
        "yett_models.lattice.training:train_lattice",
        {"lattices": [8, 16, 32]},
        names_classes=False,
    ),
}


def trainer(engine: str) -> Trainer:
    if engine not in TRAINERS:
        raise ModelError(f"a sweep takes the engines {', '.join(TRAINERS)}; not {engine!r}")
    return TRAINERS[engine]


def spelt(value: object) -> str:
    """An option's value, as the command line takes it."""
    match value:
        case None:
            return "auto"
        case bool():
            return "yes" if value else "no"
        case tuple():
            return ",".join(map(spelt, value))
        case Mapping():
            return " ".join(f"{name}={entry}" for name, entry in value.items()) or "none"
        case _:
            return str(value)


def setting_name(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {spelt(v)}" for name, v in setting.items())


def _values(name: str, values: Any) -> Sequence[Any]:
    """A lone value stands for a list of one."""
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
        return [values]
    if not len(values):
        raise ModelError(f"the grid has no value for {name}")
    return values
