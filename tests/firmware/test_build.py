import shutil

import pytest

from yett_models.errors import ToolError
from yett_soc import firmware
from yett_soc.profiles import PROFILES
from yett_soc.sim.target import simulated_soc


@pytest.fixture(scope="module", params=["small", "ecpix5", "sim-dram"])
def soc(request):
    soc = simulated_soc(PROFILES[request.param], debug=False)
    soc.finalize()
    return soc


def test_the_firmware_compiles_without_a_warning_and_fits_its_rom(soc, tmp_path):
    assert {"-Wall", "-Wextra", "-Werror"} <= set(firmware.FLAGS)
    assert 0 < 4 * len(firmware.build_firmware(soc, tmp_path)) <= soc.bus.regions["rom"].size


def test_a_warning_fails_the_build(soc, tmp_path, monkeypatch):
    sources = shutil.copytree(firmware.SOURCES, tmp_path / "sources")
    (sources / "careless.c").write_text("void careless(int unused) {}\n")
    monkeypatch.setattr(firmware, "SOURCES", sources)
    with pytest.raises(ToolError, match="unused-parameter"):
        firmware.build_firmware(soc, tmp_path)
