"""`yett doctor`."""

import platform
from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli.parser import Parser, runs
from yett.cli.text import Report, Result, table
from yett_models.errors import ToolError
from yett_soc.tools import (
    BITSTREAM_PACKAGES,
    BITSTREAM_REQUIREMENTS,
    LOADER,
    REQUIREMENTS,
    advice,
    installed_version,
    missing,
)

_TRAINING = ("tensorflow", "tensorflow-lattice", "tf-keras")
_ATTACKS = "adversarial-robustness-toolbox"
_GET_EXTRA = "make setup, or pip install '.[{}]' in Yett's source folder"


def configure(parser: Parser) -> None:
    runs(parser, run, "yett doctor")


def run(arguments: Namespace, report: Report) -> None:
    tools = [
        {
            "name": tool.name,
            "found": tool.found(),
            "purpose": tool.purpose,
            "debian_package": tool.debian_package,
        }
        for tool in REQUIREMENTS
    ]
    absent = missing()
    training = {name: installed_version(name) for name in _TRAINING}
    building = {name: installed_version(name) for name in BITSTREAM_PACKAGES}
    cluster = installed_version("distributed")
    attacks = installed_version(_ATTACKS)
    loader = LOADER.found()
    result: Result = {
        "yett": yett.__version__,
        "python": platform.python_version(),
        "tools": tools,
        "training": training,
        "building": building,
        "cluster": cluster,
        "attacks": attacks,
        "loader": loader,
        "can_simulate": not absent,
        "can_train": all(training.values()),
        "can_build": all(building.values()) and not missing(BITSTREAM_REQUIREMENTS),
        "can_flash": loader is not None,
    }
    if absent:
        result["error"] = advice(absent)
    report(result, lines)
    if absent:
        raise ToolError(result["error"])


def lines(result: Result) -> Iterator[str]:
    rows = [(tool["name"], tool["found"], tool["purpose"]) for tool in result["tools"]]
    rows += [(name, found, "trains lattices") for name, found in result["training"].items()]
    rows += [(name, found, "builds bitstreams") for name, found in result["building"].items()]
    rows.append(("distributed", result["cluster"], "sweeps on a Dask cluster"))
    rows.append((_ATTACKS, result["attacks"], "attacks and guards nets"))
    rows.append((LOADER.name, result["loader"], LOADER.purpose))
    yield f"yett {result['yett']} on Python {result['python']}"
    yield ""
    yield from table(("ok" if found else "missing", name, found, why) for name, found, why in rows)
    yield ""
    if result["can_simulate"]:
        yield "simulation: ready"
    else:
        yield "simulation: not ready; --device reference works without it"
    if result["can_train"]:
        yield "lattice training: ready"
    else:
        yield f"lattice training: not ready; it comes with {_GET_EXTRA.format('train')}"
    if not result["cluster"]:
        yield f"Dask: not ready; it is optional, and comes with {_GET_EXTRA.format('cluster')}"
    if not result["attacks"]:
        yield f"attacks: not ready; they are optional, and come with {_GET_EXTRA.format('attack')}"
    if result["can_build"]:
        yield "bitstreams: ready"
    else:
        yield f"bitstreams: not ready; they are optional, and come with {_GET_EXTRA.format('fpga')}"
    if result["can_flash"]:
        yield "flashing: ready"
    else:
        yield f"flashing: not ready; it is optional, and {advice([LOADER], 'it')}"
