"""How fast the budget is spent, and on which records.

Labels are saved while they only repeat well-known classes, and spent when a new one appears. They
also go to attacks that the forest is sure of: a stream shows one attack at a time, so labels taken
only where the forest is unsure would give all disputed ground to whichever attack came last.
"""

import math
from typing import NamedTuple

import numpy as np

from yett_models.codes import Codes
from yett_models.forest.parameters import forest_parameters
from yett_models.learning.buffer import INHERITED, Buffer
from yett_models.learning.novelty import Novelty
from yett_models.learning.options import LearnOptions
from yett_models.mirroring import MAX_THRESHOLD, ONE, TOKEN, Mirroring, Rule, Trigger, wanted
from yett_models.model import Model
from yett_models.verdicts import Verdicts

# Chances, beside that of a record that is judged an attack.
_BENIGN, _UNSURE = 0.02, 4.0
_BURST = 256
# While recent labels are of classes that have `n` each, `_SAVING * n**1.5` tokens are held back.
_SAVING = 0.04
_MOST_SAVED = 100
_RECENT = 12
# A round spends at least this share of what it earns, and at most this many saved tokens.
_LEAST_SPENT = 0.3
_MOST_DRAWN = 14
_LEEWAY = 3
# A change of rules costs a load, so a smaller one than this is not made.
_NOTABLE = 1.5
# Plain random sampling asks for more than the bucket gives, so that it uses it all.
_KEEN = 1.5


class Net(NamedTuple):
    """The `share` of familiar traffic that counts as novel, and its chance, as above."""

    share: float
    factor: float


# Scarce labels go to the strangest records alone. Plentiful ones also cover the fringes.
_NARROW, _WIDE = Net(0.02, 5.0), Net(0.15, 1.0)


class Traffic(NamedTuple):
    """The shares of a round's records that the forest was `unsure` of, and otherwise judged to be
    `attacks`, and the tokens in the bucket after it."""

    unsure: float = 0.0
    attacks: float = 1.0
    level: float = 0.0


class Pace(NamedTuple):
    """The `chance` of a record that is judged an attack, and the tokens that are not to be spent.
    A chance above 1 still raises the smaller ones. `loan` is added to the budget of each record,
    and `plenty` says that savings are being spent."""

    chance: float
    reserve: int = 0
    loan: float = 0.0
    plenty: bool = False


def is_steered(options: LearnOptions) -> bool:
    """Random sampling alone is even, and other rules without it take all that the bucket allows."""
    return Rule.RANDOM in options.active_rules and len(options.active_rules) > 1


def rules_for(
    model: Model, novelty: Novelty | None, pace: Pace, options: LearnOptions
) -> Mirroring:
    def chance(factor: float) -> int:
        return min(math.ceil(pace.chance * factor * ONE), ONE)

    triggers = {rule: Trigger(value) for rule, value in _thresholds(model, options).items()}
    net = _WIDE if pace.plenty else _NARROW
    if novelty:
        triggers[Rule.NOVELTY] = Trigger(novelty.threshold(net.share))
    benign = ONE
    if is_steered(options):
        for rule, (threshold, *_) in triggers.items():
            factor = net.factor if rule == Rule.NOVELTY else _UNSURE
            triggers[rule] = Trigger(threshold, chance(factor), pace.reserve)
        triggers[Rule.RANDOM] = Trigger(0, chance(1), pace.reserve)
        benign = chance(_BENIGN) if _tells_attacks(model) else ONE
    elif Rule.RANDOM in options.active_rules:
        triggers[Rule.RANDOM] = Trigger(0, min(math.ceil(options.budget * _KEEN * ONE), ONE))
    rate = min(int((options.budget + pace.loan) * TOKEN), TOKEN)
    near = novelty.model if novelty else None
    return Mirroring(rate, _BURST + options.advance, triggers, near, options.seed, benign)


def measure(model: Model, verdicts: Verdicts, level: int, options: LearnOptions) -> Traffic:
    triggers = {rule: Trigger(value) for rule, value in _thresholds(model, options).items()}
    unread: Codes = np.empty((len(verdicts.score), 0), np.uint16)
    unsure = wanted(Mirroring(0, 0, triggers), verdicts, unread, 0) != 0
    attacks = ~unsure & (verdicts.attack | (not _tells_attacks(model)))
    return Traffic(float(unsure.mean()), float(attacks.mean()), level / TOKEN)


def next_pace(
    pace: Pace, traffic: Traffic, buffer: Buffer, records: int, loan: int, options: LearnOptions
) -> Pace:
    """For a round of so many `records`, during which `loan` tokens are added to the bucket."""
    if not is_steered(options):
        return pace._replace(loan=loan / records)
    earned = options.budget * records
    spare = traffic.level + loan + earned - _worth_saving(buffer)
    spent = min(max(spare, earned * _LEAST_SPENT), earned + _MOST_DRAWN)
    plenty = spent > earned * _NOTABLE
    net = (_WIDE if plenty else _NARROW) if Rule.NOVELTY in options.active_rules else Net(0, 1)
    chance = _chance_for(spent / records, traffic, net)
    reserve = max(int(traffic.level + loan - spent) - _LEEWAY, 0)
    same = 1 / _NOTABLE < chance / pace.chance < _NOTABLE and not (loan or pace.loan)
    if same and abs(reserve - pace.reserve) <= earned + _LEEWAY:
        return pace
    return Pace(chance, reserve, loan / records, plenty)


def _worth_saving(buffer: Buffer) -> float:
    asked = buffer.position != INHERITED
    target = buffer.target[asked]
    # A model that is mostly wrong has met drift, however many labels its classes have.
    if not len(target) or buffer.mistaken[asked][-_RECENT:].sum() > _RECENT / 2:
        return 0.0
    labels = 1 / np.mean(1 / np.bincount(target)[target[-_RECENT:]])
    return min(_SAVING * float(labels) ** 1.5, _MOST_SAVED)


def _chance_for(share: float, traffic: Traffic, net: Net) -> float:
    """At which this share of the records is taken. Only the device knows which are novel."""
    rest = max(1 - traffic.unsure - traffic.attacks, 0)
    novel = rest * net.share
    factors = np.array([_UNSURE, 1, net.factor, _BENIGN])
    chances = np.append(0, np.sort(1 / factors))
    kinds = [traffic.unsure, traffic.attacks, novel, rest - novel]
    taken = (np.minimum(np.outer(chances, factors), 1) * kinds).sum(axis=1)
    return float(np.interp(share, taken, chances))


def _thresholds(model: Model, options: LearnOptions) -> dict[Rule, int]:
    """Of the active rules that read the forest's vote."""
    unit = forest_parameters(model).forest.unit
    values = {
        Rule.SHARE: options.share * ONE,
        Rule.MARGIN: min(options.margin / unit, MAX_THRESHOLD),
        Rule.ENTROPY: options.entropy * ONE,
    }
    return {rule: round(values[rule]) for rule in options.active_rules if rule in values}


def _tells_attacks(model: Model) -> bool:
    attacks = model.parameters.attacks[forest_parameters(model).forest.integer.known]
    return bool(attacks.any() and not attacks.all())
