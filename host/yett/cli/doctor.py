"""`yett doctor`."""

import platform
from argparse import Namespace
from collections.abc import Iterator
from importlib import metadata

import yett
from yett.cli.parser import Parser, runs
from yett.cli.text import Report, Result, table
from yett_models.errors import ToolError
from yett_soc.tools import REQUIREMENTS, advice, missing

_TRAINING = ("tensorflow", "tensorflow-lattice", "tf-keras")
_GET_TRAINING = "make setup, or pip install '.[train]' in Yett's source folder"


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
    training = {name: _version(name) for name in _TRAINING}
    result: Result = {
        "yett": yett.__version__,
        "python": platform.python_version(),
        "tools": tools,
        "training": training,
        "can_simulate": not absent,
        "can_train": all(training.values()),
    }
    if absent:
        result["error"] = advice(absent)
    report(result, lines)
    if absent:
        raise ToolError(result["error"])


def lines(result: Result) -> Iterator[str]:
    rows = [(tool["name"], tool["found"], tool["purpose"]) for tool in result["tools"]]
    rows += [(name, found, "trains lattices") for name, found in result["training"].items()]
    yield f"yett {result['yett']} on Python {result['python']}"
    yield ""
    yield from table(("ok" if found else "missing", name, found, why) for name, found, why in rows)
    yield ""
    if result["can_simulate"]:
        yield "simulation: ready"
    else:
        yield "simulation: not ready; --device reference works without it"
    if result["can_train"]:
        yield "training: ready"
    else:
        yield f"training: not ready; it is optional, and comes with {_GET_TRAINING}"


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
