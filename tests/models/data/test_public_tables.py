"""Row counts are those that the data folder's README gives."""

import csv
import gzip

import numpy as np
import pytest
from pyarrow import parquet

from yett_models.data import read_dataset, read_records
from yett_models.errors import DataError

TABLES = {
    "kdd99/kddcup.data_10_percent.gz": (494_021, 97_278, 41),
    "nsl-kdd/KDDTrain+.zip": (125_973, 67_343, 41),
    "nsl-kdd/KDDTest-21.txt.gz": (11_850, 2_152, 41),
    "unsw-nb15/UNSW_NB15_training-set.zip": (82_332, 37_000, 42),
    "cic-ddos2019/parquet/UDPLag-training.parquet": (12_639, 3_748, 77),
    "cic-ddos2019/raw/DrDoS_NTP.csv.gz": (2_435, 274, 79),
    "cic-ddos2019/raw/Portmap.csv": (368, 352, 79),
    "cic-ddos2019/raw/TFTP.csv": (484, 0, 79),
    "cic-ddos2019/raw/*": (15_357, 1_224, 79),
    "cic-ids2017/friday-ddos-head.csv": (299, 299, 78),
    "cic-ids2017/thursday-web-head.csv": (1_006, 999, 77),
    "cic-ids2017/web_attacks_balanced.zip": (7_267, 5_087, 78),
    "uci/iris.data": (150, 0, 4),
    "uci/sonar.all-data": (208, 0, 60),
    "uci/vowel-context.data": (990, 0, 13),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_public_table_is_read_as_it_is(name, public_data):
    paths = sorted(public_data.glob(name))
    dataset = read_dataset(paths)
    assert (len(dataset), (~dataset.attack).sum(), len(dataset.schema)) == TABLES[name]
    streamed = [chunk.records for chunk in read_records(paths, dataset.schema)]
    assert np.array_equal(np.concatenate(streamed), dataset.records)


def test_cicflowmeter_numbers_are_those_in_the_file(public_data):
    path = public_data / "cic-ddos2019/raw/DrDoS_NTP.csv.gz"
    dataset = read_dataset([path])
    with gzip.open(path, "rt") as file:
        rows = csv.DictReader(file, skipinitialspace=True)
        expected = [[float(row[name] or "nan") for name in dataset.schema.names] for row in rows]
    np.testing.assert_array_equal(dataset.values, expected)


def test_parquet_files_are_read_together(public_data):
    paths = sorted(public_data.glob("cic-ddos2019/parquet/*"))
    expected = [parquet.read_table(path)["Flow Duration"].to_numpy() for path in paths]
    assert np.array_equal(read_dataset(paths).values[:, 1], np.concatenate(expected))


def test_logs_and_arff_are_refused_by_their_format(public_data):
    for path in [*public_data.glob("zeek/*"), public_data / "nsl-kdd/KDDTest+.arff.gz"]:
        with pytest.raises(DataError, match=r"is (a Zeek log|JSON|an ARFF file)"):
            read_dataset([path])
