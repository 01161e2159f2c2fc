"""What every device does, on the simulated SoC over each link and on the reference."""

from dataclasses import replace

import numpy as np
import pytest

from tests.support.random_models import random_lattice, random_records
from yett.device import connect
from yett_models.errors import DataError, DeviceError, ModelError
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.schema import Feature, Schema
from yett_soc.protocol import ALERT_CAPACITY

OLD, NEW = random_lattice(1), random_lattice(2, 5, 3, "hypercube")
RECORDS = random_records(3, 300)


@pytest.fixture(params=["sim", "sim+uart", "reference"])
def device(request):
    with connect(request.param, model=OLD) as device:
        yield device


def assert_judged_by(verdicts, model, records=RECORDS):
    expected = model.judge(records)
    np.testing.assert_array_equal(verdicts.score, expected.score)
    np.testing.assert_array_equal(verdicts.attack, expected.attack)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_scores_equal_the_reference_at_any_record_width(device, interpolation):
    for features, count in [(1, 700), (2, 300), (41, 500), (128, 70), (1024, 9)]:
        model = random_lattice(features, 32, 4, interpolation, features, any_wiring=True)
        records = random_records(1, count, features)
        device.load(model)
        assert_judged_by(device.detect(records), model, records)


def test_each_chunk_gets_its_own_verdicts_and_progress_adds_up(device):
    device.load(OLD)
    chunks = np.split(RECORDS, [0, 1, 1, 200, 300])
    steps = []
    for verdicts, chunk in zip(device.stream(chunks, steps.append), chunks, strict=True):
        assert_judged_by(verdicts, OLD, chunk)
    assert sum(steps) == len(RECORDS)


def test_a_swap_inside_a_stream_loses_nothing_and_verdicts_name_their_model(device):
    models = {}

    def swapping():
        for model in (OLD, NEW, OLD, NEW):
            models[device.load(model)] = model
            yield RECORDS

    chunks = list(device.stream(swapping()))
    assert [set(chunk.version) for chunk in chunks] == [{1}, {2}, {3}, {4}]
    for chunk in chunks:
        assert_judged_by(chunk, models[chunk.version[0]])


def test_a_stream_stops_if_its_codes_would_change_their_meaning(device):
    def with_categories(*names):
        features = (Feature("service", categories=names), *OLD.schema.features[1:])
        return replace(OLD, schema=Schema(features))

    def swapping():
        for model in (with_categories("http", "ftp"), with_categories("ftp", "http")):
            device.load(model)
            yield RECORDS

    with pytest.raises(DeviceError, match="another schema"):
        list(device.stream(swapping()))


def test_alerts_come_oldest_first_and_overflow_is_counted(device):
    version = device.load(OLD)
    records = random_records(4, 1000)
    verdicts = device.detect(records)
    rows = np.flatnonzero(verdicts.attack)
    assert len(rows) > ALERT_CAPACITY
    status = device.status()
    assert status.alerts_queued == ALERT_CAPACITY
    assert (status.counters["records"], status.counters["attacks"]) == (1000, len(rows))
    assert status.counters["alerts_dropped"] == len(rows) - ALERT_CAPACITY
    expected = [(row + 1, version, verdicts.score[row]) for row in rows[:ALERT_CAPACITY]]
    assert [(a.record, a.version, a.score) for a in device.alerts()] == expected
    assert device.alerts() == []
    device.detect(records[rows[:3]])
    assert [alert.record for alert in device.alerts()] == [1001, 1002, 1003]


def test_use_refuses_a_different_loaded_model_unless_told_to_replace_it(device):
    version = device.load(OLD)
    assert device.use(OLD) == version
    with pytest.raises(DeviceError, match=r"different model.*--replace"):
        device.use(NEW)
    assert_judged_by(device.detect(RECORDS), OLD)
    device.use(NEW, replace=True)
    assert_judged_by(device.detect(RECORDS), NEW)
    assert device.status().model.fingerprint == f"{OLD.fingerprint:016x}"
    device.use(OLD)
    assert_judged_by(device.detect(RECORDS), OLD)


def test_a_model_in_use_is_not_loaded_again_and_release_brings_back_the_kept_one(device):
    device.load(OLD)
    assert device.use(NEW, replace=True) == device.use(NEW, replace=True)
    device.release()
    assert_judged_by(device.detect(RECORDS), OLD)


def test_detection_needs_a_model_and_its_kind_of_records(device):
    with pytest.raises(DeviceError, match="no model"):
        device.detect(RECORDS)
    device.load(OLD)
    for wrong in (RECORDS[:, :40], RECORDS.astype(float), RECORDS[0]):
        with pytest.raises(DataError, match="rows of 41 16-bit codes"):
            device.detect(wrong)


def test_a_stream_that_is_abandoned_does_not_disturb_the_next(device):
    device.load(OLD)
    next(device.stream([RECORDS[::-1]] * 50))
    assert_judged_by(device.detect(RECORDS), OLD)


def test_only_load_changes_what_a_device_keeps(address):
    with connect(address) as device:
        device.use(NEW)
    with connect(address) as device:
        assert (device.status().model, device.status().live_version) == (None, 0)
        version = device.load(OLD)
    with connect(address) as device:
        device.use(NEW, replace=True)
        device.use(random_lattice(9), replace=True)
    with connect(address) as device:
        assert device.status().live_version == version
        assert_judged_by(device.detect(RECORDS), OLD)


def test_a_model_too_large_is_refused_before_anything_is_written(address):
    with connect(address) as device:
        device.load(OLD)
        commands = device.status().counters["commands"]
        with pytest.raises(ModelError, match="48 lattices and this device holds 32"):
            device.load(random_lattice(1, 48))
        assert device.status().counters["commands"] == commands
        assert_judged_by(device.detect(RECORDS), OLD)


def test_hardware_counts_every_record_in_and_out(address):
    with connect(address) as device:
        device.load(OLD)
        device.detect(RECORDS)
        counters = device.status().counters
    assert counters["records_in"] == counters["verdicts_out"] == len(RECORDS)
    assert counters["messages_damaged"] == counters["datagrams_dropped"] == 0


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_large_model_gets_a_simulator_that_holds_it(interpolation):
    model = random_lattice(1, 127, 6, interpolation, any_wiring=True)
    with connect("sim", model=model) as device:
        device.use(model)
        assert_judged_by(device.detect(RECORDS), model)
        assert device.status().engines["lattice"]["lattices"] == 128


@pytest.mark.parametrize(
    "name",
    [
        "simulator",
        "udp://",
        "udp://127.0.0.1:port",
        "serial://",
        "serial:///x?baud=fast",
        "tcp://x",
        "serial:///x?baud=99999999999",
    ],
)
def test_a_name_that_is_no_device_is_told_the_forms(name):
    with pytest.raises(DeviceError, match="names no device"):
        connect(name)
