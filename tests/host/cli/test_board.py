import json
import signal
from itertools import takewhile
from pathlib import Path

from yett import load_model


def addresses(command):
    """The JSON object of `yett sim`, which must arrive while the simulator runs."""
    return json.loads("".join(takewhile(lambda line: line != "}\n", command.stdout)) + "}")


def test_sim_stays_up_and_keeps_a_model_between_commands(yett, spawn, read_csv):
    command = spawn("sim --profile small --json")
    board = addresses(command)
    command.until("console: ")
    assert Path(board["csr_csv"]).is_file()
    assert yett(f"status --json --device {board['udp']}").json["model"] is None

    version = yett(f"load model.yett --json --device {board['udp']}").json["version"]
    result = yett(f"detect model.yett rows.csv -o out.csv --json --device {board['udp']}").json
    status = yett(f"status --json --device {board['serial']}").json
    assert status["model"]["fingerprint"] == f"{load_model('model.yett').fingerprint:016x}"
    assert {row["model_version"] for row in read_csv("out.csv")} == {str(version)}
    assert status["counters"]["attacks"] == result["attacks"]
    assert status["model"]["fingerprint"] in yett(f"status --device {board['udp']}").out

    command.send_signal(signal.SIGINT)
    outcome = command.finish()
    assert (outcome.status, outcome.out) == (0, "")
    assert not command.simulators()


def test_alerts_are_listed_once(yett, board, read_csv):
    device = f"--device {board.udp}"
    yett(f"detect model.yett rows.csv -o out.csv {device}")
    attacks = [int(row["row"]) for row in read_csv("out.csv") if row["attack"] == "1"]
    queued = yett(f"status --json {device}").json["alerts_queued"]
    alerts = yett(f"status --alerts --json {device}").json["alert_list"]
    assert queued > 0
    assert [alert["record"] for alert in alerts] == attacks[:queued]
    assert "\n0 alerts acknowledged" in yett(f"status --alerts {device}").out


def test_two_simulators_run_at_once_but_not_on_one_port(yett, spawn):
    first, second = (addresses(spawn("sim --profile small --json")) for _ in range(2))
    yett(f"load model.yett --device {first['udp']}")
    assert yett(f"status --json --device {first['udp']}").json["model"]
    assert not yett(f"status --json --device {second['udp']}").json["model"]
    port = first["udp"].rpartition(":")[2]
    assert f"port {port}" in yett(f"sim --profile small --port {port}").error


def test_debug_build_says_so(yett, spawn, board):
    debug = addresses(spawn("sim --profile small --debug --json"))
    assert "debug build" in yett(f"status --device {debug['udp']}").out
    assert "debug build" not in yett(f"status --device {board.udp}").out
