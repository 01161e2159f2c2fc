import io
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tests.support.images import bars, idx_bytes, save_idx
from yett_models.data import (
    array_table,
    dataset_from_frame,
    read_dataset,
    read_records,
    values_from_frame,
)
from yett_models.data.description import describe_data
from yett_models.errors import DataError
from yett_models.image import Image, parse_shape
from yett_models.schema import Schema

X, Y = bars(40, classes=4)
FLAT = X.reshape(40, -1)
SCHEMA = dataset_from_frame(X, Y).schema
IMAGES, LABELS = "train-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz"
QUICK = settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(array_table, "_BATCH_CELLS", 1024)
    save_idx(IMAGES, X)
    save_idx(LABELS, Y)


def assert_holds(dataset, images=X, labels=Y):
    assert np.array_equal(dataset.values, images.reshape(len(images), -1))
    assert [dataset.classes[n] for n in dataset.target] == list(map(str, labels))


def streamed(paths, schema=SCHEMA, **options):
    chunks = list(read_records(paths, schema, usual_label="label", **options))
    labels = [n for chunk in chunks if chunk.labels is not None for n in chunk.labels.to_pylist()]
    return np.concatenate([chunk.records for chunk in chunks]), labels


def save_csv(rows, header=""):
    np.savetxt("pixels.csv", rows, "%d", ",", header=header, comments="")
    return "pixels.csv"


@pytest.mark.parametrize("paths", [[IMAGES, LABELS], [LABELS, IMAGES], [IMAGES]])
def test_labels_are_found_in_either_order_or_beside_the_images(paths):
    dataset = read_dataset(paths)
    assert_holds(dataset)
    assert dataset.schema.image == Image((8, 6, 1), 255)
    assert dataset.benign == ()


def test_usual_names_outweigh_the_order_of_files():
    other, its_labels = bars(40, seed=1)
    paths = [IMAGES, save_idx("t-images", other), save_idx("t-labels", its_labels), LABELS]
    assert_holds(read_dataset(paths), np.concatenate([X, other]), [*Y, *its_labels])


@QUICK
@given(
    arrays(
        st.sampled_from(["u1", "i1", "i2", "i4", "f4", "f8"]),
        st.tuples(st.integers(1, 30), st.integers(2, 5), st.integers(2, 5), st.integers(1, 3)),
        elements=st.integers(0, 127),
    ),
    st.sampled_from(["a.idx", "a.gz", "C", "F", "npz"]),
)
def test_every_kind_of_file_gives_pixels_in_row_order(images, kind):
    labels = np.arange(len(images)) % 3
    np.save("b.npy", labels)
    if kind == "npz":
        np.savez_compressed("a.npz", images, labels)
        paths = ["a.npz"]
    elif kind in "CF":
        np.save("a.npy", np.asarray(images, order=kind))
        paths = ["a.npy", "b.npy"]
    else:
        paths = ["b.npy", save_idx(kind, images)]
    dataset = read_dataset(paths)
    assert_holds(dataset, images, labels)
    assert dataset.schema.image.shape == images.shape[1:]
    by_column = [
        f.encode(v) for f, v in zip(dataset.schema.features, dataset.values.T, strict=True)
    ]
    assert np.array_equal(streamed(paths, dataset.schema)[0], np.transpose(by_column))


@pytest.mark.parametrize(
    "labels", [Y, Y[:, None], np.eye(4)[Y], Y.astype(str), Y.astype(bytes), Y.astype(float)]
)
@pytest.mark.parametrize("keys", ["x y", "images labels", "X_train y_train", "trainX trainY"])
def test_an_archive_names_its_arrays_in_the_usual_ways(keys, labels):
    np.savez("set.npz", names=np.array(["a"]), **dict(zip(keys.split(), (X, labels), strict=True)))
    assert_holds(read_dataset("set.npz"))


def test_classes_are_the_labels_only_if_no_other_array_is():
    np.savez("set.npz", x=X, y=Y, classes=list("abcd"))
    assert_holds(read_dataset("set.npz"))
    np.savez("set.npz", x=X, classes=Y, names=list("abcd"))
    assert_holds(read_dataset("set.npz"))


@pytest.mark.parametrize("paths", [["x.npy"], ["x.npy", "y.npy"], ["y.npy", "x.npy"]])
@pytest.mark.parametrize("images", [X, FLAT])
def test_one_hot_labels_are_known_by_their_name(paths, images):
    np.save("x.npy", images)
    np.save("y.npy", np.eye(4)[Y])
    assert_holds(read_dataset(paths))


def test_an_archive_of_one_array_pairs_like_any_other_file():
    np.savez("k-imgs.npz", X)
    np.savez("k-labels.npz", Y)
    assert_holds(read_dataset("k-imgs.npz"))
    assert_holds(read_dataset([LABELS, "k-imgs.npz"]))


def test_training_and_detection_each_read_their_own_part(caplog):
    np.savez("set.npz", x_train=X[:30], y_train=Y[:30], x_test=X[30:], y_test=Y[30:])
    assert_holds(read_dataset("set.npz"), X[:30], Y[:30])
    assert "reading x_train of set.npz" in caplog.text
    assert streamed("set.npz")[1] == list(map(str, Y[30:]))
    assert_holds(read_dataset("set.npz:test"), X[30:], Y[30:])
    with pytest.raises(DataError, match=r"no part named 'val'; give set.npz:train or set.npz:test"):
        read_dataset("set.npz:val")


@pytest.mark.parametrize(
    "content, message",
    [
        ({"a": X, "b": X, "c": Y}, "no telling which are the images"),
        ({"x": X, "images": X, "y": Y}, "no telling which are the images"),
        ({"x": X, "y": Y[:39]}, "has 40 images, and .* has 39 labels"),
        ({"x": X, "y": Y + 0.5}, "continuous values"),
        ({"x": X, "y": FLAT}, "one label for each row"),
        ({"x": X, "y": Y.astype(object)}, "pickled objects"),
        ({"x": X}, "has no labels"),
        ({"y": Y}, "give the images too"),
        ({"x": X[:0], "y": Y[:0]}, "no data rows"),
        ({"x": X * 1j, "y": Y}, "complex128"),
        ({"x": X[..., None, None], "y": Y}, "images need a count"),
        ({"x": np.zeros((40, 32, 32, 3)), "y": Y}, "32x32x3, which is 3,072 values"),
    ],
)
def test_a_bad_archive_is_refused_with_the_cause(content, message):
    np.savez("set.npz", **content)
    with pytest.raises(DataError, match=message):
        read_dataset("set.npz")


@pytest.mark.parametrize("name", ["a.idx", "a.gz"])
@pytest.mark.parametrize(
    "claimed, message",
    [
        ((41, 8, 6), "cut short: its header promises 41x8x6 values in 1,968 bytes, and 1,920"),
        ((39, 8, 6), "damaged: .* and more follow"),
        ((2**32 - 1, 32, 32), "cut short: its header promises 4294967295x32x32"),
        ((40, 2**31, 2**31), "cut short|a record holds 1,024"),
    ],
)
def test_a_header_is_not_taken_at_its_word(name, claimed, message):
    with pytest.raises(DataError, match=message):
        describe_data(save_idx(name, X, claimed))


def test_labels_that_promise_gigabytes_are_cut_short():
    with pytest.raises(DataError, match=r"labels.* is cut short"):
        read_dataset([IMAGES, save_idx(LABELS, Y.astype("f8"), (2**32 - 1,))])


@QUICK
@given(st.sampled_from(["idx", "gz", "npy", "npz"]), st.floats(0, 0.999) | st.floats(0, 0.06))
def test_a_file_cut_anywhere_is_refused(kind, share):
    whole = io.BytesIO()
    (np.save if kind == "npy" else np.savez)(whole, X)
    data = {"idx": idx_bytes(X), "gz": Path(IMAGES).read_bytes()}.get(kind, whole.getvalue())
    Path("cut").write_bytes(data[: int(len(data) * share)])
    with pytest.raises(DataError, match="cut"):
        streamed("cut")


def test_spare_labels_are_not_guessed_at():
    with pytest.raises(DataError, match="no telling which images b labels"):
        read_dataset([IMAGES, LABELS, save_idx("b", Y)])


@pytest.mark.parametrize(
    "images, has",
    [
        (X.transpose(0, 2, 1), "images of 6x8"),
        (np.zeros((2, 9, 9)), "images of 9x9"),
        (X.reshape(40, 8, 3, 2), "images of 8x3x2"),
        (FLAT[:, 1:], "rows of 47 values"),
    ],
)
@pytest.mark.parametrize("schema", [SCHEMA, Schema(SCHEMA.features)])
def test_images_of_another_shape_are_refused(images, has, schema):
    np.save("a.npy", images)
    with pytest.raises(DataError, match=f"a.npy has {has}, and the model needs images of 8x6$"):
        streamed("a.npy", schema)
    with pytest.raises(DataError, match="X has"):
        values_from_frame(images, schema)


@pytest.mark.parametrize("images", [X, FLAT, X[..., None], X[:, None]])
def test_the_same_pixels_in_another_array_need_no_labels(images):
    np.save("a.npy", images)
    records, labels = streamed("a.npy")
    assert np.array_equal(records, SCHEMA.encode(FLAT)) and not labels
    assert np.array_equal(values_from_frame(images.tolist(), SCHEMA), FLAT)


@pytest.mark.parametrize("header", ["", "kind," + ",".join(f"p{n}" for n in range(48))])
def test_a_table_of_pixels_and_an_array_read_each_others_schema(header):
    images = X.copy()
    images[:, -1, -1] = 0
    flat = images.reshape(40, -1)
    table = save_csv(np.column_stack([Y, flat]), header.replace("kind", "label"))
    dataset = read_dataset(table, shape="8x6")
    assert_holds(dataset, images)
    for path, schema in [(table, SCHEMA), (save_idx(IMAGES, images), dataset.schema)]:
        records, labels = streamed(path, schema)
        assert np.array_equal(records, schema.encode(flat)) and labels == list(map(str, Y))
    with pytest.raises(DataError, match="needs images of 8x6"):
        streamed(save_idx("a", X.reshape(40, 6, 8)), dataset.schema)


def test_a_table_that_does_not_make_the_image_is_refused():
    table = save_csv(np.column_stack([Y, FLAT]))
    with pytest.raises(DataError, match="could be column_1 or column_49; name it with --label"):
        read_dataset(table, shape="8x6")
    with pytest.raises(DataError, match="48 features, and images of 7x7 have 49"):
        read_dataset(table, shape="7x7", label="column_1")
    with pytest.raises(DataError, match="images of 8x6, and --shape needs images of 6x8"):
        read_dataset(IMAGES, shape=(6, 8))
    with pytest.raises(DataError, match="46 columns, and the model needs images of 8x6"):
        streamed(save_csv(FLAT[:, 2:]))
    with pytest.raises(DataError, match="no column 'pixel_r1c1'"):
        streamed(save_csv(FLAT, ",".join(["other", *SCHEMA.names[1:]])))


def test_flat_rows_are_a_table_unless_given_a_shape():
    np.savez("a.npz", x=FLAT, y=Y)
    plain = read_dataset("a.npz")
    assert_holds(plain)
    assert plain.schema.image is None
    assert streamed("a.npz", plain.schema)[1] == list(map(str, Y))
    assert read_dataset("a.npz", shape="8x6").schema == SCHEMA


@pytest.mark.parametrize("text", ["28", "0x3", "axb", "2x2x2x2", "33x32", "-1x4", 28])
def test_a_bad_shape_is_refused(text):
    with pytest.raises(DataError, match="shape"):
        parse_shape(text)


def test_pixels_on_another_scale_are_pointed_out_once(caplog):
    streamed(IMAGES)
    assert not caplog.messages
    np.save("a.npy", X / 255)
    streamed("a.npy")
    (message,) = caplog.messages
    assert "the pixels of a.npy reach" in message and "the model's reach 255" in message


def test_images_are_described_as_one_column():
    found = describe_data(IMAGES)
    (pixels,) = found.columns
    assert (found.rows, found.shape, found.classes["3"]) == (40, (8, 6, 1), 10)
    assert (pixels.minimum, pixels.maximum, pixels.bits) == (0, 255, 8)
