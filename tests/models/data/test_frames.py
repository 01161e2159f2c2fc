import numpy as np
import pyarrow as pa
import pytest

from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.errors import DataError

COLUMNS = {"proto": ["tcp", "udp", "tcp", None], "size": [1.5, None, np.inf, 4]}
ROWS = list(zip(*COLUMNS.values(), strict=True))
LABELS = ["normal", "scan", "scan", "normal"]
VALUES = [[2, 1.5], [3, np.nan], [2, np.inf], [np.nan, 4]]
FRAMES = {
    "arrow": pa.table(COLUMNS),
    "arrow slices": pa.concat_tables([pa.table(COLUMNS)] * 2).slice(4),
    "dict": COLUMNS,
    "rows": ROWS,
    "objects": np.array(ROWS, object),
    "strings": np.array([["" if cell is None else cell for cell in row] for row in ROWS], str),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_every_kind_of_frame_gives_the_same_values(kind):
    dataset = dataset_from_frame(FRAMES[kind], LABELS)
    np.testing.assert_array_equal(dataset.values, VALUES)
    assert dataset.attack.tolist() == [False, True, True, False]
    for other in FRAMES.values():
        np.testing.assert_array_equal(values_from_frame(other, dataset.schema), VALUES)


def test_a_pandas_frame_gives_the_same_values():
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(COLUMNS, index=[9, 3, 5, 1])
    labels = pandas.Series(LABELS, name="kind", dtype="category")
    for typed in (frame, frame.astype({"proto": "category", "size": "Float64"})):
        dataset = dataset_from_frame(typed, labels)
        np.testing.assert_array_equal(dataset.values, VALUES)
        assert dataset.label == "kind"


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_durations_are_seconds_whatever_their_unit(unit):
    durations = pa.array([3, None], pa.duration("s")).cast(pa.duration(unit))
    np.testing.assert_array_equal(
        dataset_from_frame({"d": durations}, [0, 1]).values, [[3], [np.nan]]
    )


def test_nulls_keep_their_rows_in_a_slice_of_an_arrow_table():
    schema = dataset_from_frame(COLUMNS, LABELS).schema
    np.testing.assert_array_equal(values_from_frame(FRAMES["arrow"].slice(1), schema), VALUES[1:])


def test_named_columns_match_in_any_order_and_identifiers_are_left_out():
    dataset = dataset_from_frame({"id": [1, 2, 3, 4]} | COLUMNS, np.array([0, 1, 1, 0]))
    assert (list(dataset.left_out), dataset.benign) == (["id"], ("0",))
    reordered = {"SIZE": COLUMNS["size"], "Proto": COLUMNS["proto"]}
    np.testing.assert_array_equal(values_from_frame(reordered, dataset.schema), VALUES)


def test_an_array_keeps_every_column():
    array = np.column_stack([np.arange(100), np.full(100, np.nan)])
    np.testing.assert_array_equal(dataset_from_frame(array, np.arange(100) % 2).values, array)


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (np.zeros((2, 3)), "X has 3 columns, and the model needs 2"),
        (np.zeros(2), "rows and columns"),
        (np.zeros((0, 2)), "X is empty"),
        ([["tcp", 1], ["tcp", "big"]], "X, row 2, column 'size': 'big' is not a number"),
        ({"proto": ["tcp"], "sizes": [1]}, "closest: 'sizes'"),
    ],
)
def test_a_frame_that_does_not_fit_is_refused(frame, message):
    with pytest.raises(DataError, match=message):
        values_from_frame(frame, dataset_from_frame(COLUMNS, LABELS).schema)


def test_each_row_needs_one_label():
    with pytest.raises(DataError, match="X has 4 rows, and y has 3"):
        dataset_from_frame(COLUMNS, LABELS[:3])
