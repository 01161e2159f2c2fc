"""Replay on the simulated board: its speed in cycles, and all that can go wrong around it."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import yett
from tests.support import bus
from tests.support.judging import assert_judged_by, assert_judges_as, counted, records_for
from tests.support.random_models import random_lattice
from tests.support.relays import LossyUdp, NoisySerial
from yett.device import connect
from yett.device.connection import open_link
from yett.device.mailbox import read_report
from yett.device.messages import pack
from yett.device.replay import most_records
from yett.simulator import Simulator
from yett.status import LoadedModel
from yett_models.errors import DataError, DeviceError, YettError
from yett_soc import protocol
from yett_soc.protocol import Command

MODEL = random_lattice(1, 32, steps=4)
RECORDS = records_for(MODEL, 150)
# A beat of codes for each eight cycles of the engine: a long pass from a short upload.
NARROW = random_lattice(2, 32, features=4, steps=4)


class Leaving(Exception):
    pass


def leave(_):
    raise Leaving


@pytest.fixture(scope="module")
def board():
    with Simulator("ecpix5") as board:
        yield board


@pytest.fixture
def device(board):
    with connect(board.udp) as device:
        device.use(MODEL)
        yield device


def test_a_replay_nears_the_peak_of_the_pins_within_the_timings_of_the_chip(tmp_path):
    printout = tmp_path / "printout"
    with Simulator("ecpix5", printout=printout) as board, connect(board.udp) as device:
        device.use(MODEL)
        with pytest.raises(DeviceError, match="upload one first"):
            device.replay()
        device.upload(records := records_for(MODEL, 2000))
        result, counters = counted(device, device.replay)
    assert_judged_by(result.verdicts, MODEL, records)
    assert "clocker" in printout.read_text()
    assert "violation" not in printout.read_text()

    timing = result.timing
    assert 2000 * 11.5 < timing.cycles < counters["cycles"]
    assert timing.dram_use == pytest.approx(2000 * (88 + 4) / (8 * timing.cycles))
    assert timing.useful_dram_use == pytest.approx(2000 * (82 + 4) / (8 * timing.cycles))
    assert timing.dram_use > 0.8
    assert timing.records_per_s == pytest.approx(2000 * 75e6 / timing.cycles)


def test_the_latency_of_one_record_is_its_beats_its_folds_and_the_pipeline(device):
    device.upload(RECORDS[:1])
    # The least of a few, since a refresh may fall inside the record.
    timings = [device.replay().timing for _ in range(4)]
    cycles = min(timing.latency_ns for timing in timings) * 75e6 / 1e9
    pipeline = device._profile.engines[0].build(beat_bits=64).latency
    assert round(cycles) == 1 + (11 - 1) + (8 - 1) + pipeline
    assert all(timing.first_verdict_ns > timing.latency_ns for timing in timings)


def test_a_set_outlives_its_host(board, device):
    device.upload(RECORDS)
    device.close()
    with connect(board.serial) as later:
        assert later.status().dram.set.records == len(RECORDS)
        later.use(MODEL)
        assert not later.upload(RECORDS)
        assert_judged_by(later.replay().verdicts, MODEL, RECORDS)


def test_a_set_too_large_is_refused_before_anything_is_written(device):
    device.upload(RECORDS)
    assert device.room(MODEL) == (64 << 20) // (88 + 4)
    too_many = np.broadcast_to(RECORDS[0], (device.room(MODEL) + 1, 41))
    with pytest.raises(DataError, match="holds at most 729,444"):
        device.upload(too_many)
    for passes in (0, 1.5):
        with pytest.raises(YettError, match="passes"):
            device.replay(passes)
        with pytest.raises(YettError, match="passes"):
            yett.replay(MODEL, "never-read.csv", device=device, passes=passes)
    assert_judged_by(device.replay().verdicts, MODEL, RECORDS)


@given(st.integers(1, 10**6), st.integers(1, 1024), st.integers(1, 64))
def test_room_is_the_most_records_that_fit_with_their_verdicts(bursts, features, words):
    def needed(count):
        return np.ceil(count * np.ceil(features / 4) / 2) + np.ceil(count * words / 4)

    count = most_records(16 * bursts, LoadedModel.of(0, ["any"], 0, 0, features, words, 1))
    assert needed(count) <= bursts < needed(count + 1)


def test_an_interrupted_upload_leaves_no_set_and_the_next_one_works(device):
    device.upload(RECORDS)
    with pytest.raises(Leaving):
        device.upload(RECORDS[::-1], leave)
    with pytest.raises(DeviceError, match="no whole set"):
        device.replay()
    assert device.upload(RECORDS)
    assert_judged_by(device.replay().verdicts, MODEL, RECORDS)


def test_status_is_served_during_a_pass_and_another_command_ends_it(board, device):
    device.use(NARROW)
    device.upload(records := records_for(NARROW, 40_000))
    before, session = device.status().counters, device._session
    session.call(Command.REPLAY)
    with closing(open_link(board.serial)) as link:
        during = read_report(link).status["hardware"]
    assert 0 < during["verdicts_out"] - before["verdicts_out"] < 40_000

    assert_judges_as(device, NARROW, 7)
    after = device.status().counters
    steps = {name: after[name] - before[name] for name in after}
    assert steps["records_in"] == steps["verdicts_out"] == steps["records_replayed"] + 7 < 40_000
    with pytest.raises(DeviceError, match="no replay has run to its end"):
        session.call(Command.FETCH, pack(protocol.FETCH, 0, 1), 4)
    device.upload(records[:99])
    assert_judged_by(device.replay().verdicts, NARROW, records[:99])


def test_the_bridges_reach_neither_the_dram_nor_its_registers(board, device):
    device.upload(RECORDS)
    denied = device.status().counters["accesses_denied"]
    # LiteX's usual place for DRAM, and every private bank of registers.
    places = [0x4000_0000, *range(0xF000_2000, 0xF000_6000, 0x800)]
    with closing(open_link(board.udp)) as link:
        for address in places:
            link.write(address, bytes(4 * 32))
            assert bus.read(link, address, 32) == [0] * 32
    assert device.status().counters["accesses_denied"] - denied >= 64 * len(places)
    assert_judged_by(device.replay().verdicts, MODEL, RECORDS)


def promise(records, schema=MODEL.schema.hash):
    return pack(protocol.SET, 1, schema, records, 0)


@pytest.mark.parametrize(
    ("command", "payload", "reason"),
    [
        (Command.STORE, promise(0), "wrong length"),
        (Command.STORE, promise(729_445), "does not fit"),
        (Command.STORE, promise(2**32 - 1), "does not fit"),
        (Command.STORE, promise(1, schema=1), "schema"),
        (Command.UPLOAD, bytes(16), "no set is being uploaded"),
        (Command.FETCH, pack(protocol.FETCH, 37, 2), "wrong length"),
        (Command.FETCH, pack(protocol.FETCH, 2**32 - 1, 2), "wrong length"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_command_is_refused_and_leaves_the_set(device, command, payload, reason):
    device.upload(RECORDS)
    device.replay()
    with pytest.raises(DeviceError, match=reason):
        device._session.call(command, payload)
    assert_judged_by(device.replay().verdicts, MODEL, RECORDS)


def test_firmware_refuses_part_of_a_burst_and_more_than_was_promised(device):
    device._session.call(Command.STORE, promise(2))
    for size in (12, 2 * 88 + 16):
        with pytest.raises(DeviceError, match="wrong length"):
            device._session.call(Command.UPLOAD, bytes(size))
    with pytest.raises(DeviceError, match="no whole set"):
        device._session.call(Command.REPLAY)


@pytest.mark.parametrize("link", ["udp", "serial"])
def test_a_bad_link_changes_no_verdict(board, link):
    relay = LossyUdp(board.udp) if link == "udp" else NoisySerial(board.serial, 1 / 2000)
    model = random_lattice(3, 2, steps=4)
    records = records_for(model, 400 if link == "udp" else 120)
    with relay, connect(relay.address) as device:
        device.use(model)
        assert device.upload(records)
        result, counters = counted(device, lambda: device.replay(2))
    assert relay.faults > 3
    assert_judged_by(result.verdicts, model, records)
    assert counters["records_in"] == counters["verdicts_out"] == 2 * len(records)


def test_a_reset_forgets_the_set_and_brings_the_dram_up_again(board, device):
    device.upload(RECORDS)
    board.reset()
    with pytest.raises(DeviceError, match="was reset"):
        for _ in range(10):
            device.replay()
    dram = device.status().dram
    assert (dram.state, dram.set) == ("ready", None)


def test_naming_the_model_again_after_a_reset_loads_it(board, device):
    board.reset()
    with connect(board.serial) as onlooker:
        assert any(onlooker.status().live_version == 0 for _ in range(100))
    assert device.use(MODEL) == device.status().live_version == 1
    assert_judges_as(device, MODEL, 7)


def test_a_swap_between_passes_is_not_blamed_on_the_dram(device):
    device.upload(RECORDS[:1])
    other = random_lattice(9, 2, steps=4)
    with pytest.raises(DeviceError, match="swapped between two passes"):
        device.replay(2, lambda _: device.use(other))


def test_a_host_never_gets_the_verdicts_of_anothers_set_for_its_own(board, device):
    device.upload(RECORDS)
    device.release()
    with connect(board.serial) as other:
        other.use(MODEL)
        other.upload(RECORDS[:30])
    device.use(MODEL)
    with pytest.raises(DeviceError, match="another host has replaced the set"):
        device.replay()


@pytest.mark.full
def test_a_model_beyond_the_board_replays_on_the_roomy_simulator():
    model = random_lattice(1, 40, 5, steps=4)
    with connect("sim", model=model, dram=True) as device:
        device.use(model)
        device.upload(RECORDS)
        assert_judged_by(device.replay().verdicts, model, RECORDS)
