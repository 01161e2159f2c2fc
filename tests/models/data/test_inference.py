import numpy as np
import pytest

from yett_models import codes
from yett_models.data import read_dataset, read_records
from yett_models.data.labels import benign_classes
from yett_models.errors import DataError

ROWS = range(120)
SIZES = [n * 37 % 101 for n in ROWS]
LABELS = [("normal", "scan", "flood")[n % 3] for n in ROWS]


@pytest.fixture
def save(write):
    def columns_as_csv(columns, header=True, name="flows.csv"):
        pairs = list(columns.items()) if isinstance(columns, dict) else columns
        rows = zip(*([key] * header + list(cells) for key, cells in pairs), strict=True)
        return write("".join(",".join(map(str, row)) + "\n" for row in rows), name)

    return columns_as_csv


def records(paths, schema, **options):
    return np.concatenate([chunk.records for chunk in read_records(paths, schema, **options)])


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("id", SIZES, "identifies a row"),
        (" Flow ID", SIZES, "identifies a row"),
        ("", SIZES, "identifies a row"),
        ("n", ROWS, "identifies a row"),
        ("ticket_id", [n * 7 for n in ROWS], "identifies a row"),
        ("token", [f"t{n}" for n in ROWS], "identifies a row"),
        ("Source IP", SIZES, "identifies a host"),
        ("IPV4_DST_ADDR", SIZES, "identifies a host"),
        ("peer", [f"192.0.2.{n % 4}" for n in ROWS], "identifies a host"),
        ("peer", [f"2001:db8::{n % 4}" for n in ROWS], "identifies a host"),
        ("sport", SIZES, "source port"),
        ("id.orig_p", SIZES, "source port"),
        ("Stime", SIZES, "timestamp"),
        ("opened", [f"2024-03-0{n % 4 + 1} 10:00" for n in ROWS], "timestamp"),
        ("capture_time", [1_700_000_000_000 + size for size in SIZES], "timestamp"),
        ("attack_cat", SIZES, "gives the answer away"),
        ("family", [label.replace("flood", "scan") for label in LABELS], "gives the answer away"),
        ("type", [int(label != "normal") for label in LABELS], "gives the answer away"),
        ("spare", [""] * len(ROWS), "is empty"),
    ],
)
def test_a_column_unfit_to_learn_from_is_left_out_unless_kept(name, cells, reason, save):
    paths = save({name: cells, "size": SIZES, "label": LABELS})
    dataset = read_dataset(paths)
    assert dataset.schema.names == ["size"]
    [(column, why)] = dataset.left_out.items()
    assert reason in why
    assert read_dataset(paths, keep=[column]).schema.names == [column, "size"]


def test_features_that_only_sound_like_identifiers_stay(save):
    names = ["Destination Port", "idle_time", "dst_host_count", "ct_src_dport_ltm", "vlan_id", "y"]
    columns = {name: [size % 9 for size in SIZES] for name in names}
    assert read_dataset(save(columns | {"label": LABELS})).schema.names == names


def test_a_dropped_column_is_not_checked(save):
    paths = save({"size": SIZES, "odd": [*SIZES[1:], "x"], "label": LABELS})
    assert read_dataset(paths, drop=["ODD"]).schema.names == ["size"]


def test_a_repeated_name_is_numbered_and_left_out_only_if_its_cells_repeat(save):
    dataset = read_dataset(
        save([("a", SIZES), ("a", SIZES), ("a", SIZES[::-1]), ("label", LABELS)])
    )
    assert dataset.schema.names == ["a", "a.2"]
    assert dataset.left_out == {"a.1": "repeats 'a'"}


def test_names_that_differ_only_in_case_are_never_confused(save):
    dataset = read_dataset(save({"x": SIZES, "X": SIZES[::-1], "label": LABELS}))
    swapped = save({"X": SIZES[::-1], "x": SIZES})
    assert np.array_equal(records(swapped, dataset.schema), dataset.records)
    with pytest.raises(DataError, match="no column 'X'"):
        records(save({"x": SIZES, "z": SIZES}), dataset.schema)


def test_the_label_is_found_by_name_or_by_its_benign_class(save):
    assert read_dataset(save({"Class": LABELS, "size": SIZES})).label == "Class"
    assert read_dataset(save({"traffic": LABELS, "size": SIZES})).label == "traffic"


def test_an_unclear_label_is_refused_until_it_is_named(save):
    paths = save({"size": SIZES, "label": LABELS, "class": LABELS})
    with pytest.raises(DataError, match="could be 'label' or 'class'; name it with --label"):
        read_dataset(paths)
    assert list(read_dataset(paths, label="CLASS").left_out) == ["label"]
    with pytest.raises(DataError, match="no column that is clearly the label"):
        read_dataset(save({"a": SIZES, "b": SIZES}))
    with pytest.raises(DataError, match="no column that is clearly the label"):
        read_dataset(save({"a": SIZES, "b": [n / 7 for n in ROWS]}, header=False))


@pytest.mark.parametrize(
    ("classes", "named", "harmless"),
    [
        (["normal.", "smurf."], [], ("normal.",)),
        (["DDoS", "BENIGN"], [], ("BENIGN",)),
        (["0", "1"], [], ("0",)),
        (["0.0", "1.0"], [], ("0.0",)),
        (["0", "1", "2"], [], ()),
        (["True", "False"], [], ("False",)),
        (["normal", "Web", "Mail"], ["web", " MAIL", "absent"], ("Web", "Mail")),
    ],
)
def test_benign_classes_are_those_named_or_the_usual_ones(classes, named, harmless):
    assert benign_classes(classes, named) == harmless


def test_a_misspelt_benign_class_is_refused_with_the_labels_there_are(save):
    with pytest.raises(DataError, match=r"'norml'.* holds 'flood', 'normal', 'scan'"):
        read_dataset(save({"size": SIZES, "label": LABELS}), benign=["norml"])


def test_rows_with_no_label_are_skipped_in_training_and_judged_in_detection(save, caplog):
    paths = save({"size": [5, 3, 8], "label": ["normal", "", "scan"]})
    dataset = read_dataset(paths)
    assert dataset.values.tolist() == [[5], [8]]
    assert caplog.messages == ["skipped 1 row with no label"]
    chunks = read_records(paths, dataset.schema, label="label")
    assert [x for chunk in chunks for x in chunk.labels.to_pylist()] == ["normal", None, "scan"]


def test_missing_infinite_and_unseen_values_get_their_codes(save):
    schema = read_dataset(save({"size": [1, 0], "label": LABELS[:2]})).schema
    cells = ["", "NaN", "n/a", "?", "-", "Infinity", "inf", "-Infinity", "0", "1"]
    assert records(save({"size": cells, "other": SIZES[:10]}), schema)[:, 0].tolist() == [
        *[codes.MISSING] * 5,
        *[codes.POSITIVE_INFINITY] * 2,
        *[codes.NEGATIVE_INFINITY, codes.ZERO, codes.ZERO + 1024],
    ]
    trained = save({"service": ["http", "http", "http", "-", "-", "6"], "label": LABELS[:6]})
    cells = [" HTTP ", "-", "6.0", "gopher", "", "NA"]
    schema = read_dataset(trained).schema
    found = records(save({"service": cells, "size": SIZES[:6]}), schema)[:, 0].tolist()
    assert found == [2, 3, 4, codes.UNSEEN, codes.MISSING, codes.MISSING]


def test_a_column_is_typed_by_all_its_rows_and_not_its_first(save, small_blocks):
    late_text = [7] * 400 + ["tcp"] * 600
    late_fraction = [1] * 999 + [1.5]
    dataset = read_dataset(save({"a": late_text, "b": late_fraction, "label": ["x"] * 1000}))
    assert dataset.schema.features[0].categories == ("tcp", "7")
    assert dataset.values[[0, -1]].tolist() == [[3, 1], [2, 1.5]]


def test_categories_beyond_the_commonest_thousand_are_unseen(save):
    cells = [f"rare{n}" for n in range(200)] + [f"s{n}" for n in range(1000)] * 2
    dataset = read_dataset(save({"service": cells, "label": ["x"] * len(cells)}))
    assert len(dataset.schema.features[0].categories) == 1000
    assert (dataset.records[:, 0] == codes.UNSEEN).tolist() == [True] * 200 + [False] * 2000


def test_a_record_holds_1024_features_and_no_more(save):
    columns = {f"f{n}": [n, n + 2] for n in range(1025)} | {"label": LABELS[:2]}
    assert read_dataset(save(columns), drop=["f0"]).values[0].tolist() == list(range(1, 1025))
    with pytest.raises(DataError, match="1,025 features, and a record holds 1,024"):
        read_dataset(save(columns))


def test_a_measurement_named_as_the_label_is_refused(save):
    with pytest.raises(DataError, match="over 1,000 different labels in column 'b'"):
        read_dataset(save({"a": [1] * 1001, "b": range(1001)}), label="b")


@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_table_with_no_header_is_read_without_its_label(place, save):
    features = [("a", SIZES), ("b", SIZES[::-1])]
    labelled = [*features[:place], ("label", LABELS), *features[place:]]
    dataset = read_dataset(save(labelled, header=False))
    chunks = list(read_records(save(features, False), dataset.schema, usual_label=dataset.label))
    assert np.array_equal(np.concatenate([chunk.records for chunk in chunks]), dataset.records)
    assert chunks[0].labels is None


def test_a_dropped_last_column_does_not_shift_a_table_with_no_header(save):
    features = [("a", SIZES), ("b", SIZES[::-1]), ("c", [n % 7 for n in ROWS])]
    labelled = save([("label", LABELS), *features], False, "labelled.csv")
    dataset = read_dataset(labelled, drop=["column_4"])
    for paths in (labelled, save(features, False)):
        found = records(paths, dataset.schema, usual_label=dataset.label)
        assert np.array_equal(found, dataset.records)


@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("lost", [0, 2])
def test_a_table_with_no_header_that_lost_a_feature_is_refused(place, lost, save):
    columns = [("a", SIZES), ("b", SIZES[::-1]), ("c", [n % 7 for n in ROWS])]
    gone = columns[lost]
    columns.insert(place, ("label", [n % 2 for n in ROWS]))
    dataset = read_dataset(save(columns, False), label=f"column_{place + 1}")
    columns.remove(gone)
    usual = {"usual_label": dataset.label, "usual_classes": dataset.classes}
    with pytest.raises(DataError, match="looks like the label, so a feature may be missing"):
        records(save(columns, False), dataset.schema, **usual)
    with pytest.raises(DataError, match="3 columns, and the training table had 4"):
        records(save(columns, False), dataset.schema, label="column_3")


def test_a_table_with_no_header_that_gained_a_column_is_refused(save):
    dataset = read_dataset(save({"a": SIZES, "label": LABELS}, False))
    wider = save({"n": ROWS, "a": SIZES, "label": LABELS}, False)
    with pytest.raises(DataError, match="3 columns, and the training table had 2"):
        records(wider, dataset.schema, usual_label=dataset.label)
    with pytest.raises(DataError, match="3 columns, and the training table had 2"):
        read_dataset(wider, schema=dataset.schema)


def test_tables_with_no_header_must_be_as_wide_as_each_other(save):
    narrow = save({"a": SIZES, "label": LABELS}, False, "a.csv")
    wide = save({"a": SIZES, "b": SIZES, "label": LABELS}, False, "b.csv")
    with pytest.raises(DataError, match=r"b\.csv has 3 columns and .*a\.csv has 2"):
        read_dataset(narrow + wide)


def test_a_given_schema_is_used_as_it_is(save):
    train = read_dataset(save({"proto": ["tcp", "udp"], "size": [1, 2], "label": LABELS[:2]}))
    paths = save({"Size": [9, 4], "label": LABELS[1:3], "Proto": ["udp", "icmp"]})
    test = read_dataset(paths, schema=train.schema, benign=train.benign)
    assert test.schema is train.schema
    assert test.values.tolist() == [[3, 9], [codes.UNSEEN, 4]]
    assert test.attack.all()
