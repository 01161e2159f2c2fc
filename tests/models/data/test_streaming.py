import subprocess
import sys

import pytest
from pyarrow import csv, parquet

from yett_models.data.synthetic import traffic

# VmHWM, unlike getrusage, does not inherit the peak of the process that started this one.
STREAM = """
import re, sys
from yett_models.data import read_dataset, read_records
schema = read_dataset([sys.argv[1]]).schema
rows = sum(map(len, read_records([sys.argv[2]], schema, usual_label="label")))
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(rows, peak, int("pandas" in sys.modules))
"""


@pytest.mark.parametrize("save", [csv.write_csv, parquet.write_table])
def test_ten_times_the_rows_stream_in_about_the_same_memory_and_without_pandas(save, tmp_path):
    table, peaks = traffic(1_000_000, 1), []
    save(table.slice(0, 500), tmp_path / "train")
    for rows in (100_000, 1_000_000):
        save(table.slice(0, rows), tmp_path / "test")
        command = [sys.executable, "-c", STREAM, tmp_path / "train", tmp_path / "test"]
        read, peak, pandas = map(int, subprocess.check_output(command).split())
        assert (read, pandas) == (rows, 0)
        peaks.append(peak)
    assert peaks[1] < 1.5 * peaks[0]
