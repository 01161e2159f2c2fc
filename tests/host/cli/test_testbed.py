"""`yett testbed`. But for the last test, stand-ins take the place of synthesis and routing."""

import csv
import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from litex_boards.platforms import lambdaconcept_ecpix5
from sklearn.datasets import load_iris
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from tests.host.cli.test_flash import ecp5
from yett import YettError, build_testbed, testbed
from yett_models.errors import ToolError
from yett_soc import routing, synthesis
from yett_soc.boards.bit_files import check_bitstream
from yett_soc.boards.catalogue import BOARDS
from yett_soc.testbed import bitstream, simulation

TESTBED = "testbed train.csv test.csv"
IRIS = load_iris()
SPECIES = IRIS.target_names[IRIS.target]


def write(path, values, labels):
    with Path(path).open("w", newline="") as file:
        header = [*(f"x{n}" for n in range(values.shape[1])), "label"]
        rows = ([*row, label] for row, label in zip(values.tolist(), labels, strict=True))
        csv.writer(file).writerows([header, *rows])


@pytest.fixture(autouse=True)
def iris(workspace):
    write("train.csv", IRIS.data[::2], SPECIES[::2])
    write("test.csv", IRIS.data[1::2], SPECIES[1::2])


class Tools:
    """`seen` has the sources that synthesis was given, and the constraints."""

    def __init__(self):
        self.cells, self.mhz, self.constraint = Counter(LUT4=900), 90, 50
        self.seen, self.routes = {}, 0

    def synthesise(self, folder, sources, top):
        files = [*(folder / name for name in (*sources, "top.lpf")), *folder.glob("*.init")]
        self.seen = {file.name: file.read_text() for file in files}
        return self.cells

    def run(self, program, arguments, purpose, folder, watch=None):
        if program == "ecppack":
            (folder / "top.bit").write_bytes(ecp5())
            return
        assert "--timing-allow-fail" not in arguments
        self.routes += 1
        cells = ("TRELLIS_COMB", "TRELLIS_FF", "DP16KD", "MULT18X18D")
        report = {
            "fmax": {"$glbnet$sys_clk": {"achieved": self.mhz, "constraint": self.constraint}},
            "utilization": {cell: {"used": 7} for cell in cells},
            "critical_paths": [],
        }
        (folder / "report.json").write_text(json.dumps(report))
        if self.mhz < self.constraint:
            raise ToolError("too slow")


@pytest.fixture
def stand_ins(monkeypatch, tmp_path):
    """Their bitstreams get a cache of their own, and the simulator keeps the usual one."""
    stand_ins, implement = Tools(), bitstream.implement

    def apart(*arguments):
        with monkeypatch.context() as patch:
            patch.setenv("YETT_CACHE", str(tmp_path / "cache"))
            return implement(*arguments)

    monkeypatch.setattr(bitstream, "implement", apart)
    monkeypatch.setattr(synthesis, "synthesise", stand_ins.synthesise)
    monkeypatch.setattr(routing, "run_program", stand_ins.run)
    return stand_ins


def test_iris_has_as_many_successes_as_with_scikit_learn(yett):
    result = yett(f"{TESTBED} --json").json
    peer = make_pipeline(MinMaxScaler(), KNeighborsClassifier(5)).fit(IRIS.data[::2], SPECIES[::2])
    right = (peer.predict(IRIS.data[1::2]) == SPECIES[1::2]).sum()
    assert (result["samples_done"], result["successes"]) == (75, right)
    assert (result["capacity"]["neighbours"], result["bitstream"]) == (5, None)
    assert sorted(path.name for path in Path("testbed").iterdir()) == sorted(result["files"])
    assert f"{right} successes in 75 samples" in yett(TESTBED).out


def test_the_clock_is_the_only_input(yett):
    assert yett(TESTBED).status == 0
    verilog = Path("testbed/yett_testbed.v").read_text()
    ports = re.findall(r"(input|output) +\w+ +(\[\d+:0\])? *(\w+)", verilog)
    assert sorted(ports) == [
        ("input", "", "clk"),
        ("output", "", "done"),
        ("output", "", "training_mode"),
        ("output", "[15:0]", "samples_done"),
        ("output", "[15:0]", "successes"),
    ]


def test_labels_count_as_they_do_in_detect(yett):
    labels = [f"{name.upper()}." for name in SPECIES[:60]] + ["rose"] * 15 + [""] * 9
    write("test.csv", IRIS.data[:84], labels)
    assert yett("train knn train.csv -o iris.yett").status == 0
    classes = yett("detect iris.yett test.csv --device reference --json").json["classes"]
    outcome = yett(f"{TESTBED} --json")
    assert outcome.json["samples_done"] == 75
    assert outcome.json["successes"] == sum(count["right"] for count in classes.values()) > 50
    assert all(words in outcome.err for words in ("left out 9", "15 test rows have labels"))


def test_one_row_on_a_core_of_the_users_size(yett):
    write("test.csv", IRIS.data[:1], SPECIES[:1])
    result = yett(f"{TESTBED} -k 1 --bits 6,12,12 --units 2 --span 1 --json").json
    sizes = [result["capacity"][name] for name in ("neighbours", "sum_bits", "units", "span")]
    assert (sizes, result["samples_done"], result["successes"]) == ([1, 12, 2, 1], 1, 1)


def test_a_lattice_model_counts_rows_rightly_called_benign_or_attack(yett):
    confusion = yett("detect model.yett rows.csv --device reference --json").json["confusion"]
    summary = build_testbed("model.yett", "rows.csv", "deep/folder")
    assert summary.successes == confusion["true_negatives"] + confusion["true_positives"]
    assert summary.samples_done == 600


def test_the_files_in_the_folder_are_what_is_simulated(yett, monkeypatch):
    write_files = testbed._write

    def with_another_first_class(folder, *arguments):
        write_files(folder, *arguments)
        rom = folder / "yett_testbed_classes.init"
        rom.write_text("02" + rom.read_text()[2:])

    monkeypatch.setattr(testbed, "_write", with_another_first_class)
    outcome = yett(TESTBED)
    assert outcome.status == 1
    assert "shows samples_done=1 successes=0" in outcome.error


@given(st.lists(st.booleans(), min_size=1, max_size=12), st.data())
def test_any_wrong_step_or_early_end_fails_the_check(right, data):
    rows = [(0, 0, 0, 1, 0), (9, 0, 0, 0, 0)]
    rows += [(9 + n, n, sum(right[:n]), 0, n == len(right)) for n in range(1, len(right) + 1)]
    trace, right = np.array(rows, simulation._ENTRY), np.array(right)
    simulation.check_trace(trace, right)
    step, wrong = data.draw(st.integers(1, len(trace) - 1)), trace.copy()
    wrong[data.draw(st.sampled_from(trace.dtype.names[1:]))][step] ^= 1
    for other in (wrong, trace[:step], np.r_[trace, trace[:1]]):
        with pytest.raises(YettError, match="simulated testbed"):
            simulation.check_trace(other, right)


def test_the_board_gets_the_simulated_files_and_the_documented_pins(yett, stand_ins):
    result = yett(f"{TESTBED} --board ecpix5 --json").json
    assert result["timing_met"]
    assert Path("testbed/ecpix5.bit").samefile(result["bitstream"])
    for name in result["files"]:
        assert stand_ins.seen[name] == Path("testbed", name).read_text()

    constraints, pmods = stand_ins.seen["top.lpf"], dict(lambdaconcept_ecpix5._connectors)
    sites = dict(re.findall(r'LOCATE COMP "(\S+)" SITE "(\w+)"', constraints))
    for name, low, high in (("samples_done", "pmod4", "pmod5"), ("successes", "pmod6", "pmod7")):
        assert [sites[f"{name}[{n}]"] for n in range(16)] == f"{pmods[low]} {pmods[high]}".split()
    assert [sites["training_mode"], sites["done"]] == pmods["pmod0"].split()[:2]
    assert len(set(sites.values())) == constraints.count("LVCMOS33") == 1 + 34 + 4 * 3
    assert 'FREQUENCY NET "sys_clk" 50.0 MHz' in constraints
    assert re.findall(r"input +wire +(\w+)", stand_ins.seen["top.v"]) == ["clk100"]

    assert "yett flash" in yett(f"{TESTBED} --board ecpix5").out
    assert stand_ins.routes == 1
    assert not list(Path("testbed").glob("*.old"))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"mhz": 49}, "timing is not met"),
        ({"constraint": 12}, "did not time the sys clock at 50 MHz"),
        ({"cells": Counter(MULT18X18D=157)}, "less parallel"),
    ],
)
def test_a_failed_build_leaves_no_bitstream(yett, stand_ins, change, cause):
    vars(stand_ins).update(change)
    assert cause in yett(f"{TESTBED} --board ecpix5 --seeds 2").error
    assert not list(Path("testbed").glob("*.bit"))


def test_another_designs_bitstream_is_set_aside(yett):
    assert yett(TESTBED).status == 0
    Path("testbed/ecpix5.bit").write_text("earlier")
    assert yett(TESTBED).status == 0
    assert Path("testbed/ecpix5.bit").exists()
    assert yett("testbed test.csv train.csv").status == 0
    assert [path.name for path in Path("testbed").glob("ecpix5*")] == ["ecpix5.bit.old"]


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [(65_536, "", "65,535 samples"), (60_000, "--board ecpix5", "block RAM of ecpix5")],
)
def test_too_many_rows_are_refused_before_training(yett, rows, options, cause):
    write("test.csv", np.resize(IRIS.data, (rows, 4)), np.resize(SPECIES, rows))
    outcome = yett(f"{TESTBED} {options}")
    assert cause in outcome.error
    assert "yett data split" in outcome.error
    assert "training" not in outcome.err
    assert not Path("testbed").exists()


def test_a_model_that_leaves_the_rows_no_room_is_refused_before_simulation(yett):
    header, *rows = Path("rows.csv").read_text().splitlines()
    words = -(-len(testbed.load_model("model.yett").schema) // 2)
    room = 208 * 18 * 1024 // (32 * words + 8)
    Path("many.csv").write_text("\n".join([header, *(rows * 100)[:room]]))
    assert "block RAMs and the" in yett("testbed model.yett many.csv --board ecpix5").error
    assert not Path("testbed").exists()


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        (f"{TESTBED} -o train.csv", 1, "is a file"),
        (f"{TESTBED} --board arty", 2, "ecpix5"),
        (f"{TESTBED} --units 0", 2, "units must lie between"),
        (f"{TESTBED} --parallelism 2", 2, "sizes a lattice core"),
        ("testbed model.yett rows.csv -k 3", 2, "-k is for training"),
        ("testbed model.yett bare.csv", 1, "needs true labels"),
        ("testbed train.csv roses.csv", 1, "no test row has a class"),
        ("testbed train.csv rows.csv", 1, "x0"),
    ],
)
def test_bad_input_names_the_cause(yett, relabel, line, status, cause):
    relabel("bare.csv", None)
    write("roses.csv", IRIS.data, ["rose"] * 150)
    outcome = yett(line)
    assert (outcome.status, cause in outcome.error) == (status, True)
    assert not Path("testbed").exists()


def test_a_missing_verilator_is_named(yett, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "apt-get install verilator" in yett(TESTBED).error


@pytest.mark.full
def test_the_counters_reach_the_most_samples(yett):
    write("test.csv", np.resize(IRIS.data[:50], (65_535, 4)), ["setosa"] * 65_535)
    result = yett(f"{TESTBED} --json").json
    assert result["samples_done"] == result["successes"] == 65_535


@pytest.mark.full
def test_the_real_tools_build_iris_for_the_ecpix5(yett):
    result = yett(f"{TESTBED} --board ecpix5 --json").json
    assert (result["samples_done"], result["timing_met"]) == (75, True)
    assert result["clocks"]["sys"]["achieved_mhz"] >= result["clocks"]["sys"]["needed_mhz"] == 50
    # The core's multipliers are there, so synthesis did not fold the design away.
    assert result["dsp"] > 0
    check_bitstream(Path(result["bitstream"]), BOARDS["ecpix5"])
