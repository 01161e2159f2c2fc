from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, StandardScaler

from benchmarks.knn_accuracy import UCI, uci_figures
from yett_models.data import dataset_from_frame, read_dataset
from yett_models.errors import DataError, ModelError
from yett_models.knn.neighbours import Neighbours
from yett_models.knn.options import KnnOptions, parse_widths
from yett_models.knn.structure import describe
from yett_models.knn.training import train_knn
from yett_models.model_file import load_model, save_model
from yett_models.scaling.reference import coordinates
from yett_models.scaling.rules import SCALING_RULES

CELLS = st.sampled_from([0, 1, -3.5, 1e-200, 1e9, 1e9 + 1, 1e300, -1e300, np.inf, -np.inf, np.nan])


def scales(model):
    return {dimension["name"]: dimension["scale"] for dimension in describe(model)["dimensions"]}


@pytest.mark.parametrize(
    ("rule", "scaler"),
    [("linear", MinMaxScaler()), ("standard", StandardScaler()), ("none", FunctionTransformer())],
)
def test_float_model_is_scikit_learns_and_integers_follow_it(blobs, train, ask, rule, scaler):
    (X, y), (fresh, _) = blobs(400, classes=2, apart=0.7), blobs(1000, 1, classes=2, apart=0.7)
    expected = make_pipeline(scaler, KNeighborsClassifier(5)).fit(X, y).predict(fresh)
    model = train(X, y, scaling=rule)
    assert (np.array(model.classes)[model.float_classes(fresh)] == expected).all()
    wide = train(X, y, scaling=rule, widths=(16, 32, 32))
    assert np.mean(ask(wide, fresh)[0] == expected) > 0.99


def test_float_ties_go_to_the_earlier_reference_and_the_nearer_class(train):
    model = train([[0.0], [4.0], [4.0], [1.0]], ["c", "b", "a", "d"], neighbours=2, scaling="none")
    called = model.float_classes(np.array([[4.0], [0.5], [0.75]]))
    assert [model.classes[number] for number in called] == ["b", "c", "d"]


@pytest.mark.parametrize("bits", [1, 3, 8, 12, 16])
@pytest.mark.parametrize("rule", ["auto", "logarithmic"])
def test_coordinates_are_the_float_points_rounded(train, bits, rule):
    random = np.random.default_rng(0)
    X = {
        "signed": random.integers(-500, 500, 200) / 8,
        "narrow": 1e9 + random.integers(0, 100, 200),
        "tiny": random.integers(1, 999, 200) * 2.0**-70,
        "heavy": 2.0 ** random.integers(0, 25, 200),
        "kind": random.choice(["tcp", "udp", ""], 200),
        "gaps": random.choice([1, 2, 5, np.nan], 200),
    }
    parameters = train(X, ["a", "b"] * 100, widths=(bits, 32, 32), scaling=rule).parameters
    error = parameters.integer.references - parameters.points / parameters.unit
    # The gain has 16 bits, which shows only in the widest coordinates.
    assert np.ptp(error) <= 1.15 + 2.0 ** (bits - 15)


def test_rows_that_fit_are_all_references_in_order_whatever_the_validation(blobs, train):
    X, y = blobs(75)
    model, assessed = train(X, y), train(X, y, validation=0.3)
    knn = model.parameters.integer
    assert (knn.references == coordinates(knn.scaling, 8, model.schema.encode(X))).all()
    assert [model.classes[number] for number in knn.classes] == y.tolist()
    assert model.parameters.rows.tolist() == list(range(75))
    assert model.fingerprint == assessed.fingerprint
    assert "validation" not in model.provenance


def test_validation_rows_are_not_among_the_trials_references(train):
    random = np.random.default_rng(0)
    model = train(
        random.random((600, 3)), random.choice(["a", "b"], 600), neighbours=1, validation=0.5
    )
    assert 0.4 < model.provenance["validation"]["class_accuracy"] < 0.6


def test_byte_counts_are_logarithmic_and_so_stay_apart(train, ask):
    random = np.random.default_rng(0)
    size = np.rint(10 ** random.uniform(1, 8, 800))
    X, y = {"bytes": size, "ratio": random.normal(size=800)}, np.where(size < 300, "small", "large")
    model, fresh = train(X, y), {"bytes": [40, 2000], "ratio": [0, 0]}
    assert scales(model) == {"bytes": "logarithmic", "ratio": "linear"}
    assert ask(model, fresh)[0].tolist() == ["small", "large"]


def test_one_wild_value_does_not_squeeze_its_column(train, ask):
    level = np.r_[np.linspace(90.5, 110.5, 200), 1e9]
    model = train({"level": level}, np.where(level < 100, "low", "high"))
    assert ask(model, {"level": [99, 101]})[0].tolist() == ["low", "high"]


def test_categories_are_equally_far_apart_and_an_unseen_one_is_far_from_all(train, ask):
    model = train({"kind": ["a", "b", "c"] * 2}, list("xyzxyz"), neighbours=6)
    found = Neighbours.of(model.judge(np.array([[2]], np.uint16)))
    assert model.parameters.margin(found.distance[0]) == pytest.approx([0, 0, 1, 1, 1, 1], abs=0.02)
    assert ask(model, {"kind": ["new"]})[1] == pytest.approx([0.5**0.5], abs=0.02)


def test_gaps_and_infinities_can_tell_a_class(train, ask):
    rate = [*range(20), *[np.nan] * 5, *[np.inf] * 5]
    model = train({"rate": rate}, ["plain"] * 20 + ["gap"] * 5 + ["endless"] * 5, neighbours=1)
    fresh = np.array([[10], [19], [np.nan], [np.inf]])
    expected = ["plain", "plain", "gap", "endless"]
    assert ask(model, fresh)[0].tolist() == expected
    assert [model.classes[number] for number in model.float_classes(fresh)] == expected


@pytest.mark.parametrize(("value", "name"), [(-1e30, "low"), (-50, "low"), (1e6, "high")])
def test_value_outside_the_range_is_far_and_keeps_its_side(train, ask, value, name):
    model = train({"x": np.linspace(0.5, 99, 100)}, ["low"] * 50 + ["high"] * 50)
    (called, inside), (far, near) = ask(model, {"x": [value, 30.2]})
    assert (called, inside) == (name, "low")
    assert far > 0.15 > 0.01 > near


@pytest.mark.parametrize("constants", [1, 40])
def test_change_in_constant_columns_is_distance_and_keeps_the_class(blobs, train, ask, constants):
    X, y = blobs(200, apart=4)
    model = train(np.c_[X, np.zeros((200, constants))], y)
    called, distance = ask(model, np.c_[X, np.ones((200, constants))])
    assert distance == pytest.approx(0.25 * constants**0.5, rel=0.02)
    assert (called == y).all()


@pytest.mark.parametrize("widths", [(8, 16, 16), (8, 8, 16), (8, 16, 10), (16, 16, 16)])
def test_chosen_shift_keeps_new_rows_neighbours_unsaturated(blobs, train, widths):
    (X, y), (fresh, _) = blobs(150, columns=60), blobs(200, 1, columns=60)
    model = train(X, y, widths=widths)
    distances = Neighbours.of(model.judge(model.schema.encode(fresh))).distance
    assert 30 < distances.min() <= distances.max() < 2 ** widths[2] - 1
    assert train(X, y, shift=9).parameters.integer.shift == 9


def test_shift_leaves_room_for_a_rare_class_beside_a_flood(train):
    rare = np.random.default_rng(0).integers(0, 2, (6, 30))
    flood = np.zeros((60_000, 30))
    flood[::2, 0] = 1
    model = train(np.r_[flood, rare], ["flood"] * 60_000 + ["rare"] * 6)
    distances = Neighbours.of(model.judge(model.schema.encode(rare.astype(float)))).distance
    assert distances.max() < 2**16 - 1


def test_telling_dimensions_are_chosen_over_noise_and_echoes(train):
    random = np.random.default_rng(0)
    X = {f"noise {n}": random.random(900) for n in range(20)}
    X |= {"a": random.random(900), "kind": random.choice(list("pqrstu"), 900)}
    X["echo"] = 3 * X["a"]
    y = np.where(X["kind"] == "q", "q", np.where(X["a"] > 0.5, "up", "down"))
    model = train(X, y, dimensions=2)
    assert set(scales(model)) - {"a", "echo"} == {"kind = q"}
    features = model.provenance["features"]
    assert len(features["left_out"]) == 21
    assert sorted(features["dimensions_left_out"]) == [f"kind = {c}" for c in "prstu"]


@pytest.mark.filterwarnings("error::RuntimeWarning:yett_models.knn")
@given(
    st.lists(st.tuples(CELLS, CELLS, CELLS), min_size=2, max_size=12),
    st.sampled_from(SCALING_RULES),
    st.integers(1, 6),
    st.integers(2, 12),
)
def test_any_cells_train_and_a_held_row_finds_itself(rows, rule, dimensions, references):
    dataset = dataset_from_frame(np.array(rows, float), (["a", "b"] * 6)[: len(rows)])
    options = KnnOptions(
        2, references=references, dimensions=dimensions, scaling=rule, validation=0.5
    )
    model = train_knn(dataset, options)
    assert not model.judge(dataset.records[model.parameters.rows]).score.any()
    assert np.isfinite(model.parameters.margin(np.array(1)))


def test_only_a_benign_class_makes_the_others_attacks(train):
    X = [[0], [1], [2]]
    plain = train(X, ["x", "y", "z"], neighbours=1)
    assert not plain.knows_attacks
    assert not plain.judge(plain.schema.encode(np.array(X, float))).attack.any()
    model = train(X, ["smurf", "normal", "pod"], neighbours=1)
    assert model.judge(model.schema.encode(np.array(X, float))).attack.tolist() == [1, 0, 1]


def test_file_keeps_both_models_and_refuses_a_mismatch(blobs, train, tmp_path):
    (X, y), (fresh, _) = blobs(200), blobs(100, 1)
    model = train(X, y, neighbours=np.int64(3), widths=np.array([6, 9, 12]), validation=0.1)
    save_model(model, tmp_path / "m.yett")
    loaded = load_model(tmp_path / "m.yett")
    assert loaded.fingerprint == model.fingerprint
    assert (loaded.float_classes(fresh) == model.float_classes(fresh)).all()
    short = replace(model.parameters, points=model.parameters.points[1:])
    save_model(replace(model, parameters=short), tmp_path / "m.yett")
    with pytest.raises(ModelError, match="do not match"):
        load_model(tmp_path / "m.yett")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"neighbours": 0}, "K must"),
        ({"neighbours": 9, "references": 8}, "K is 9"),
        ({"references": 0}, "references must"),
        ({"dimensions": 257}, "dimensions must"),
        ({"widths": (8, 16)}, "three numbers"),
        ({"widths": (17, 16, 16)}, "coordinate"),
        ({"shift": -1}, "shift must"),
        ({"scaling": "cubic"}, "scaling must"),
        ({"validation": 0.9}, "validation must"),
    ],
)
def test_bad_option_is_named(options, cause):
    with pytest.raises(ModelError, match=cause):
        KnnOptions(**options)


def test_widths_are_read_as_the_slides_write_them():
    assert parse_widths("(8, 16,18)") == (8, 16, 18)
    with pytest.raises(ModelError, match="as in 8,16,16"):
        parse_widths("8")


def test_unsuitable_table_is_one_clear_error(train):
    X = np.arange(129.0).reshape(-1, 1)
    with pytest.raises(DataError, match="K is 5, and there would be only 3 references"):
        train(X[:3], ["a", "b", "a"])
    with pytest.raises(DataError, match="129 classes"):
        train(X, np.arange(129))
    with pytest.raises(DataError, match="20 classes, and room for only 10"):
        train(X[:20], np.arange(20), references=10)
    with pytest.raises(DataError, match="no references"):
        train_knn(dataset_from_frame(X, X[:, 0] > 9).take(np.arange(0)), KnnOptions())


@pytest.mark.parametrize(
    ("name", "shape"),
    [("iris.data", (150, 4)), ("sonar.all-data", (208, 60)), ("vowel-context.data", (990, 13))],
)
def test_headerless_uci_file_trains_as_it_is(public_data, name, shape):
    model = train_knn(read_dataset(public_data / "uci" / name), KnnOptions())
    assert model.parameters.integer.references.shape == shape
    assert not model.knows_attacks
    assert model.provenance["validation"]["class_accuracy"] > 0.7


@pytest.mark.full
def test_default_widths_lose_at_most_half_a_point_on_the_slides_data(public_data):
    figures = uci_figures(public_data)
    assert figures["worst_quantisation_loss"] <= 0.005
    assert max(figures[f"{name}_loss_with_same_ties"] for name in UCI) <= 0.005


@pytest.mark.parametrize("scaling", ["auto", "linear", "logarithmic", "standard", "none"])
@pytest.mark.parametrize("size", [1e-320, 1e-307, 1e-280])
def test_column_of_vanishing_numbers_does_no_harm(train, ask, scaling, size):
    X = np.c_[np.arange(20.0), np.arange(20) % 3 * size]
    y = np.repeat(["a", "b"], 10)
    assert (ask(train(X, y, neighbours=1, scaling=scaling), X)[0] == y).all()


def test_sparse_rows_beside_a_dense_crowd_do_not_saturate(train):
    random = np.random.default_rng(0)
    X = np.r_[random.random((300, 32)) / 100, random.integers(0, 2, (12, 32))]
    model = train(X, ["crowd"] * 300 + ["sparse"] * 12, scaling="linear")
    found = model.parameters.explain(model.judge(model.schema.encode(X[300:])), model.classes)
    scaled = X / np.ptp(X, axis=0)
    expected = np.sort(np.linalg.norm(scaled[300:, None] - scaled, axis=2))[:, 4]
    assert found["distance_5"] == pytest.approx(expected, rel=0.02)
