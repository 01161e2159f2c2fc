"""A sweep's grid: an engine's options at every combination of some values."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from itertools import product
from math import prod
from typing import Any

from yett_models.errors import ModelError
from yett_models.trainers import Trainer

MAX_SETTINGS = 10_000

Grid = Mapping[str, Any]


def variables(engine: Trainer) -> list[str]:
    names = (option.name for option in fields(engine.options_type))
    return [name for name in names if name not in ("seed", *engine.fixed)]


def grid_settings(engine: Trainer, grid: Grid, seed: int) -> tuple[list[str], list[Any]]:
    """The names of the grid's options, and the engine's options at each of its points."""
    for name in grid:
        if name not in variables(engine):
            raise ModelError(f"a sweep varies {', '.join(variables(engine))}; not {name!r}")
    options = engine.options_type
    axes = {
        name: _values(name, values, getattr(options(), name))
        for name, values in {**engine.grid, **grid}.items()
    }
    if (count := prod(map(len, axes.values()))) > MAX_SETTINGS:
        raise ModelError(f"the grid has {count:,} settings, and the limit is {MAX_SETTINGS:,}")
    points = (dict(zip(axes, values, strict=True)) for values in product(*axes.values()))
    settings = [options(**point, **engine.fixed, seed=seed) for point in points]
    return list(axes), list({repr(setting): setting for setting in settings}.values())


def spelt(value: object) -> str:
    """An option's value, as the command line takes it."""
    match value:
        case None:
            return "auto"
        case bool():
            return "yes" if value else "no"
        case tuple():
            return ",".join(map(spelt, value)) or "none"
        case Mapping():
            return " ".join(f"{name}={entry}" for name, entry in value.items()) or "none"
        case _:
            return str(value)


def setting_name(setting: Mapping[str, Any]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {spelt(v)}" for name, v in setting.items())


def _values(name: str, values: Any, default: object) -> Sequence[Any]:
    """A lone value stands for a list of one, even where it has parts of its own."""
    if isinstance(values, str | Mapping) or not hasattr(values, "__len__"):
        return [values]
    if not len(values):
        raise ModelError(f"the grid has no value for {name}")
    lone = isinstance(default, tuple) and not any(hasattr(part, "__len__") for part in values)
    return [values] if lone else values
