"""Bringing the DRAM up, on the simulated SoC, with memory that is sound and memory that is not."""

import re
from contextlib import contextmanager

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import bus
from tests.support.judging import assert_judges_as, records_for
from tests.support.random_models import random_lattice
from yett.device import connect
from yett.simulator import Simulator
from yett_models.errors import DeviceError
from yett_soc.sim.config import DramFaults

MODEL = random_lattice(1, 2, steps=4)
WINDOWS = st.integers(1, 2**32 - 1)


@contextmanager
def device_with(**faults):
    with Simulator("ecpix5", faults=DramFaults(**faults)) as board, connect(board.udp) as device:
        yield device


def widest_middles(window):
    """Every (bitslip, delay, width) that is at the middle of a widest run of working delays."""
    scans = [f"{window >> 8 * bitslip & 0xFF:08b}"[::-1] for bitslip in range(4)]
    runs = [(n, run) for n, scan in enumerate(scans) for run in re.finditer("1+", scan)]
    width = max(len(run[0]) for _, run in runs)
    return {(n, run.start() + (width - 1) // 2, width) for n, run in runs if len(run[0]) == width}


@settings(max_examples=3)
@given(WINDOWS, WINDOWS)
@example(0xE0_00_00_01, 0x00_03_C0_3D)
@example(0x80_00_00_00, 0xFF_7F_FE_00)
def test_each_lane_is_levelled_to_the_middle_of_its_widest_window(first, second):
    with device_with(window0=first, window1=second) as device:
        dram = device.status().dram
    assert (dram.state, dram.bytes) == ("ready", 64 << 20)
    for lane, window in zip(dram.lanes.values(), (first, second), strict=True):
        assert (lane.bitslip, lane.delay, lane.window) in widest_middles(window)


def test_it_brings_the_dram_up_with_no_host():
    lines = []
    with Simulator("ecpix5", console=lines.append):
        bus.eventually(lambda: len(lines) == 2)
    assert lines == ["DRAM is ready", "Yett firmware is ready; no model is loaded"]


@pytest.mark.parametrize(
    ("faults", "state"),
    [
        ({"window0": 0, "window1": 0}, "calibration failed"),
        ({"window1": 0}, "calibration failed"),
        ({"stuck_address": 1 << 11}, "test failed"),
        ({"weak_column": 8 * 37}, "test failed"),
    ],
    ids=["dead", "one dead lane", "top address pin", "weak column"],
)
def test_detection_goes_on_when_dram_fails_and_replay_says_why(faults, state):
    with device_with(**faults) as device:
        status = device.status()
        assert status.dram.state == state
        assert status.counters["cycles"] < status.clock_hz // 100
        device.load(MODEL)
        for job in (lambda: device.upload(records_for(MODEL, 5)), device.replay):
            with pytest.raises(DeviceError, match=f"DRAM .* does not work .{state}."):
                job()
        assert_judges_as(device, MODEL)


def test_a_fault_that_the_boot_test_misses_never_gives_wrong_verdicts():
    # The weak burst is the 101st. These sets put a verdict there, and then a record.
    with device_with(weak_column=8 * 100) as device:
        assert device.status().dram.state == "ready"
        device.load(MODEL)
        for count, cause in ((18, "verdicts in the DRAM"), (19, "records have changed")):
            device.upload(records_for(MODEL, count))
            with pytest.raises(DeviceError, match=cause):
                device.replay()
        assert device.status().dram.set is None
