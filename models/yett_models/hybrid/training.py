"""Training a dense layer and the lattices that it feeds as one net."""

import math
from collections.abc import Callable
from itertools import islice

import numpy as np

from yett_models.codes import encode_numbers
from yett_models.dataset import Dataset
from yett_models.hybrid.options import HybridOptions
from yett_models.hybrid.parameters import HybridParameters, unit_records
from yett_models.hybrid.quantise import quantise_dense, quantise_lattices
from yett_models.hybrid.training_dense import Dense
from yett_models.hybrid.training_inputs import Inputs
from yett_models.hybrid.training_start import choose_signs, first_layer, leading_columns
from yett_models.lattice.quantise import score_cost
from yett_models.lattice.training_network import Network
from yett_models.lattice.training_rows import Batch, Batches
from yett_models.lattice.training_task import Task, share_done
from yett_models.lattice.training_wiring import Wiring, choose_wiring, ranked_columns
from yett_models.model import Model
from yett_models.scaling.choosing import fit_space, selection
from yett_models.scaling.space import Space

_SAMPLE_ROWS = 16_384
_ALWAYS_SUPPORTED_KEYPOINTS = 32
# Then the dense layer is rounded, and the rest of the descent suits the lattices to its integers.
_JOINT_SHARE = 0.6


def train_hybrid(
    dataset: Dataset, options: HybridOptions, progress: Callable[[float], None] | None = None
) -> Model:
    """Fit, quantise and choose the threshold. `progress` gets the share done, from 0 to 1."""
    advance = progress or (lambda _: None)
    task = Task.of(dataset, options)
    fitted, held = dataset.take(task.fitted), task.validation
    space, left_out = fit_space(fitted, "auto", options.inputs, options.seed)
    parameters = _fit(task, fitted, space, options, lambda share: advance(share_done(share)))
    scores, verdicts = (
        parameters.float_scores(held.schema, held.values),
        parameters.judge(held.records),
    )
    model = task.model(
        parameters,
        quantisation=score_cost(parameters.lattice, scores, verdicts, held.attack),
        features=selection(dataset.schema, space, left_out),
    )
    advance(1.0)
    return model


def _fit(
    task: Task,
    fitted: Dataset,
    space: Space,
    options: HybridOptions,
    progress: Callable[[float], None],
) -> HybridParameters:
    random, inputs = np.random.default_rng(options.seed), Inputs(space, fitted)
    dense, wiring = _start(task, space, inputs, options, random)
    network = Network(dense.axes, wiring.columns, options, task.smoothing, random, dense)
    batches = Batches(task.rows, inputs.axes, random)

    def draw() -> Batch:
        batch = batches.draw()
        return batch._replace(places=inputs.at(batch.places))

    descent = network.descent(draw, task.batches)
    for share in islice(descent, math.ceil(_JOINT_SHARE * task.batches)):
        progress(share)
    net, rounded = quantise_dense(dense.floating(), space, fitted)
    dense.hold(rounded)
    for share in descent:
        progress(share)
    records = task.dataset.records[task.fitted]
    lattice = quantise_lattices(network.floating(), net, records, wiring.ports, options.steps)
    return HybridParameters(
        net, task.with_threshold(lattice, unit_records(net, task.validation.records))
    )


def _start(
    task: Task, space: Space, inputs: Inputs, options: HybridOptions, random: np.random.Generator
) -> tuple[Dense, Wiring]:
    rows, read = task.rows, np.unique(space.column)
    some = random.permutation(len(rows))[:_SAMPLE_ROWS]
    records, attack = rows.records[some], rows.attack[some]
    sample = inputs.of(records).astype(np.float64)
    lead = leading_columns(read[ranked_columns(records[:, read], attack, options)], options.units)
    signs = choose_signs(space, lead, task.directions)
    layer = first_layer(space, sample, lead, signs, random)
    supported = max(math.isqrt(len(rows)), _ALWAYS_SUPPORTED_KEYPOINTS)
    keypoints = min(options.keypoints, supported, options.steps)
    wiring = choose_wiring(encode_numbers(layer.apply(sample)), attack, options)
    return Dense(layer, sample.mean(axis=0), signs, keypoints), wiring
