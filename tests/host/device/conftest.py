from functools import partial

import pytest

from tests.support.random_models import random_forest, random_knn, random_lattice
from tests.support.random_nets import random_net
from yett.device import connect
from yett_gateware.engines import CAPACITIES
from yett_models.lattice.integer import INTERPOLATIONS
from yett_models.lattice.wiring import PORTS


def lattice_for(capacity, seed, least=False, **changes):
    shape = {
        "lattices": 1 if least else capacity.lattices,
        "rank": 2 if least else capacity.rank,
        "interpolation": next(name for name in INTERPOLATIONS if getattr(capacity, name)),
        "features": min(capacity.features, PORTS),
        "steps": min(capacity.steps, 64),
        "any_wiring": not capacity.unrolled,
        "reach": capacity.reach,
    }
    return random_lattice(seed, **shape | changes)


def knn_for(capacity, seed, least=False, **changes):
    shape = {
        "references": min(capacity.references, 2 if least else 70),
        "dimensions": min(capacity.dimensions, 1 if least else 9),
        "neighbours": min(capacity.neighbours, 1 if least else 3),
        "classes": min(capacity.classes, 4),
        "features": min(capacity.features, PORTS),
        "widths": (capacity.coordinate_bits, capacity.square_bits, capacity.sum_bits),
        "most_shift": capacity.shift,
    }
    return random_knn(seed, **shape | changes)


def forest_for(capacity, seed, least=False, **changes):
    shape = {
        "trees": 1 if least else 6,
        "splits": min(capacity.nodes // 50, 12),
        "votes": not least,
        "classes": min(capacity.classes, 2 if least else 4),
        "features": min(capacity.features, PORTS),
    }
    return random_forest(seed, **shape | changes)


def net_for(capacity, seed, least=False, **changes):
    shape = {
        "layers": [2] if least else [("conv", 3), min(capacity.classes, 4)],
        "shape": (1, 1, 1) if least else (2, 2, 2),
        "features": min(capacity.features, PORTS),
    }
    return random_net(seed, **shape | changes)


MAKERS = {"lattice": lattice_for, "knn": knn_for, "forest": forest_for, "neural": net_for}
KINDS = {kind.engine: kind for kind in CAPACITIES}


@pytest.fixture(params=KINDS)
def engine(request):
    return request.param


@pytest.fixture
def device(request, device_name, engine):
    dram = getattr(request.module, "NEEDS_DRAM", False)
    with connect(device_name, model=MAKERS[engine](KINDS[engine](), 0), dram=dram) as device:
        status = device.status()
        if device_name != "reference" and engine not in status.engines:
            pytest.skip(f"this device has no {engine} engine")
        if dram and device_name != "reference" and status.dram is None:
            pytest.skip("this device has no DRAM")
        device.borrow = partial(device.use, replace=True)
        yield device
        assert device.status().model == status.model


@pytest.fixture
def capacity(device, engine):
    return KINDS[engine](**device.status().engines.get(engine, {}))


@pytest.fixture
def make_model(capacity):
    """Random models that fit the device."""
    return partial(MAKERS[capacity.engine], capacity)
