import os
from pathlib import Path

import pytest
from hypothesis import settings

from yett.simulator import Simulator

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets."""
    folder = Path(os.environ.get("YETT_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public data sets are absent; set YETT_DATA to their folder")
    return folder


@pytest.fixture
def board():
    """A simulated board, fresh from power-on. `lines` collects its console."""
    lines = []
    with Simulator("small", console=lines.append) as simulator:
        simulator.lines = lines
        yield simulator


@pytest.fixture(params=["udp", "serial"])
def address(request, board):
    """The board's address on each link."""
    return getattr(board, request.param)
