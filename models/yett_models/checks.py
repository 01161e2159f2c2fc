"""Range checks on a model's parameters and on a trainer's options."""

from numbers import Integral, Real
from typing import Any

import numpy as np

from yett_models.errors import ModelError

MAX_SEED = 2**32 - 1


def require_integers(name: str, value: object, shape: tuple[int, ...], low: int, high: int) -> None:
    array = np.asarray(value)
    if array.shape != shape or array.dtype.kind not in "iu":
        raise ModelError(f"{name} must be integers of shape {shape}")
    if array.size and not low <= array.min() <= array.max() <= high:
        raise ModelError(f"{name} must lie between {low} and {high}")


def make_numbers_plain(options: object) -> None:
    """A grid search hands over NumPy's numbers, which the model file's JSON cannot hold."""
    for name, value in vars(options).items():
        if isinstance(value, np.generic):
            object.__setattr__(options, name, value.item())


def require_whole(name: str, value: int, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= value <= high):
        raise ModelError(f"{name} must be a whole number from {low} to {high}, not {value!r}")


def require_share(name: str, value: float, high: float) -> None:
    if not (isinstance(value, Real) and 0 <= value <= high):
        raise ModelError(f"{name} must be from 0 to {high}, not {value!r}")


def layer_sizes(name: str, given: Any, most: int, largest: int) -> tuple[int, ...]:
    """One size may stand for a list of one."""
    sizes: Any = [given] if isinstance(given, Integral) else given
    if isinstance(sizes, str) or not hasattr(sizes, "__len__"):
        raise ModelError(f"{name} must be a list of sizes, such as (64, 32), not {sizes!r}")
    require_whole("the number of hidden layers", len(sizes), 0, most)
    for size in sizes:
        require_whole("the size of a layer", size, 1, largest)
    return tuple(map(int, sizes))
