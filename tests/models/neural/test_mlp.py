"""Training a multi-layer perceptron."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_info, threadpool_limits

from yett_models.data import dataset_from_frame, read_dataset
from yett_models.errors import DataError, ModelError
from yett_models.neural.mlp import train_mlp
from yett_models.neural.mlp_options import MlpOptions

pytestmark = pytest.mark.filterwarnings("error")

NAMES = np.array(["normal", "probe", "flood"])
QUICK = MlpOptions((12,), steps=150)


def rings(seed, rows=900, schema=None):
    """No line parts the classes. One column is tiny, one huge, one noise and one constant."""
    rng = np.random.default_rng(seed)
    target, angle = rng.integers(3, size=rows), rng.uniform(0, 2 * np.pi, rows)
    radius = target + rng.uniform(0, 0.5, rows)
    x, y = radius * np.cos(angle) * 1e-4, radius * np.sin(angle) * 1e6
    table = np.column_stack([x, y, rng.normal(size=rows), np.full(rows, 7)])
    return dataset_from_frame(table, NAMES[target], schema=schema)


ROWS = rings(0)
NEW = rings(1, schema=ROWS.schema)


def right(model):
    return np.mean(model.judge(NEW.records).class_index == NEW.target)


def test_hidden_layers_learn_what_no_line_can():
    shares = []
    model = train_mlp(ROWS, MlpOptions(), shares.append)
    assert right(model) > 0.97
    assert right(train_mlp(ROWS, replace(QUICK, layers=()))) < 0.6
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert model.provenance["validation"]["rows"] == 90
    assert model.provenance["quantisation"]["agreement"] > 0.98
    assert model.provenance["features"]["left_out"] == [ROWS.schema.names[3]]


def test_seed_decides_the_model():
    first, again, other = (train_mlp(ROWS, replace(QUICK, seed=n)).fingerprint for n in (1, 1, 2))
    assert first == again != other


def test_few_inputs_are_the_telling_ones():
    model = train_mlp(ROWS, replace(QUICK, inputs=2))
    assert model.provenance["features"]["selected"] == ROWS.schema.names[:2]


def test_binary_net_shares_one_logit_between_its_outputs():
    model = train_mlp(ROWS, MlpOptions((16,), binary=True))
    verdicts = model.judge(NEW.records)
    assert (model.classes, model.benign) == (("benign", "attack"), ("normal",))
    assert np.abs(model.parameters.outputs(verdicts).sum(axis=1)).max() <= 1
    assert np.mean(verdicts.attack == NEW.attack) > 0.97


@pytest.mark.parametrize("absent", range(3))
def test_class_with_no_rows_is_never_named(absent):
    model = train_mlp(ROWS.take(ROWS.target != absent), QUICK)
    assert set(model.judge(NEW.records).class_index) == {0, 1, 2} - {absent}


def test_copies_of_a_row_settle_its_label():
    x = np.repeat([0, 0, 1, 1], [90, 10, 10, 90])[:, np.newaxis]
    rows = dataset_from_frame(x, np.repeat(list("abab"), [90, 10, 10, 90]))
    model = train_mlp(rows, MlpOptions((4,), penalty=0))
    shares = model.parameters.probabilities(model.judge(rows.records[[0, -1]]))
    assert shares[:, 0] == pytest.approx([0.75, 0.25], abs=0.05)


@pytest.mark.parametrize(("flags", "copies"), [(2, 1), (2, 50), (5, 40)])
def test_defaults_learn_a_table_of_few_distinct_rows(flags, copies):
    x = np.tile(np.arange(1 << flags)[:, np.newaxis] >> np.arange(flags) & 1, (copies, 1))
    rows = dataset_from_frame(x, x.sum(axis=1) % 2)
    model = train_mlp(rows, MlpOptions())
    assert np.array_equal(model.judge(rows.records).class_index, rows.target)


def test_values_beyond_the_training_rows_get_the_float_nets_verdict():
    model = train_mlp(ROWS, QUICK)
    values = np.random.default_rng(0).choice([np.nan, np.inf, -np.inf, 1e12, -1e12, 0], (300, 4))
    verdicts = model.judge(model.schema.encode(values))
    assert np.mean(verdicts.class_index == model.float_classes(values)) > 0.98


@pytest.mark.parametrize("table", [[[0.0], [1.0]], [[5.0], [5.0]], [[0.0], [np.nan]]])
@pytest.mark.parametrize("steps", [1, 100])
def test_two_rows_are_enough(table, steps):
    rows = dataset_from_frame(np.array(table), ["a", "b"])
    model = train_mlp(rows, MlpOptions((4,), steps=steps, penalty=0))
    if steps > 1 and table[0] != table[1]:
        assert model.judge(rows.records).class_index.tolist() == [0, 1]
    assert "validation" not in model.provenance


def test_interrupt_is_not_swallowed(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(MLPClassifier, "_backprop", interrupt)
    with pytest.raises(KeyboardInterrupt):
        train_mlp(ROWS, QUICK)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": [8] * 64}, "63"),
        ({"layers": [0]}, "not 0"),
        ({"layers": [20_000]}, "not 20000"),
        ({"layers": "64"}, "list of sizes"),
        ({"layers": [16_000, 1] * 5}, "activations"),
        ({"layers": [8000, 8000]}, "weights"),
        ({"inputs": 5000}, "inputs"),
        ({"steps": 0}, "steps"),
        ({"penalty": float("nan")}, "penalty"),
        ({"scaling": "none"}, "scaling"),
        ({"binary": "yes"}, "binary"),
    ],
)
def test_bad_option_is_refused(options, message):
    with pytest.raises(ModelError, match=message):
        MlpOptions(**options)


def test_unsuitable_rows_are_refused_before_any_training(monkeypatch):
    monkeypatch.setattr(MLPClassifier, "fit", None)
    with pytest.raises(DataError, match="two classes"):
        train_mlp(ROWS.take(ROWS.target == 0), QUICK)
    with pytest.raises(DataError, match="--benign"):
        train_mlp(replace(ROWS, benign=()), MlpOptions(binary=True))
    with pytest.raises(DataError, match="200 classes"):
        train_mlp(dataset_from_frame(ROWS.values, np.arange(900) % 200), QUICK)
    with pytest.raises(ModelError, match="activations, not 65,539"):
        train_mlp(ROWS, MlpOptions([16_382, 1] * 4))


@pytest.mark.full
def test_defaults_suit_nsl_kdd(public_data):
    rows = read_dataset([public_data / "nsl-kdd/KDDTrain+_20Percent.txt.gz"])
    report = train_mlp(rows, MlpOptions()).provenance
    assert report["validation"]["accuracy"] > 0.993
    assert report["quantisation"]["agreement"] > 0.998


def test_it_fits_on_one_blas_thread_since_more_crawl_on_a_busy_machine(monkeypatch):
    seen, fit = set(), MLPClassifier.fit

    def watched(*arguments):
        seen.update(n["num_threads"] for n in threadpool_info() if n["user_api"] == "blas")
        return fit(*arguments)

    monkeypatch.setattr(MLPClassifier, "fit", watched)
    with threadpool_limits(2, "blas"):
        train_mlp(ROWS, QUICK)
    assert seen == {1}
