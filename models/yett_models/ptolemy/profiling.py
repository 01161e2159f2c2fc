"""From rows that a net gets right to a detector's thresholds and class paths."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Codes
from yett_models.neural.integer import IntegerNet
from yett_models.neural.paths.extraction import extract
from yett_models.neural.paths.similarity import packed
from yett_models.neural.paths.tracing import (
    MAX_PHI,
    Rule,
    Tracing,
    check_rules,
    net_digest,
    weighted_layers,
)
from yett_models.neural.reference import in_parts, infer
from yett_models.ptolemy.detector import Absolute, Cumulative, Detector

_CALIBRATION_ROWS = 512


def _check_detector(net: IntegerNet, detector: Detector) -> None:
    """Refuse one that cannot be built on this net, before any row is read."""
    weighted = weighted_layers(net.layers)
    rules = [Rule(weighted[number], False, 1) for number in detector.rules(len(weighted))]
    check_rules(rules, detector.forward, net.layers)


def profile(net: IntegerNet, detector: Detector, records: Codes) -> Tracing:
    """Each record counts for the class that the net gives it."""
    _check_detector(net, detector)
    rules = _calibrated(net, detector, records)
    shares = _shares(net, rules, detector.forward, records)
    kinds = [np.stack([each > detector.rare, each > each.mean(axis=0)], axis=1) for each in shares]
    class_paths = np.concatenate(list(map(packed, kinds)), axis=-1)
    digest = net_digest(net.scaling, net.layers)
    return Tracing(rules, detector.forward, class_paths, digest, detector.optimisations)


def _calibrated(net: IntegerNet, detector: Detector, records: Codes) -> tuple[Rule, ...]:
    weighted = weighted_layers(net.layers)
    chosen = {weighted[n]: rule for n, rule in detector.rules(len(weighted)).items()}
    run = [
        Rule(n, False, Cumulative(chosen.get(n, Cumulative()).theta).threshold) for n in weighted
    ]
    sample = records[np.random.default_rng(0).permutation(len(records))[:_CALIBRATION_ROWS]]
    rules = []
    for rule, found in zip(
        run, extract(net.layers, run, False, infer(net, sample)[0]), strict=True
    ):
        if isinstance(wanted := chosen.get(rule.layer), Absolute):
            phi = np.clip(wanted.share * np.median(found.cuts), 0, MAX_PHI)
            rules.append(Rule(rule.layer, True, int(phi if wanted.phi is None else wanted.phi)))
        elif wanted:
            rules.append(rule)
    return tuple(rules)


def _shares(
    net: IntegerNet, rules: Sequence[Rule], forward: bool, records: Codes
) -> list[NDArray[np.float64]]:
    """For each layer, class and input: the share of that class's paths that have it."""

    def paths(part: Codes) -> NDArray[np.uint8]:
        activations = infer(net, part)[0]
        masks = [found.inputs for found in extract(net.layers, rules, forward, activations)]
        called = activations[-1].argmax(axis=1).astype(np.uint8)
        return np.column_stack([called, np.packbits(np.hstack(masks), axis=1)])

    found = in_parts(net, paths, records)
    ends = np.cumsum([net.layers[rule.layer].window.inputs for rule in rules])
    shares = np.zeros((net.outputs, ends[-1]))
    for number in np.unique(found[:, 0]):
        own = found[found[:, 0] == number, 1:]
        counts = np.stack([(own >> 7 - bit & 1).sum(axis=0) for bit in range(8)], axis=1)
        shares[number] = counts.ravel()[: ends[-1]] / len(own)
    return np.split(shares, ends[:-1], axis=1)
