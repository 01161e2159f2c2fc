"""`pytest --device`, against a simulator that was started apart from it."""

import json
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import pytest

from tests.support.judging import assert_judges_as
from tests.support.random_models import random_lattice
from yett.device import connect


@pytest.fixture
def addresses(request):
    profile = getattr(request, "param", "small")
    command = [sys.executable, "-m", "yett", "sim", "--profile", profile, "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as board:
        try:
            yield json.loads("".join(takewhile(lambda line: line != "}\n", board.stdout)) + "}")
        finally:
            board.terminate()


def run_pytest(*options):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *options]
    return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)


@pytest.mark.parametrize("link", ["udp", "serial"])
@pytest.mark.parametrize(
    ("addresses", "outcome"),
    [("small", "11 passed, 43 skipped"), ("knn", "12 passed, 42 skipped")],
    indirect=["addresses"],
    ids=["lattice", "knn"],
)
def test_the_device_tests_pass_on_a_running_board(addresses, link, outcome):
    run = run_pytest("--device", addresses[link])
    assert run.returncode == 0, run.stdout
    assert run.stdout.splitlines()[-1].startswith(outcome)
    with connect(addresses[link]) as device:
        status = device.status()
    assert status.counters["records_in"] > 5000
    assert status.model is None


@pytest.mark.parametrize("addresses", ["ecpix5"], indirect=True)
def test_the_replay_tests_pass_on_a_running_board_with_dram(addresses):
    for link in ("udp", "serial"):
        run = run_pytest("--device", addresses[link], "-k", "test_any_replay")
        assert run.stdout.splitlines()[-1].startswith("3 passed, 9 skipped"), run.stdout


def test_a_board_that_keeps_a_model_is_refused_unless_told_to_replace_it(addresses):
    model = random_lattice(77)
    with connect(addresses["udp"]) as device:
        device.load(model)
    run = run_pytest("--device", addresses["udp"])
    assert (run.returncode, "--replace" in run.stderr) == (pytest.ExitCode.USAGE_ERROR, True)
    assert run_pytest("--device", addresses["udp"], "--replace", "-k", "swap").returncode == 0
    with connect(addresses["udp"]) as device:
        assert_judges_as(device, model)
