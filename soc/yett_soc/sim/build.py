"""Builds the simulator, once for each configuration and state of the sources."""

import logging
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from importlib.metadata import version
from importlib.util import find_spec
from ipaddress import IPv4Address
from pathlib import Path

from yett_models.errors import ToolError
from yett_soc import tools
from yett_soc.cache import cached, run_tool
from yett_soc.profiles import find_profile
from yett_soc.protocol import ETHERBONE_PORT
from yett_soc.sim.config import IP_ADDRESS, MAC_ADDRESS

_LIBRARIES = ("litex", "liteeth", "migen", "pythondata-cpu-vexriscv")
_SOURCES = {
    "yett_soc": ("*.py", "*.[ch]"),
    "yett_gateware": ("*.py",),
    "yett_firmware": ("*.[chS]", "*.ld"),
    "yett_models": ("codes.py", "verdicts.py", "integer.py", "wiring.py"),
}

logger = logging.getLogger(__name__)


def simulator_folder(profile: str, *, debug: bool = False, traced: bool = False) -> Path:
    """A folder with `Vsim`, its `modules`, its memory images and `csr.csv`."""
    configuration = repr((find_profile(profile), debug, traced))

    def build(folder: Path) -> None:
        if missing := tools.missing():
            raise ToolError(
                f"the simulator needs {', '.join(tool.name for tool in missing)}; on Debian, run "
                f"'sudo apt-get install {' '.join(tool.debian_package for tool in missing)}'"
            )
        logger.info("building the simulator's %s profile; this happens once", profile)
        with tempfile.TemporaryDirectory(prefix="yett-build-") as name:
            work = Path(name)
            _compile(work, profile, debug, traced)
            shutil.copytree(work / "modules", folder / "modules")
            for product in (work / "obj_dir" / "Vsim", work / "csr.csv", *work.glob("*.init")):
                shutil.copy(product, folder)

    return cached("simulators", [configuration, *map(version, _LIBRARIES), *_sources()], build)


def _package_folder(name: str) -> Path:
    spec = find_spec(name)
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def _sources() -> Iterator[bytes]:
    for package, patterns in _SOURCES.items():
        for pattern in patterns:
            yield from map(Path.read_bytes, sorted(_package_folder(package).rglob(pattern)))


def _compile(work: Path, profile: str, debug: bool, traced: bool) -> None:
    generate = [sys.executable, "-m", "yett_soc.sim.target", profile, *["--debug"] * debug]
    run_tool(generate, "generating the SoC", work)

    core = work / "core"
    shutil.copytree(_package_folder("litex") / "build" / "sim" / "core", core)
    (work / "modules").mkdir()
    addresses = [
        f"-DDEVICE_MAC={MAC_ADDRESS:#x}",
        f"-DDEVICE_IP={int(IPv4Address(IP_ADDRESS)):#x}",
        f"-DETHERBONE_PORT={ETHERBONE_PORT}",
    ]
    plugin = sorted((Path(__file__).parent / "plugin").glob("*.c"))
    for name, arguments in {
        "clocker": [core / "modules" / "clocker" / "clocker.c"],
        "board": ["-Wall", "-Wextra", "-Werror", *addresses, *plugin],
    }.items():
        link = ["-shared", "-fPIC", "-O2", "-isystem", core, "-o", f"modules/{name}.so"]
        run_tool(["gcc", *link, *arguments, "-ljson-c"], f"compiling the {name} plug-in", work)

    # LiteX always asks for tracing, which keeps every signal alive and slows the simulator.
    (work / "tracing.vlt").write_text(f"`verilator_config\ntracing_{'on' if traced else 'off'}\n")
    settings = {
        "SRC_DIR": core,
        "CC_SRCS": "--cc tracing.vlt cpu.v sim.v --x-assign fast --x-initial fast",
        "JOBS": os.cpu_count() or 1,
        "OPT_LEVEL": "O1 -g0",
        "OPT_FAST": "-O2",
    }
    make = ["make", "-f", "core/Makefile", "sim", *(f"{k}={v}" for k, v in settings.items())]
    run_tool(make, "compiling the simulator", work)
