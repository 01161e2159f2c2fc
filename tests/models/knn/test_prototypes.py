import numpy as np
import pytest

from yett_models.data import dataset_from_frame, read_dataset
from yett_models.knn import assessment
from yett_models.knn.options import KnnOptions
from yett_models.knn.training import train_knn
from yett_models.scaling.reference import coordinates


def board(rows, seed):
    X = np.random.default_rng(seed).random((rows, 2))
    return X, np.where((X * 4).astype(int).sum(axis=1) % 2, "black", "white")


def test_prototypes_beat_as_many_rows_taken_at_random(train, ask):
    (X, y), (fresh, truth) = board(5000, 0), board(2000, 1)
    chosen, drawn = train(X, y, references=150), train(X[:150], y[:150])
    assert len(chosen.parameters.rows) == 150
    assert np.mean(ask(chosen, fresh)[0] != truth) < np.mean(ask(drawn, fresh)[0] != truth) / 2


def test_wrong_labels_are_not_collected(train, ask):
    (X, y), (fresh, truth) = board(5000, 0), board(2000, 1)
    noisy = np.where(np.arange(5000) % 7 == 0, y[::-1], y)
    assert np.mean(ask(train(X, noisy, references=200), fresh)[0] == truth) > 0.9


@pytest.mark.parametrize("neighbours", [1, 5, 15])
def test_rare_class_can_still_win_a_vote(blobs, train, ask, neighbours):
    X, y = blobs(40_000)
    rare = X.max(axis=0) * np.linspace(0.95, 1, 8)[:, None]
    model = train(np.r_[X, rare], [*y, *["rare"] * 8], references=64, neighbours=neighbours)
    assert set(ask(model, rare)[0]) == {"rare"}


def test_flood_of_copies_takes_few_references_and_its_majority_wins(train, ask):
    X = np.r_[np.zeros(3005), np.arange(1, 41)].reshape(-1, 1)
    model = train(X, ["slip"] * 5 + ["flood"] * 3000 + ["other"] * 40, references=100)
    assert len(model.parameters.rows) == 50
    assert ask(model, [[0], [20]])[0].tolist() == ["flood", "other"]


def test_reference_traces_to_its_row_and_the_seed_fixes_the_choice(blobs, train):
    X, y = blobs(900)
    model = train(X, y, references=40)
    rows, knn = model.parameters.rows, model.parameters.integer
    assert len(set(rows)) == 40
    assert (knn.references == coordinates(knn.scaling, 8, model.schema.encode(X[rows]))).all()
    assert [model.classes[number] for number in knn.classes] == y[rows].tolist()
    assert train(X, y, references=40).fingerprint == model.fingerprint
    assert train(X, y, references=40, seed=1).fingerprint != model.fingerprint


def test_cost_is_reported_beside_a_model_that_holds_every_row(train):
    X, y = board(3000, 0)
    few = train(X, y, references=20, validation=0.2, shift=0).provenance
    every = train(X, y, validation=0.2, shift=0).provenance
    assert "all_rows" not in every
    assert few["all_rows"]["class_accuracy"] == every["validation"]["class_accuracy"]
    assert few["validation"]["class_accuracy"] < few["all_rows"]["class_accuracy"] - 0.1


def test_all_rows_in_parts_answer_as_in_one_even_among_ties(monkeypatch):
    random = np.random.default_rng(0)
    dataset = dataset_from_frame(random.integers(0, 6, (900, 2)), random.integers(2, 6, 900))
    model = train_knn(dataset, KnnOptions(validation=0))
    monkeypatch.setattr(assessment, "MAX_REFERENCES", 50)
    called = assessment.classes_by_all_rows(model.parameters, dataset, dataset)
    assert (called == model.judge(dataset.records).class_index).all()


@pytest.mark.full
def test_kdd_keeps_every_class_and_loses_little(public_data):
    model = train_knn(read_dataset(public_data / "kdd99/kddcup.data_10_percent.gz"), KnnOptions())
    knn, report = model.parameters.integer, model.provenance
    assert knn.references.shape == (4096, 64)
    assert np.bincount(knn.classes, minlength=23).min() >= 2
    assert report["validation"]["class_accuracy"] > report["all_rows"]["class_accuracy"] - 0.002


def test_training_says_when_a_single_neighbour_would_do_better(train, caplog):
    X, y = board(3000, 0)
    train(X, y, references=1000, validation=0.2)
    train(X, y, references=24, validation=0.2, neighbours=1)
    assert not caplog.text
    train(X, y, references=24, validation=0.2)
    one = train(X, y, references=24, validation=0.2, neighbours=1).provenance["validation"]
    assert f"K = 1 gives {one['class_accuracy']:.1%}" in caplog.text
