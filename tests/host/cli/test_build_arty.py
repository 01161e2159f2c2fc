"""`yett build --board arty`. But for the last test, a stand-in takes the place of Yosys."""

import json
import re
import sys
import tempfile
from pathlib import Path

import pytest

from yett_soc import synthesis
from yett_soc.boards import sources

BUILD = "build --board arty"


@pytest.fixture
def cells(monkeypatch, tmp_path):
    """What the stand-in finds."""
    found = {"LUT6": 900, "LUT2": 80, "RAM32M": 5, "FDRE": 700, "RAMB36E1": 60, "RAMB18E1": 7}

    def yosys(program, arguments, purpose, folder):
        if "interrupt" in found:
            raise KeyboardInterrupt
        (folder / "cells.json").write_text(json.dumps({"design": {"num_cells_by_type": found}}))

    monkeypatch.setenv("YETT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(synthesis, "run_program", yosys)
    return found


@pytest.fixture
def quick_sources(monkeypatch):
    def generate(design, work):
        for name in ("cpu.v", "top.v", "top.xdc", "csr.csv", "rom.init"):
            (work / name).write_text(repr(design))

    monkeypatch.setattr(sources, "_generate", generate)


def names(pattern="*arty*"):
    return sorted(map(str, Path().glob(pattern)))


def test_the_folder_has_all_that_vivado_reads_and_no_path_of_this_machine(yett, cells, workspace):
    result = yett(f"{BUILD} --json").json
    assert (result["timing_met"], result["bitstream"]) == (None, None)
    assert [result[key] for key in ("lut", "ff", "bram", "dsp")] == [1000, 700, 127, 0]

    files = {path.name: path.read_text() for path in Path("arty").iterdir()}
    read = re.findall(r"\w+\.(?:v|xdc)\b", files["build.tcl"])
    read += re.findall(r'readmemh\("(.*?)"', files["top.v"])
    assert {*read, "build.tcl", "csr.csv"} == set(files)
    assert len(files["top_rom.init"].split()) > 500
    assert "-part xc7a100tcsg324-1" in files["build.tcl"]
    for place in (workspace, tempfile.gettempdir(), sys.prefix):
        assert not any(f"{place}/" in text for text in files.values())

    ports = re.findall(r"(?m)^\s+(?:input|output|inout)\s.*?(\w+),?$", files["top.v"])
    assert set(ports) == set(re.findall(r"LOC \w+ \[get_ports \{(\w+)", files["top.xdc"]))
    periods = dict(re.findall(r"create_clock -name (\w+) -period (\S+)", files["top.xdc"]))
    assert periods == {"clk100": "10.0", "eth_rx_clk": "40.0", "eth_tx_clk": "40.0"}


def test_too_large_a_design_leaves_no_folder(yett, cells, quick_sources):
    cells["RAMB36E1"] = 132
    assert "271 block RAMs and the xc7a100tcsg324-1 has 270; lower --steps" in yett(BUILD).error
    assert not names()


def test_a_folder_that_was_worked_in_is_set_aside_with_its_bitstream(yett, cells, quick_sources):
    Path("arty").mkdir()
    assert [yett(BUILD).status for _ in range(2)] == [0, 0]
    assert names() == ["arty"]
    Path("arty/top.bit").write_text("from Vivado")
    assert yett(BUILD).status == 0
    Path("arty/top.xdc").write_text("edited")
    assert yett(BUILD).status == 0
    assert names("*/top.bit") == ["arty.old/top.bit"]
    assert Path("arty.old2/top.xdc").read_text() == "edited"


def test_an_interrupted_build_leaves_nothing_that_looks_new(yett, cells, quick_sources):
    assert yett(BUILD).status == 0
    cells["interrupt"] = 1
    with pytest.raises(KeyboardInterrupt):
        yett(f"{BUILD} --steps 512")
    assert names() == ["arty.old"]


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("mine", "not from `yett build`"),
        (".", "from inside it"),
        ("rows.csv", "it is a file"),
        ("absent/arty", "cannot write absent/arty"),
        ("arty.bit", "is a folder"),
    ],
)
def test_a_place_that_is_not_free_is_left_alone(yett, cells, quick_sources, output, cause):
    Path("mine").mkdir()
    Path("mine/build.tcl").write_text("puts mine")
    before = names("**/*")
    assert cause in yett(f"{BUILD} -o {output}").error
    assert names("**/*") == before


@pytest.mark.full
def test_yosys_maps_the_design_to_the_artix(yett):
    result = yett(f"{BUILD} --json").json
    # Four calibrators, each with two banks of 32 tables; a block holds 2,048 entries.
    assert result["bram"] > 4 * 2 * 32 * 1024 / 2048
    assert result["dsp"] > 0
    assert 5_000 < result["lut"] < 63_400
