"""Which classes are attacks, and which are harmless."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from yett.class_counts import class_places
from yett_models.data.labels import attack_flags
from yett_models.data.spelling import category_key, quote
from yett_models.forest.parameters import ForestParameters
from yett_models.model import Model

log = logging.getLogger(__name__)


def harmless_classes(model: Model) -> list[str]:
    kinds = zip(model.classes, model.parameters.attacks, strict=True)
    return [name for name, attack in kinds if model.knows_attacks and not attack]


def with_kinds(model: Model, harmless: Mapping[str, bool]) -> Model:
    """The same forest, in which those of these classes that it has are harmless or attacks."""
    old = harmless_classes(model)
    kinds = {name: name in old for name in model.classes}
    kinds |= {model.classes[n]: harmless[name] for name, n in class_places(harmless, model).items()}
    if (new := [name for name in kinds if kinds[name]]) == old:
        return model
    assert isinstance(model.parameters, ForestParameters)
    parameters = replace(model.parameters, attacks=attack_flags(model.classes, new))
    other_labels = [name for name in model.benign if not class_places([name], model)]
    return replace(model, parameters=parameters, benign=(*other_labels, *new))


def with_benign(model: Model, named: Sequence[str]) -> Model:
    for name, place in class_places(named, model).items():
        if model.parameters.attacks[place]:
            log.warning("--benign makes the attack %s harmless: it raises no alert", quote(name))
    return with_kinds(model, dict.fromkeys(named, True))


def warn_of_unmet(named: Sequence[str], met: Sequence[str]) -> None:
    keys = set(map(category_key, met))
    for name in named:
        if category_key(name) not in keys:
            log.warning("--benign names %s, which no class or label has so far", quote(name))
