"""The options that size an engine's core."""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import fields
from typing import Any

from yett.cli.parser import Parser
from yett_gateware.engines import Capacity


def add_capacity(parser: Parser, kind: type[Capacity]) -> None:
    for field in fields(kind):
        name, text = f"--{field.name}", field.metadata["help"]
        if field.type is bool:
            parser.add_argument(name, action=BooleanOptionalAction, help=text)
        else:
            parser.add_argument(name, type=int, metavar="N", help=text)


def chosen_capacity(arguments: Namespace, kind: type[Capacity]) -> dict[str, Any]:
    """The fields that the user gave."""
    given = {field.name: getattr(arguments, field.name) for field in fields(kind)}
    return {name: value for name, value in given.items() if value is not None}
