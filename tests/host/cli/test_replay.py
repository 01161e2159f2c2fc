from pathlib import Path

from yett.device.driver import Driver
from yett.simulator import Simulator
from yett_soc.sim.config import DramFaults


def test_replay_writes_the_same_verdicts_and_figures_as_detect(yett):
    expected = yett("detect model.yett rows.csv rows.csv --device reference -o a.csv --json").json
    for device in ("sim", "reference"):
        result = yett("replay model.yett rows.csv rows.csv -o b.csv --json --device", device).json
        assert Path("b.csv").read_text() == Path("a.csv").read_text()
        assert (result["rows"], result["confusion"]) == (1200, expected["confusion"])
        assert (result["timing"] is None) == (device == "reference")


def test_a_board_is_sent_the_same_rows_only_once(yett):
    with Simulator("ecpix5") as board:
        assert yett("replay model.yett rows.csv --json --device", board.udp).json["uploaded"]
        again = yett("replay model.yett rows.csv --passes 2 --device", board.udp).out
        status = yett("status --json --device", board.udp).json
    assert "nothing was uploaded" in again
    assert "in 2 passes at 75 MHz" in again
    assert (status["dram"]["set"]["records"], status["counters"]["records_in"]) == (600, 1800)


def test_failed_dram_shows_in_the_status_and_gives_one_error(yett):
    with Simulator("ecpix5", faults=DramFaults(window0=0)) as board:
        assert "calibration failed" in yett("status --device", board.udp).out
        outcome = yett("replay model.yett rows.csv -o out.csv --device", board.udp)
        assert "calibration failed" in outcome.error
        assert not Path("out.csv").exists()


def test_a_device_without_dram_says_so(yett, board):
    assert yett("status --json --device", board.udp).json["dram"] is None
    assert "has no DRAM" in yett("replay model.yett rows.csv --device", board.udp).error


def test_too_many_rows_or_none_are_refused_before_a_command_is_sent(yett, board, monkeypatch):
    monkeypatch.setattr(Driver, "_room", lambda *_: 599)
    assert "at most 599" in yett("replay model.yett rows.csv --device", board.udp).error
    Path("empty.csv").write_text(Path("rows.csv").read_text().splitlines()[0] + "\n")
    assert "no data rows" in yett("replay model.yett empty.csv --device", board.udp).error
    assert yett("status --json --device", board.udp).json["counters"]["commands"] == 0
