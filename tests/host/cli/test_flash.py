"""`yett flash`, with a stand-in for openFPGALoader."""

from pathlib import Path

import pytest

FLASH = "flash --board ecpix5"
NO_CABLE = "unable to open ftdi device: -3 (device not found)"


def bitstream(idcode="81113043"):
    commands = f"ffffffbdb3ffffffff3b000000e2000000{idcode}{'01' * 500}5e000000ffffffff"
    return b"\xff\0Part: any\0" + bytes.fromhex(commands)


@pytest.fixture
def loader(workspace, tmp_path, monkeypatch):
    """Installs a stand-in that ends as told, and returns the file that gets its arguments."""
    Path("ecpix5.bit").write_bytes(bitstream())
    monkeypatch.setenv("PATH", str(tmp_path))

    def install(ending="exit 0"):
        program, calls = tmp_path / "openFPGALoader", tmp_path / "calls"
        program.write_text(f'#!/bin/sh\necho "$@" > {calls}\n{ending}\n')
        program.chmod(0o755)
        return calls

    return install


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "--cable ecpix5-debug --write-sram"),
        ("--spi", "--cable ecpix5-debug --write-flash --verify"),
        ("--revision R03", "--cable ft4232 --write-sram"),
    ],
)
def test_the_loader_is_told_the_cable_and_the_memory(yett, loader, workspace, options, expected):
    calls = loader()
    assert yett(f"{FLASH} {options}").status == 0
    assert calls.read_text() == f"{expected} --file-type bit --bitstream {workspace}/ecpix5.bit\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (bitstream("81112043"), "another part (IDCODE 81112043)"),
        (bitstream("41113043"), "another part"),
        (bitstream()[:300], "cut short"),
        (b"", "not an ECP5 bitstream"),
        (b"a,b\n1,2\n", "not an ECP5 bitstream"),
    ],
    ids=["45F", "85F without SERDES", "short", "empty", "table"],
)
def test_a_wrong_file_never_reaches_the_board(yett, loader, content, cause):
    calls = loader()
    Path("other.bit").write_bytes(content)
    assert cause in yett(f"{FLASH} other.bit").error
    assert not calls.exists()


def test_no_cable_says_what_to_check(yett, loader):
    loader(f"echo '{NO_CABLE}' >&2; exit 1")
    error = yett(FLASH).error
    assert all(word in error for word in ("power", "USB", "udev", "--revision r03"))


def test_a_failed_verification_is_a_failure(yett, loader):
    loader("echo 'Verification failed at 4096'; exit 1")
    outcome = yett(f"{FLASH} --spi")
    assert (outcome.status, outcome.out) == (1, "")
    assert "Verification failed" in outcome.err


def test_what_is_missing_is_named(yett, loader):
    assert "apt-get install openfpgaloader" in yett(FLASH).error
    assert "`yett build --board ecpix5`" in yett(f"{FLASH} absent.bit").error
    assert "r02, r03" in yett(f"{FLASH} --revision r9").error


def test_doctor_says_whether_a_board_can_be_flashed(yett, loader):
    assert "apt-get install openfpgaloader" in yett("doctor").out
    loader()
    assert yett("doctor --json").json["can_flash"]
