"""True labels against the classes that a model names."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from yett_models.data.spelling import category_key
from yett_models.model import Model

GROUPS = ("benign", "attack")


@dataclass(frozen=True)
class ClassCount:
    """Of the `rows` with one true label, `right` were given that class. `called` counts them by
    the class that they were given, and so is a row of the confusion matrix."""

    rows: int
    right: int
    called: dict[str, int]

    @property
    def share(self) -> float:
        return self.right / self.rows


def trained_labels(model: Model) -> list[str]:
    """The labels of the training table, where the model records them."""
    return list(model.provenance.get("data", {}).get("classes", ()))


def groups_labels(model: Model) -> bool:
    """Whether the model's classes are just benign and attack, each standing for other labels."""
    return model.classes == GROUPS and set(map(category_key, trained_labels(model))) != set(GROUPS)


def class_places(labels: Iterable[str], model: Model) -> dict[str, int]:
    """Each label's place in the model's classes. One that the model never learnt is left out."""
    places = {category_key(name): place for place, name in enumerate(model.classes)}
    return {name: places[key] for name in labels if (key := category_key(name)) in places}


def class_counts(called: Mapping[str, Counter[int]], model: Model) -> dict[str, ClassCount]:
    """From each label's verdicts by class index. The model's classes come first, in its order."""
    places = class_places(called, model)
    return {
        name: ClassCount(
            rows=called[name].total(),
            right=called[name][places[name]] if name in places else 0,
            called={model.classes[place]: rows for place, rows in sorted(called[name].items())},
        )
        for name in sorted(called, key=lambda name: (places.get(name, len(model.classes)), name))
    }
