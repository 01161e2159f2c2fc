"""Training a lattice ensemble, from labelled rows to a model."""

from collections.abc import Callable

import numpy as np

from yett_models.dataset import Dataset
from yett_models.lattice.floating import FloatLattice
from yett_models.lattice.integer import Integers
from yett_models.lattice.options import LatticeOptions
from yett_models.lattice.quantise import quantisation_cost, quantise
from yett_models.lattice.training_axes import fit_axis
from yett_models.lattice.training_network import Network
from yett_models.lattice.training_rows import Batches
from yett_models.lattice.training_task import Task, share_done
from yett_models.lattice.training_wiring import choose_wiring
from yett_models.model import Model


def train_lattice(
    dataset: Dataset, options: LatticeOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Fit, quantise and choose the threshold. `progress` gets the share done, from 0 to 1."""
    advance = progress or (lambda _: None)
    task = Task.of(dataset, options)
    schema, held = dataset.schema, task.validation
    ports, columns = choose_wiring(task.rows.records, task.rows.attack, options)
    floating = _fit(task, columns, lambda share: advance(share_done(share)))
    parameters = quantise(floating, schema, dataset.values[task.fitted], ports, steps=options.steps)
    parameters = task.with_threshold(parameters, held.records)
    model = task.model(
        parameters,
        quantisation=quantisation_cost(parameters, schema, held.values, held.attack),
        features=schema.selection(set(columns.ravel().tolist())),
    )
    advance(1.0)
    return model


def _fit(task: Task, columns: Integers, progress: Callable[[float], None]) -> FloatLattice:
    features, rows, options = task.dataset.schema.features, task.rows, task.options
    wired, wiring = np.unique(columns, return_inverse=True)
    axes = [
        fit_axis(c, features[c], rows.records[:, c], task.directions.get(c, 0), options)
        for c in wired.tolist()
    ]
    random = np.random.default_rng(options.seed)
    network = Network(axes, wiring.astype(np.int32), options, task.smoothing, random)
    for share in network.descent(Batches(rows, axes, random).draw, task.batches):
        progress(share)
    return network.floating()
