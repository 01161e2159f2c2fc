"""Class names, and which of them are harmless."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from yett_models.data.spelling import category_key, quote
from yett_models.errors import DataError

MAX_CLASSES = 1000

USUAL_BENIGN = frozenset({"normal", "benign", "normal traffic", "benign traffic"})
_HARMLESS_OF_PAIR = {"0": "1", "false": "true"}

# Column names that mark a label, as name keys. A name of the first rank outweighs the second.
LABEL_NAMES = (
    frozenset({"label", "labels", "class", "target"}),
    frozenset({"attack", "isattack", "malicious", "ismalicious", "anomaly", "outcome", "y"})
    | {f"attack{ending}" for ending in ("label", "type", "cat", "category", "detected")},
)


def benign_classes(classes: Iterable[str], named: Iterable[str] = ()) -> tuple[str, ...]:
    """The harmless ones among `classes`: those named or, if none is named, the usual names."""
    keys = {name: category_key(name) for name in classes}
    harmless = {category_key(name) for name in named}
    if not harmless:
        harmless = set(USUAL_BENIGN)
        for no, yes in _HARMLESS_OF_PAIR.items():
            if set(keys.values()) <= {no, yes}:
                harmless.add(no)
    return tuple(name for name, key in keys.items() if key in harmless)


def check_benign(named: Sequence[str], classes: Sequence[str], label: str | None) -> None:
    for name in named:
        if not benign_classes(classes, [name]):
            listed = ", ".join(map(quote, classes[:12])) + ", ..." * (len(classes) > 12)
            found = f"column {quote(label)} holds {listed}" if label else "there is no label column"
            raise DataError(f"no row has the label {quote(name)}, which --benign names; {found}")


def check_benign_among(classes: Sequence[str], named: Sequence[str]) -> None:
    for name in named:
        if not benign_classes(classes, [name]):
            listed = ", ".join(map(quote, classes[:12])) + ", ..." * (len(classes) > 12)
            raise DataError(f"--benign names {quote(name)}, and the classes are {listed}")


def attack_flags(classes: Sequence[str], benign: Sequence[str]) -> NDArray[np.bool_]:
    """With no benign class, nothing is an attack."""
    return np.array([bool(benign) and name not in benign for name in classes])


def class_order(name: str) -> tuple[bool, int, str]:
    """Whole numbers by value, then names by alphabet."""
    return not name.isdecimal(), len(name) if name.isdecimal() else 0, category_key(name)
