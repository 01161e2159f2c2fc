"""Giving a net a detector, from labelled rows."""

import logging
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes, Floats
from yett_models.errors import DataError, ModelError
from yett_models.evasion.crafting import Attacker, Pairs, Progress
from yett_models.model import Model
from yett_models.neural.parameters import NeuralParameters
from yett_models.neural.paths.tracing import Tracing
from yett_models.ptolemy.classifier import fit_classifier, with_false_alarms
from yett_models.ptolemy.detector import Detector
from yett_models.ptolemy.options import GuardOptions
from yett_models.ptolemy.parameters import PtolemyParameters, bare_net
from yett_models.ptolemy.profiling import profile
from yett_models.rows import Copies, Rows, ranks_within

# Of each class's rows, these shares make its paths and set the limit. The rest are attacked.
_PROFILED, _CALIBRATING = 0.5, 0.2
_MOST_PROFILED, _MOST_CALIBRATING = 20_000, 5_000
_LEAST_PAIRS = 10
_ATTACKING_SHARE = 0.8

log = logging.getLogger(__name__)


class Lessons(NamedTuple):
    """What a detector learns from. No row has two of these roles."""

    profiled: Codes
    calibrating: Codes
    sources: Codes
    pairs: dict[str, Pairs]


def guard_model(
    model: Model,
    values: Floats,
    target: NDArray[np.integer],
    detector: Detector,
    options: GuardOptions,
    tracing: Tracing | None = None,
    progress: Progress | None = None,
) -> Model:
    """`target` has each row's place in the model's classes, or -1. A `tracing` that is given takes
    the place of the detector's own layers and class paths."""
    net, advance = bare_net(model), progress or (lambda _: None)
    if not np.array_equal(net.integer.program, net.with_tracing(None).integer.program):
        raise ModelError("this net has a program of its own, and a detector runs each layer once")
    # A trial on one row refuses what a model cannot hold, before the attacks take their time.
    net.with_tracing(tracing or profile(net.integer, detector, model.schema.encode(values[:1])))
    lessons = gather(model, values, target, options, lambda n: advance(_ATTACKING_SHARE * n))
    guarded = teach(model, lessons, detector, options, tracing)
    advance(1.0)
    return guarded


def gather(
    model: Model,
    values: Floats,
    target: NDArray[np.integer],
    options: GuardOptions,
    progress: Progress | None = None,
) -> Lessons:
    net, records = bare_net(model), model.schema.encode(values)
    rows = np.random.default_rng(options.seed).permutation(correct_rows(net, records, target))
    counts = np.bincount(target[rows], minlength=len(model.classes))
    _check_classes(counts, model.classes)
    ranks = ranks_within(target[rows])
    share = ranks / counts[target[rows]]
    # Where there are too many, the rare classes keep all theirs.
    profiled = rows[share < _PROFILED][np.argsort(ranks[share < _PROFILED], kind="stable")]
    calibrating = rows[share >= 1 - _CALIBRATING][:_MOST_CALIBRATING]
    sources = rows[(share >= _PROFILED) & (share < 1 - _CALIBRATING)]
    if not (len(calibrating) and len(sources)):
        raise DataError(f"the net gets {len(rows):,} distinct rows right; a detector needs more")
    if 0 < options.false_alarms * len(calibrating) < 1:
        log.warning(
            "only %d rows can set the limit, so expect about %.1f%% false alarms",
            *(len(calibrating), 100 / (len(calibrating) + 1)),
        )
    pairs = Attacker(model, values, options).attack(values[sources], progress)
    return Lessons(
        records[profiled[:_MOST_PROFILED]], records[calibrating], records[sources], pairs
    )


def teach(
    model: Model,
    lessons: Lessons,
    detector: Detector,
    options: GuardOptions,
    tracing: Tracing | None = None,
) -> Model:
    pairs, net = lessons.pairs, bare_net(model)
    rows = np.concatenate([each.rows for each in pairs.values()])
    if len(rows) < _LEAST_PAIRS:
        raise DataError(
            f"the attacks fooled the net {len(rows)} times, and a detector needs {_LEAST_PAIRS}; "
            "give more rows, more --pairs or a greater --strength"
        )
    tracing = tracing or profile(net.integer, detector, lessons.profiled)
    net = net.with_tracing(replace(tracing, optimisations=detector.optimisations))
    crafted = model.schema.encode(np.vstack([each.crafted for each in pairs.values()]))
    clean, crafted, calibrating = (
        net.relayed(net.judge(records))
        for records in (lessons.sources[np.unique(rows)], crafted, lessons.calibrating)
    )
    classifier = fit_classifier(net, clean, crafted, margin=detector.margin, seed=options.seed)
    classifier = with_false_alarms(classifier, calibrating, options.false_alarms)
    account = {
        "options": asdict(options) | {"margin": detector.margin},
        "profiled_rows": len(lessons.profiled),
        "calibrating_rows": len(calibrating),
        "pairs": {name: len(each.rows) for name, each in pairs.items()},
    }
    return replace(
        model,
        parameters=PtolemyParameters(net, classifier),
        provenance=model.provenance | {"detector": account},
    )


def correct_rows(net: NeuralParameters, records: Codes, target: NDArray[np.integer]) -> Rows:
    """Those that the net gets right, with no copies: one could otherwise have two roles."""
    distinct = Copies.of(records, target).first
    return distinct[net.judge(records[distinct]).class_index == target[distinct]]


def _check_classes(counts: NDArray[np.intp], classes: Sequence[str]) -> None:
    if missing := [name for name, count in zip(classes, counts, strict=True) if not count]:
        raise DataError(
            f"the net gets no row of {', '.join(map(repr, missing))} right, so there can be no "
            "class path; give rows of every class, or train with fewer classes, as --binary does"
        )
