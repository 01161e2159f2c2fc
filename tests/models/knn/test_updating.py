import numpy as np
import pytest

from yett import update_references
from yett_models.data import dataset_from_frame
from yett_models.errors import DataError, ModelError


def rows_for(model, X, y):
    return dataset_from_frame(X, y, schema=model.schema)


@pytest.fixture
def line(train):
    return train({"x": np.arange(10.0)}, ["normal"] * 5 + ["smurf"] * 5, neighbours=1)


def test_adding_rows_equals_training_on_all_where_the_range_is_the_same(blobs, train):
    X, y = blobs(300)
    order = np.argsort(~np.isin(np.arange(300), [X.argmin(axis=0), X.argmax(axis=0)]), stable=True)
    dataset = dataset_from_frame(X[order], y[order])
    options = {"scaling": "linear", "shift": 1}
    whole = train(dataset.values, y[order], **options)
    first = train(dataset.values[:200], y[order][:200], **options)
    both = update_references(first, rows_for(first, dataset.values[200:], y[order][200:]))
    assert both.schema == first.schema
    assert both.parameters.rows.tolist() == list(range(300))
    assert (both.parameters.points == whole.parameters.points).all()
    assert (both.parameters.integer.classes == whole.parameters.integer.classes).all()
    gap = both.parameters.integer.references.astype(int) - whole.parameters.integer.references
    assert np.abs(gap).max() <= 1


def test_new_class_comes_last_and_is_an_attack_unless_named(line, ask):
    rows = rows_for(line, {"x": [2.5, 7.5, 0.5]}, ["backup", "aurora", "NORMAL"])
    model = update_references(line, rows, benign=["backup"])
    assert model.classes == ("normal", "smurf", "aurora", "backup")
    assert model.parameters.attacks.tolist() == [False, True, True, False]
    assert ask(model, {"x": [2.5, 7.5, 0.5, 9]})[0].tolist() == [
        "backup",
        "aurora",
        "normal",
        "smurf",
    ]
    assert model.provenance["update"]["parent"] == f"{line.fingerprint:016x}"
    assert ask(line, {"x": [7.5]})[0] == "smurf"


def test_batch_of_class_zero_alone_does_not_make_it_benign(train):
    digits = train([[0], [1], [2]], [0, 1, 2], neighbours=1)
    assert not update_references(digits, rows_for(digits, [[0.5]], [0])).knows_attacks


def test_references_are_removed_by_index_or_all_replaced(line, ask):
    rows = rows_for(line, {"x": [4.0]}, ["smurf"])
    corrected = update_references(line, rows, remove=[4])
    assert corrected.parameters.rows.tolist() == [0, 1, 2, 3, 5, 6, 7, 8, 9, 10]
    assert ask(corrected, {"x": [4, 3]})[0].tolist() == ["smurf", "normal"]
    assert update_references(line, rows, clear=True).parameters.rows.tolist() == [10]
    assert len(update_references(line, remove=[0, 9]).parameters.rows) == 8


@pytest.mark.parametrize("count", [6, 5000])
def test_full_model_makes_room_for_new_rows_and_keeps_what_it_knew(blobs, train, ask, count):
    X, y = blobs(3000, apart=4)
    model = train(X, y, references=64)
    new = X.min(axis=0) * np.random.default_rng(0).uniform(0.9, 1, (count, 4))
    updated = update_references(model, rows_for(model, new, ["new"] * count))
    assert len(updated.parameters.rows) == 64
    assert set(ask(updated, new)[0]) == {"new"}
    assert np.mean(ask(updated, X)[0] == y) > 0.97


def test_rows_beyond_the_scaling_are_warned_of(line, caplog):
    update_references(line, rows_for(line, {"x": [9.5]}, ["smurf"]))
    assert not caplog.text
    update_references(line, rows_for(line, {"x": [1e6]}, ["smurf"]))
    assert "beyond the range" in caplog.text


def test_impossible_update_is_one_clear_error(line):
    with pytest.raises(ModelError, match="no reference 10"):
        update_references(line, remove=[10])
    with pytest.raises(DataError, match="no references"):
        update_references(line, clear=True)
    with pytest.raises(DataError, match="schema"):
        update_references(line, dataset_from_frame({"other": [1, 2]}, ["a", "b"]))
    with pytest.raises(DataError, match="--benign names 'fine'"):
        update_references(line, benign=["fine"])
    with pytest.raises(DataError, match="129 classes"):
        update_references(line, rows_for(line, {"x": np.ones(127)}, np.arange(127)))


def test_few_new_rows_of_many_classes_each_get_room_to_win(blobs, train, ask):
    X, y = blobs(3000, apart=4)
    model = train(X, y, references=32, neighbours=3)
    new = np.repeat(np.where(np.eye(5, 4), X.max(axis=0), X.min(axis=0)), 4, axis=0)
    names = np.repeat(list("vwxyz"), 4)
    updated = update_references(model, rows_for(model, new, names))
    assert len(updated.parameters.rows) == 32
    assert (ask(updated, new)[0] == names).all()
    assert np.mean(ask(updated, X)[0] == y) > 0.97
    with pytest.raises(DataError, match="at least 8 references, and there is room for 7"):
        update_references(model, rows_for(model, new, names), references=7)


def test_a_few_close_references_do_not_shorten_the_reach_of_distances(train, ask):
    X = np.random.default_rng(0).integers(0, 2, (20, 32))
    model = train(X, ["a", "b"] * 10, neighbours=1)
    alone = update_references(model, rows_for(model, np.zeros((2, 32)), ["a", "a"]), clear=True)
    assert alone.parameters.integer.shift == model.parameters.integer.shift > 0
    assert ask(alone, X)[1] == pytest.approx(np.sqrt(X.sum(axis=1)), rel=0.02)
