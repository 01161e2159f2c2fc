"""Training a lattice ensemble, from labelled rows to a model."""

from collections.abc import Callable
from dataclasses import asdict, replace

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier

from yett_models.dataset import Dataset
from yett_models.errors import DataError
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.quantise import quantisation_cost, quantise
from yett_models.lattice.training_axes import fit_axis
from yett_models.lattice.training_network import BATCH, Network
from yett_models.lattice.training_wiring import choose_wiring
from yett_models.model import Model
from yett_models.thresholds import choose_threshold, detection_figures


def train_lattice(
    dataset: Dataset, options: LatticeOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Fit, quantise and choose the threshold. `progress` gets the share done, from 0 to 1."""
    progress = progress or (lambda _: None)
    schema, attack = dataset.schema, dataset.attack
    if attack.all() or not attack.any():
        raise DataError("training a lattice needs both benign and attack rows")
    random = np.random.default_rng(options.seed)
    held = np.zeros(len(dataset), np.bool_)
    for rows in (np.flatnonzero(attack), np.flatnonzero(~attack)):
        held[random.choice(rows, max(1, round(len(rows) * options.validation)), False)] = True
    labelled = np.c_[dataset.records, attack][~held]
    _, first, copies = np.unique(
        labelled.view(f"V{labelled[0].nbytes}"), return_index=True, return_counts=True
    )
    records, target = labelled[first, :-1], labelled[first, -1]
    axes = [
        fit_axis(f, codes, options) for f, codes in zip(schema.features, records.T, strict=True)
    ]
    places = np.stack(
        [axis.places(codes) for axis, codes in zip(axes, records.T, strict=True)], axis=1
    )
    forest = ExtraTreesClassifier(30, random_state=options.seed).fit(places, target)
    ports, columns = choose_wiring(forest.feature_importances_, options)
    network = Network(axes, columns, options)
    steps = (
        options.epochs * -(-len(records) // BATCH) if options.epochs else 300 + len(records) // 20
    )
    network.fit(places, target.astype(np.float64), np.sqrt(copies), steps, progress)
    parameters = quantise(network.floating(), schema, dataset.values, ports, steps=options.steps)
    scores = parameters.judge(dataset.records[held]).score
    threshold = choose_threshold(
        scores, attack[held], recall=options.recall, false_positive_rate=options.false_positive_rate
    )
    parameters = replace(
        parameters,
        floating=replace(parameters.floating, threshold=threshold * parameters.unit),
        integer=replace(parameters.integer, threshold=threshold),
    )
    used = set(columns.flat)
    provenance = {
        "method": "trained",
        "options": asdict(options),
        "rows": len(dataset),
        "validation": {"rows": int(held.sum())}
        | detection_figures(scores >= threshold, attack[held]),
        "quantisation": quantisation_cost(parameters, schema, dataset.values[held], attack[held]),
        "features": {
            "selected": [name for column, name in enumerate(schema.names) if column in used],
            "left_out": [name for column, name in enumerate(schema.names) if column not in used],
        },
    }
    progress(1.0)
    return Model(
        schema, parameters, label=dataset.label, benign=dataset.benign, provenance=provenance
    )
