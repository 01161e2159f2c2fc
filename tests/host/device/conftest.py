from functools import partial

import pytest

from tests.support.random_models import random_lattice
from yett.device import connect
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.wiring import PORTS


@pytest.fixture
def device(request, device_name):
    dram = getattr(request.module, "NEEDS_DRAM", False)
    with connect(device_name, model=random_lattice(0), dram=dram) as device:
        if dram and device_name != "reference" and device.status().dram is None:
            pytest.skip("this device has no DRAM")
        device.borrow = partial(device.use, replace=True)
        kept = device.status().model
        yield device
        assert device.status().model == kept


@pytest.fixture
def capacity(device):
    return LatticeCapacity(**device.status().engines.get("lattice", {}))


@pytest.fixture
def make_model(capacity):
    """Random models with all the device's lattices and axes."""
    return partial(
        random_lattice,
        lattices=capacity.lattices,
        rank=capacity.rank,
        interpolation=next(name for name in INTERPOLATIONS if getattr(capacity, name)),
        features=min(capacity.features, PORTS),
        steps=min(capacity.steps, 64),
        any_wiring=not capacity.unrolled,
        reach=capacity.reach,
    )
