from collections import Counter

import numpy as np
import pytest

from yett_models.data import kdd, read_dataset, read_records
from yett_models.errors import DataError

FEATURES = [f"0,tcp,http,SF,{size},5" + ",0" * 35 for size in (181, 239, 0)]
NAMES = ",".join(kdd.FEATURES)


def lines(*endings, header=None):
    rows = [row + ending for row, ending in zip(FEATURES, endings, strict=True)]
    return "\n".join([header, *rows] if header else rows) + "\n"


KDD = (",normal.", ",normal.", ",smurf.")
NSL = (",normal,21", ",normal,15", ",smurf,18")
LABELLED = {
    "kdd": lines(*KDD),
    "nsl": lines(*NSL),
    "kdd with a header": lines(*KDD, header=NAMES + ",connection_type"),
    "nsl with a header": lines(*NSL, header=NAMES.upper() + ",attack,level"),
    "nsl through pandas": lines(*NSL, header=",".join(map(str, range(43)))),
    "kdd with other names": lines(*KDD, header=",".join(f"f{n}" for n in range(42))),
}


@pytest.mark.parametrize("trained_on", LABELLED)
def test_a_schema_from_any_form_of_kdd_reads_every_other(trained_on, write):
    dataset = read_dataset(write(LABELLED[trained_on]))
    assert len(dataset.schema) == 41
    assert dataset.values[:, 4].tolist() == [181, 239, 0]
    assert (dataset.classes, dataset.benign) == (("normal", "smurf"), ("normal",))
    unlabelled = [lines("", "", ""), lines(",21", ",15", ",18"), lines("", "", "", header=NAMES)]
    for content in [*LABELLED.values(), *unlabelled]:
        chunks = list(read_records(write(content), dataset.schema, usual_label=dataset.label))
        assert np.array_equal(np.concatenate([chunk.records for chunk in chunks]), dataset.records)
        labels = [x for chunk in chunks if chunk.labels for x in chunk.labels.to_pylist()]
        assert labels == ([] if content in unlabelled else ["normal", "normal", "smurf"])


def test_kdd_with_no_label_cannot_train(write):
    with pytest.raises(DataError, match="no column that is clearly the label"):
        read_dataset(write(lines("", "", "")))


def test_a_feature_added_to_kdd_is_not_taken_for_its_label(write):
    content = lines(",dmz,normal", ",lan,normal", ",dmz,smurf", header=NAMES + ",zone,label")
    assert read_dataset(write(content)).schema.names[-1] == "zone"


def test_a_header_outweighs_the_shape(write):
    schema = read_dataset(write(lines(*KDD))).schema
    renamed = lines("", "", "", header=NAMES.replace("dst_bytes", "dst_byte"))
    with pytest.raises(DataError, match="closest: 'dst_byte'"):
        next(read_records(write(renamed), schema))


def test_names_and_categories_are_the_publishers(public_data):
    described = (public_data / "kdd99/kddcup.names").read_text().splitlines()[1:]
    assert list(kdd.FEATURES) == [line.split(":")[0] for line in described]
    words = (public_data / "kdd99/training_attack_types").read_text().split()
    assert [kdd.attack_category(f"{attack}.").lower() for attack in words[::2]] == words[1::2]


def test_category_totals_are_those_of_the_contest(public_data):
    dataset = read_dataset([public_data / "kdd99/corrected.gz"])
    categories = np.array([kdd.attack_category(name) for name in dataset.classes])
    totals = {None: 60_593, "probe": 4_166, "DoS": 229_853, "U2R": 228, "R2L": 16_189}
    assert Counter(categories[dataset.target]) == totals


def test_every_attack_in_nsl_kdd_has_a_category(public_data):
    classes = read_dataset([public_data / "nsl-kdd/KDDTest+.txt.gz"]).classes
    assert [name for name in classes if kdd.attack_category(name) is None] == ["normal"]
