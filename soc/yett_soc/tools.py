"""The outside programs and headers that simulation needs.

Standard library only: the Makefile runs this file before any environment exists, and it prints
the Debian packages that are missing.
"""

import shutil
import subprocess
from dataclasses import dataclass

RISCV_PREFIX = "riscv64-unknown-elf-"


@dataclass(frozen=True)
class Requirement:
    """A program, or a C header if its name ends in `.h`."""

    name: str
    debian_package: str
    purpose: str

    def found(self) -> str | None:
        """Where it is, or None."""
        if not self.name.endswith(".h"):
            return shutil.which(self.name)
        if not shutil.which("gcc"):
            return None
        search = subprocess.run(
            ["gcc", "-H", "-E", "-x", "c", "-"],
            input=f"#include <{self.name}>",
            capture_output=True,
            text=True,
        )
        return None if search.returncode else search.stderr.splitlines()[0].removeprefix(". ")


REQUIREMENTS = (
    Requirement("verilator", "verilator", "turns the SoC into a simulator"),
    Requirement("make", "make", "builds the simulator"),
    Requirement("g++", "g++", "compiles the simulator"),
    Requirement(RISCV_PREFIX + "gcc", "gcc-riscv64-unknown-elf", "compiles the firmware"),
    Requirement("event2/event.h", "libevent-dev", "runs the simulator's event loop"),
    Requirement("json-c/json.h", "libjson-c-dev", "reads the simulator's configuration"),
    Requirement("zlib.h", "zlib1g-dev", "is linked into the simulator"),
)


def missing() -> list[Requirement]:
    return [requirement for requirement in REQUIREMENTS if not requirement.found()]


def advice(absent: list[Requirement]) -> str:
    names = ", ".join(requirement.name for requirement in absent)
    packages = " ".join(requirement.debian_package for requirement in absent)
    return f"the simulator needs {names}; on Debian: sudo apt-get install {packages}"


if __name__ == "__main__":
    print(*(requirement.debian_package for requirement in missing()))
