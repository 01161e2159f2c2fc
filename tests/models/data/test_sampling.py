import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.data.refitting import divide
from yett_models.data.sampling import fold_numbers, held_out
from yett_models.data.synthetic import traffic

SIZES = st.lists(st.integers(1, 60), min_size=1, max_size=8)


def shuffled_target(sizes):
    return np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))


@given(SIZES, st.floats(0.01, 0.99), st.integers(0, 99))
def test_each_class_keeps_its_share_and_a_row_on_both_sides(sizes, share, seed):
    target = shuffled_target(sizes)
    flags = held_out(target, share, np.random.default_rng(seed))
    for size, held in zip(sizes, np.bincount(target, flags), strict=True):
        assert abs(held - size * share) <= 1
        assert 0 < held < size if size > 1 else held == 0


def test_roundings_of_many_classes_do_not_add_up():
    assert held_out(shuffled_target([5] * 100), 0.5, np.random.default_rng(0)).sum() == 250


@given(SIZES, st.integers(2, 12), st.integers(0, 99))
def test_folds_are_even_in_all_and_in_each_class(sizes, folds, seed):
    target = shuffled_target(sizes)
    numbers = fold_numbers(target, folds, np.random.default_rng(seed))
    for rows in (numbers, *(numbers[target == n] for n in range(len(sizes)))):
        assert np.ptp(np.bincount(rows, minlength=folds)) <= 1


def test_divided_rows_are_as_if_the_training_rows_had_been_read_alone():
    frame = traffic(300, seed=3).to_pandas()
    labels = frame.pop("label")
    tested = np.arange(300) % 3 == 0
    frame["drift"] = np.where(tested, 1e-9, 5000.5 + np.arange(300) % 4)
    frame["site"] = np.where(tested, "new", np.array(["b", "a", "c", None])[np.arange(300) % 4])
    whole = dataset_from_frame(frame, labels)
    before = whole.values.copy()

    train, test = divide(whole, tested)
    alone = dataset_from_frame(frame[~tested], labels[~tested])
    assert train.schema == alone.schema != whole.schema
    np.testing.assert_array_equal(train.values, alone.values)
    np.testing.assert_array_equal(test.values, values_from_frame(frame[tested], alone.schema))
    np.testing.assert_array_equal(whole.values, before)
