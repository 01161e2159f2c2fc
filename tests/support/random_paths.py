"""Nets with any rules of extraction, and class paths of random bits."""

from dataclasses import replace

import numpy as np

from tests.support.random_models import named_model, random_records
from tests.support.random_nets import random_shaped_net
from yett_models.neural.paths.extraction import extract
from yett_models.neural.paths.similarity import packed
from yett_models.neural.paths.tracing import (
    KINDS,
    PATH_WORD_BITS,
    WHOLE,
    Optimisations,
    Rule,
    Tracing,
    net_digest,
    path_words,
    weighted_layers,
)
from yett_models.neural.reference import infer
from yett_models.ptolemy.classifier import fit_classifier
from yett_models.ptolemy.parameters import PtolemyParameters


def with_rules(model, rules, forward=False, seed=0, **optimisations):
    net = model.parameters.integer
    words = sum(path_words(net.layers[rule.layer].window.inputs) for rule in rules)
    shape = net.outputs, len(KINDS), words * PATH_WORD_BITS // 8
    paths = np.random.default_rng(seed).integers(256, size=shape, dtype=np.uint8)
    digest = net_digest(net.scaling, net.layers)
    tracing = Tracing(tuple(rules), forward, paths, digest, Optimisations(**optimisations))
    return named_model(model.parameters.with_tracing(tracing), len(model.schema))


def randomly_traced(model, seed, forward=None, **optimisations):
    """Each φ is one of its layer's own products, so that some are equal to it."""
    rng, net = np.random.default_rng(seed), model.parameters.integer
    weighted, chance = weighted_layers(net.layers), rng.random()
    forward = chance < 0.3 if forward is None else forward
    count = max(rng.integers(1, len(weighted) + 1, 2))
    chosen = sorted(rng.permutation(weighted)[:count].tolist()) if forward else weighted[-count:]
    given = infer(net, random_records(0, 1, len(model.schema)))[0]
    rules = []
    for number in chosen:
        layer = net.layers[number]
        products = layer.window.patches(given[number].astype(int), 0)[..., None] * layer.weights
        phi = int(max(np.quantile(products, rng.uniform(0.6, 1), method="lower"), 0))
        theta = int(rng.choice([1, WHOLE // 2, WHOLE, rng.integers(1, WHOLE)]))
        rules.append(Rule(number, True, phi) if rng.random() < 0.45 else Rule(number, False, theta))
    switches = dict(zip(vars(Optimisations()), (rng.random(3) < 0.65).tolist(), strict=True))
    return with_rules(model, rules, bool(forward), seed, **switches | optimisations)


def random_traced_net(seed, **choices):
    while (model := random_shaped_net(seed)).parameters.integer.outputs < 2:
        seed += 1 << 32
    return randomly_traced(model, seed, **choices)


def with_classifier(model):
    """It learns to tell two halves of some random records."""
    net = model.parameters
    relayed = net.relayed(net.judge(random_records(1, 80, len(model.schema))))
    classifier = fit_classifier(net, relayed[:40], relayed[40:], margin=True, seed=0)
    return replace(model, parameters=PtolemyParameters(net, classifier))


def reference_path(net, records):
    """A mask for each layer in it."""
    found = extract(net.layers, net.tracing.rules, net.tracing.forward, infer(net, records)[0])
    return [each.inputs for each in found]


def with_own_path(net, record):
    """Every class has the record's path, and the opposite. A core shows only counts, and those then
    equal the reference's just if every bit of its path does."""
    path = np.hstack([packed(mask[0]) for mask in reference_path(net.integer, record[np.newaxis])])
    paths = np.broadcast_to([path, ~path], net.integer.tracing.class_paths.shape)
    return net.with_tracing(replace(net.integer.tracing, class_paths=paths))
