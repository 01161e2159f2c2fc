"""Each failure gives one error line, and leaves files, processes and the device as they were."""

import gzip
import signal
import socket
from pathlib import Path

import numpy as np
import pytest

from tests.support.random_models import random_lattice
from yett import connect, job, load_model, save_model
from yett_models import model_file


@pytest.fixture
def untouched(workspace):
    """An earlier `out.csv` must outlive the test, with no draft beside it."""
    Path("out.csv").write_text("earlier")
    yield
    assert Path("out.csv").read_text() == "earlier"
    assert not list(workspace.glob(".*"))


@pytest.fixture
def no_device(monkeypatch):
    monkeypatch.setattr(job, "connect", lambda *_, **__: pytest.fail("a device was opened"))


@pytest.fixture
def busy_board(board):
    """A board that keeps another model, and must still run it after the test."""
    model = random_lattice(1, features=3)
    with connect(board.udp) as device:
        version = device.load(model)
    yield board
    records = np.arange(30, dtype=np.uint16).reshape(-1, 3)
    with connect(board.udp) as device:
        verdicts = device.detect(records)
    assert set(verdicts.version) == {version}
    np.testing.assert_array_equal(verdicts.score, model.judge(records).score)


def long_file(copies, tail=b""):
    header, _, rows = Path("rows.csv").read_bytes().partition(b"\n")
    Path("long.csv").write_bytes(header + b"\n" + rows * copies + tail)


def with_text_on_line_40(table):
    lines = table.split(b"\n")
    lines[39] = b"slow" + lines[39][lines[39].index(b",") :]
    return b"\n".join(lines)


BAD_DATA = {
    "empty": (lambda _: b"", ["empty"]),
    "header alone": (lambda table: table.partition(b"\n")[0] + b"\n", ["no ", "rows"]),
    "binary": (lambda _: np.random.default_rng(0).bytes(5000), ["bad.csv"]),
    "cut archive": (lambda table: gzip.compress(table)[:-3000], ["bad.csv", "cut"]),
    "missing column": (
        lambda table: table.replace(b"dst_bytes", b"dst_byte"),
        ["no column 'dst_bytes'", "model.yett", "closest: 'dst_byte'"],
    ),
    "text for a number": (with_text_on_line_40, ["line 40", "'duration'", "'slow'"]),
}


@pytest.mark.parametrize("fault", BAD_DATA)
def test_bad_data_is_refused_before_a_device_is_opened(yett, untouched, no_device, fault):
    spoil, causes = BAD_DATA[fault]
    Path("bad.csv").write_bytes(spoil(Path("rows.csv").read_bytes()))
    outcome = yett("detect model.yett bad.csv -o out.csv")
    assert (outcome.status, outcome.out) == (1, "")
    assert all(cause in outcome.error for cause in causes), outcome.error


@pytest.mark.parametrize("fault", ["empty", "header alone", "binary", "cut archive"])
def test_bad_data_is_refused_for_training(yett, untouched, fault):
    Path("bad.csv").write_bytes(BAD_DATA[fault][0](Path("rows.csv").read_bytes()))
    assert "bad.csv" in yett("train lattice bad.csv -o out.csv").error


def test_absent_later_file_or_label_column_is_refused_at_once(yett, untouched, no_device):
    assert "absent.csv" in yett("detect model.yett rows.csv absent.csv -o out.csv").error
    assert "'lable'" in yett("detect model.yett rows.csv --label lable -o out.csv").error


def test_bad_data_late_in_the_stream_leaves_the_old_model_running(yett, untouched, busy_board):
    Path("bad.csv").write_bytes(with_text_on_line_40(Path("rows.csv").read_bytes()))
    line = f"detect model.yett rows.csv bad.csv -o out.csv --replace --device {busy_board.udp}"
    assert "line 40" in yett(line).error


def test_cut_last_line_is_skipped_with_a_warning_that_names_it(yett):
    long_file(1, tail=b"0.5,tcp,ht")
    outcome = yett("detect model.yett long.csv --device reference --json")
    assert (outcome.status, outcome.json["rows"]) == (0, 600)
    assert any("warning: " in line and "602" in line for line in outcome.err.splitlines())


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("rows.csv", "one of the inputs"),
        ("link", "one of the inputs"),
        ("absent/out.csv", "No such file"),
        ("absent/", "folder"),
        (".", "folder"),
    ],
)
@pytest.mark.parametrize("command", ["detect model.yett", "train lattice", "import"])
def test_unusable_output_is_refused_before_the_work(yett, no_device, command, output, cause):
    Path("link").symlink_to("rows.csv")
    Path("rows.csv").write_bytes(b"\0 not even read")
    assert cause in yett(f"{command} rows.csv -o {output}").error
    assert Path("rows.csv").read_bytes() == b"\0 not even read"


def test_model_is_not_overwritten_by_its_verdicts(yett, no_device):
    assert "one of the inputs" in yett("detect model.yett rows.csv -o ./model.yett").error


def test_full_disk_is_one_error(yett):
    assert "No space" in yett("detect model.yett rows.csv --device reference -o /dev/full").error


def test_corrupt_or_newer_model_is_refused(yett, untouched, busy_board, monkeypatch):
    good = Path("model.yett").read_bytes()
    Path("flipped.yett").write_bytes(good[:-1] + bytes([good[-1] ^ 1]))
    Path("cut.yett").write_bytes(good[:999])
    model = load_model("model.yett")
    with monkeypatch.context() as future:
        future.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        save_model(model, "newer.yett")
    for name, cause in {"flipped": "corrupt", "cut": "corrupt", "newer": "is newer"}.items():
        device = f"--device {busy_board.udp}"
        assert cause in yett(f"inspect {name}.yett").error
        assert cause in yett(f"load {name}.yett {device}").error
        assert cause in yett(f"detect {name}.yett rows.csv -o out.csv --replace {device}").error


def test_model_too_large_for_the_device_is_refused_with_the_limit(yett, busy_board):
    save_model(random_lattice(2, lattices=48), "large.yett")
    error = yett(f"load large.yett --device {busy_board.udp}").error
    assert "48 lattices and this device holds 32" in error


def test_detect_leaves_the_model_that_a_device_keeps(yett, busy_board):
    line = f"detect model.yett rows.csv --device {busy_board.udp}"
    assert "--replace" in yett(line).error
    assert yett(line, "--replace").status == 0


def test_absent_or_silent_device_is_named(yett, untouched):
    line = "detect model.yett rows.csv -o out.csv --device"
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as silent:
        silent.bind(("127.0.0.1", 0))
        address = "udp://{}:{}".format(*silent.getsockname())
        assert address in yett(line, address).error
    assert address in yett(line, address).error
    assert "no-such-port" in yett(line, "serial://no-such-port").error


def test_reset_mid_stream_is_one_error(spawn, untouched, board):
    long_file(500)
    command = spawn(f"detect model.yett long.csv -o out.csv --device {board.udp}")
    command.until("detecting")
    board.reset()
    assert "reset" in command.finish().error


def test_missing_tool_is_named(spawn, untouched, tmp_path):
    bare = {"PATH": str(tmp_path), "YETT_CACHE": str(tmp_path)}
    assert "verilator" in spawn("detect model.yett rows.csv -o out.csv", bare).finish().error


def test_missing_tensorflow_names_the_extra(spawn, untouched, tmp_path):
    (tmp_path / "tensorflow.py").write_text("raise ImportError('absent')")
    command = spawn("train lattice rows.csv -o out.csv", {"PYTHONPATH": str(tmp_path)})
    assert "`train` extra" in command.finish().error


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_interrupt_leaves_no_simulator_and_no_file(spawn, untouched, number):
    long_file(500)
    # Under nohup, a hang-up would be ignored.
    command = spawn(
        "detect model.yett long.csv -o out.csv",
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    )
    command.until("detecting")
    assert command.simulators()
    command.send_signal(number)
    command.send_signal(number)
    outcome = command.finish()
    assert (outcome.status, outcome.error) == (1, "error: interrupted")
    assert not command.simulators()
    assert not list(command.scratch.iterdir())


def test_interrupt_leaves_the_old_model_running(spawn, untouched, busy_board):
    long_file(500)
    command = spawn(f"detect model.yett long.csv -o out.csv --replace --device {busy_board.udp}")
    command.until("detecting")
    command.send_signal(signal.SIGINT)
    assert command.finish().error == "error: interrupted"
