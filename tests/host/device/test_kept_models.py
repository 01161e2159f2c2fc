"""What a device keeps, and how it is named. These tests need a device fresh from power-on."""

import pytest

from tests.support.judging import assert_judges_as
from tests.support.random_models import random_lattice, random_records
from yett.device import connect
from yett_models.errors import DataError, DeviceError
from yett_models.lattice.integer import INTERPOLATIONS

OLD, NEW = random_lattice(1), random_lattice(2, 5, 3, "hypercube")
RECORDS = random_records(3, 300)


@pytest.fixture(params=["sim", "sim+uart", "reference"])
def device(request):
    with connect(request.param, model=OLD) as device:
        yield device


def test_use_refuses_a_different_loaded_model_unless_told_to_replace_it(device):
    version = device.load(OLD)
    assert device.use(OLD) == version
    with pytest.raises(DeviceError, match=r"different model.*--replace"):
        device.use(NEW)
    assert_judges_as(device, OLD)
    device.use(NEW, replace=True)
    assert_judges_as(device, NEW)
    assert device.status().model.fingerprint == f"{OLD.fingerprint:016x}"
    device.use(OLD)
    assert_judges_as(device, OLD)


def test_a_model_in_use_is_not_loaded_again_and_release_brings_back_the_kept_one(device):
    device.load(OLD)
    assert device.use(NEW, replace=True) == device.use(NEW, replace=True)
    device.release()
    assert_judges_as(device, OLD)


def test_detection_needs_a_model_and_its_kind_of_records(device):
    with pytest.raises(DeviceError, match="no model"):
        device.detect(RECORDS)
    device.load(OLD)
    for wrong in (RECORDS[:, :40], RECORDS.astype(float), RECORDS[0]):
        with pytest.raises(DataError, match="rows of 41 16-bit codes"):
            device.detect(wrong)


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
        assert_judges_as(device, OLD)


@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_a_large_model_gets_a_simulator_that_holds_it(interpolation):
    model = random_lattice(1, 127, 6, interpolation, any_wiring=True)
    with connect("sim", model=model) as device:
        device.use(model)
        assert_judges_as(device, model)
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
