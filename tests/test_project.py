"""The wheel, and the script that installs Debian packages."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_wheel_holds_every_file_that_is_not_python(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    packages = [*ROOT.glob("*/yett_*"), ROOT / "host" / "yett"]
    needed = {
        str(file.relative_to(package.parent))
        for package in packages
        for file in package.rglob("*.*")
        if file.suffix != ".py" and "__pycache__" not in file.parts
    }
    assert "yett/demo.yett" in needed
    assert {name.partition("/")[0] for name in needed} >= {"yett_firmware", "yett_soc"}
    with zipfile.ZipFile(wheel) as archive:
        assert needed <= set(archive.namelist())


@pytest.fixture
def install_tools(tmp_path):
    """Run the script on a machine that has only these stand-in programs."""

    def run(*arguments, **programs):
        (tmp_path / "dirname").symlink_to(shutil.which("dirname"))
        for name, body in programs.items():
            program = tmp_path / name.replace("_", "-")
            program.write_text(f"#!/bin/sh\n{body}\n")
            program.chmod(0o755)
        environment = {"PATH": os.fspath(tmp_path), "PYTHON": sys.executable}
        script = ROOT / "scripts" / "install-tools.sh"
        return subprocess.run([script, *arguments], env=environment, capture_output=True, text=True)

    return run


def test_missing_packages_are_named_where_there_is_no_apt(install_tools):
    run = install_tools()
    assert run.returncode == 1
    assert "verilator" in run.stderr


@pytest.mark.parametrize("arguments", [[], ["peers"]])
def test_ghdl_is_installed_only_for_the_peers(install_tools, arguments):
    assert ("ghdl-mcode" in install_tools(*arguments).stderr) == bool(arguments)


@pytest.mark.parametrize("arguments", [[], ["images"]])
def test_images_are_installed_only_on_request(install_tools, arguments):
    run = install_tools(*arguments, id="echo 1000", sudo='echo "$@"', apt_get="exit 1")
    assert ("dataset-fashion-mnist" in run.stdout) == bool(arguments)


def test_other_users_install_through_sudo_after_an_update(install_tools):
    run = install_tools(id="echo 1000", sudo='echo "$@"', apt_get="exit 1")
    update, install = run.stdout.splitlines()
    assert update.startswith("apt-get update")
    assert all(word in install for word in ("apt-get install -y", "verilator", "libevent-dev"))
