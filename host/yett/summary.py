"""Counting verdicts against true labels, as they stream past."""

import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa

from yett.class_counts import ClassCount, class_counts, groups_labels, trained_labels
from yett_models.data import kdd
from yett_models.data.columns import as_words, from_arrow
from yett_models.data.labels import MAX_CLASSES, benign_classes
from yett_models.data.spelling import category_key, quote
from yett_models.errors import DataError
from yett_models.model import Guarded, Model
from yett_models.verdicts import Verdicts

log = logging.getLogger(__name__)

_ATTACK_FLAGS = {"1", "true", "attack", "anomaly", "malicious"}


@dataclass(frozen=True)
class Count:
    """Of `rows` rows, `flagged` were called attacks."""

    rows: int = 0
    flagged: int = 0

    def __add__(self, other: "Count") -> "Count":
        return Count(self.rows + other.rows, self.flagged + other.flagged)

    @property
    def share(self) -> float | None:
        return self.flagged / self.rows if self.rows else None


@dataclass(frozen=True)
class Confusion:
    true_negatives: int
    false_positives: int
    false_negatives: int
    true_positives: int


@dataclass(frozen=True)
class Summary:
    """What a run found. Figures that need true labels are None or empty without them.

    So are the attack figures of a model that knows no attacks, whose `accuracy` is its
    `class_accuracy`, and the class figures of one that only groups labels into benign and attack.
    `verdicts` counts rows by the class that they were given. It and the class figures leave out the
    `other_model_rows`, which the device judged after a swap. So does `adversarial`, which counts
    the rows that a model's detector flags.
    """

    rows: int
    attacks: int | None
    seconds: float
    labels: dict[str, Count] = field(default_factory=dict)
    benign: tuple[str, ...] = ()
    confusion: Confusion | None = None
    accuracy: float | None = None
    recall: float | None = None
    false_positive_rate: float | None = None
    attack_types: dict[str, Count] = field(default_factory=dict)
    categories: dict[str, Count] = field(default_factory=dict)
    verdicts: dict[str, int] = field(default_factory=dict)
    class_accuracy: float | None = None
    classes: dict[str, ClassCount] = field(default_factory=dict)
    unlabelled_rows: int = 0
    other_model_rows: int = 0
    adversarial: int | None = None

    def to_json(self) -> dict[str, Any]:
        result = asdict(self)
        for key in ("attack_types", "categories", "classes"):
            for name, count in getattr(self, key).items():
                result[key][name]["recall"] = count.share
        return result


class Tally:
    """Counts by label. Which labels are benign is settled at the end, when all have been seen."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._all = Count()
        self._verdicts = np.zeros(len(model.classes), np.int64)
        self._adversarial = 0
        self._spellings: dict[str, str] = {}
        self._labels: dict[str, Count] = {}
        self._called: defaultdict[str, Counter[int]] = defaultdict(Counter)

    @property
    def rows(self) -> int:
        return self._all.rows

    def add(self, verdicts: Verdicts, labels: pa.DictionaryArray | None, version: int) -> None:
        """`version` is the model's on the device. A class index of any other means nothing here."""
        attack, own, classes = verdicts.attack, verdicts.version == version, len(self._verdicts)
        called = verdicts.class_index[own]
        self._all += Count(len(attack), int(attack.sum()))
        self._verdicts += np.bincount(called, minlength=classes)
        if isinstance(guard := self._model.parameters, Guarded) and own.any():
            self._adversarial += int(guard.adversarial(verdicts.take(own)).sum())
        if labels is None:
            return
        column = as_words(from_arrow(labels))
        names = column.distinct
        rows = np.bincount(column.index, minlength=len(names)).tolist()
        flagged = np.bincount(column.index[attack], minlength=len(names)).tolist()
        pairs = np.bincount(column.index[own] * classes + called, minlength=len(names) * classes)
        counts = map(Count, rows, flagged)
        for name, count, given in zip(names, counts, pairs.reshape(-1, classes), strict=True):
            if name and count.rows:
                name = self._spellings.setdefault(category_key(name), name)
                self._labels[name] = self._labels.get(name, Count()) + count
                for place in np.flatnonzero(given).tolist():
                    self._called[name][place] += int(given[place])
        if len(self._labels) > MAX_CLASSES:
            raise DataError(
                f"the label column has more than {MAX_CLASSES:,} classes; name another with --label"
            )

    def summary(self, named_benign: Sequence[str], seconds: float) -> Summary:
        plain = self._by_class(seconds)
        if plain.other_model_rows:
            log.warning(
                "the device's model was swapped during the run, and another judged %s of the rows; "
                "they keep their attack flag, and have no class, score or details",
                f"{plain.other_model_rows:,}",
            )
        if self._model.knows_attacks:
            return self._with_attacks(plain, named_benign)
        if named_benign:
            log.warning("--benign has no effect, since the model was trained with no benign class")
        return replace(plain, accuracy=plain.class_accuracy)

    def _by_class(self, seconds: float) -> Summary:
        model = self._model
        classes = {} if groups_labels(model) else class_counts(self._called, model)
        compared = sum(count.rows for count in classes.values())
        right = sum(count.right for count in classes.values())
        return Summary(
            rows=self.rows,
            attacks=None,
            seconds=seconds,
            verdicts=dict(zip(model.classes, self._verdicts.tolist(), strict=True)),
            class_accuracy=right / compared if compared else None,
            classes=classes,
            unlabelled_rows=self.rows - sum(count.rows for count in self._labels.values()),
            other_model_rows=self.rows - int(self._verdicts.sum()),
            adversarial=self._adversarial if isinstance(model.parameters, Guarded) else None,
        )

    def _with_attacks(self, plain: Summary, named_benign: Sequence[str]) -> Summary:
        labels = dict(sorted(self._labels.items(), key=lambda item: (-item[1].rows, item[0])))
        plain = replace(plain, attacks=self._all.flagged, labels=labels)
        benign = benign_labels(list(labels), self._model, named_benign) if labels else None
        if benign is None:
            return plain
        harmless = sum((labels[name] for name in benign), Count())
        types = {name: count for name, count in labels.items() if name not in benign}
        attacks = sum(types.values(), Count())
        confusion = Confusion(
            true_negatives=harmless.rows - harmless.flagged,
            false_positives=harmless.flagged,
            false_negatives=attacks.rows - attacks.flagged,
            true_positives=attacks.flagged,
        )
        right = confusion.true_negatives + confusion.true_positives
        return replace(
            plain,
            benign=benign,
            confusion=confusion,
            accuracy=right / (harmless.rows + attacks.rows),
            recall=attacks.share,
            false_positive_rate=harmless.share,
            attack_types=types,
            categories=_by_category(types),
        )


def benign_labels(
    labels: list[str], model: Model, named: Sequence[str] = ()
) -> tuple[str, ...] | None:
    """The harmless labels, or None if there is no telling."""
    if named:
        for name in named:
            if not benign_classes(labels, [name]):
                log.warning(
                    "no row has the benign label %s, among %s", quote(name), some_of(labels)
                )
        return benign_classes(labels, named)
    trained = {category_key(name) for name in trained_labels(model)}
    trained_benign = {category_key(name) for name in model.benign}
    trained_attacks = trained - trained_benign
    usual = benign_classes(labels)
    if trained_benign & _ATTACK_FLAGS:
        usual = ()
    benign = tuple(
        name
        for name in labels
        if category_key(name) in trained_benign
        or (name in usual and category_key(name) not in trained_attacks)
    )
    known_attacks = trained_attacks | _ATTACK_FLAGS
    if benign or all(category_key(n) in known_attacks or kdd.attack_category(n) for n in labels):
        return benign
    log.warning(
        "none of the labels (%s) is known to be benign, so there is no accuracy or recall; "
        "name the harmless class with --benign",
        some_of(labels),
    )
    return None


def _by_category(types: dict[str, Count]) -> dict[str, Count]:
    """KDD's four categories, if these are mostly KDD's attack types."""
    category = {name: kdd.attack_category(name) for name in types}
    if 2 * sum(map(bool, category.values())) <= len(types):
        return {}
    return {
        group: sum((count for name, count in types.items() if category[name] == group), Count())
        for group in kdd.CATEGORIES
    }


def some_of(labels: list[str]) -> str:
    return ", ".join([*map(quote, labels[:5]), *["..."] * (len(labels) > 5)])
