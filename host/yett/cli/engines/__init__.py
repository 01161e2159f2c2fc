"""What the commands need from each trainer and each engine. A new one adds a module of its name
here, and one module serves a trainer and an engine that share a name."""

import re
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol, cast

from yett.cli.parser import Parser
from yett.cli.text import Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from yett_models.model import Model


class TrainerCommand(Protocol):
    TRAIN_EXAMPLE: str

    def add_options(self, parser: Parser) -> None:
        """Add the trainer's own options of `yett train`."""

    def options(self, arguments: Namespace) -> Any:
        """The trainer's options. It checks them and the tools, before any data is read."""


class Engine(Protocol):
    def describe(self, model: "Model") -> Result:
        """The model's structure."""

    def headline(self, structure: Result) -> str: ...

    def lines(self, structure: Result) -> Iterator[str]: ...

    def plot(self, model: "Model") -> "Figure": ...


def add_numbers(
    parser: Parser, numbers: Mapping[str, tuple[type, str, str]], defaults: object
) -> None:
    """An option for each named field of `defaults`, given its type, its metavar and its help."""
    for name, (kind, metavar, text) in numbers.items():
        default = getattr(defaults, name)
        parser.add_argument(
            "--" + name.replace("_", "-"),
            type=kind,
            metavar=metavar,
            default=default,
            help=text if default is None else f"{text} (default: {default})",
        )


def add_sizes(parser: Parser, name: str, text: str, defaults: object) -> None:
    """An option for a field of `defaults` that lists layers."""
    parser.add_argument(
        f"--{name}",
        type=_sizes,
        metavar="A,B,...",
        default=",".join(map(str, getattr(defaults, name))),
        help=f"{text} (default: %(default)s)",
    )


def _sizes(text: str) -> tuple[int, ...]:
    if text.strip().lower() == "none":
        return ()
    words = re.split(r"[,\s]+", text.strip("[](), "))
    if not all(re.fullmatch(r"[0-9]{1,9}", word) for word in words):
        raise ArgumentTypeError(f"{text!r} is not a list of sizes, such as 64,32")
    return tuple(map(int, words))


def trainer_command(name: str) -> TrainerCommand:
    return cast(TrainerCommand, import_module(f"{__name__}.{name}"))


def engine(name: str) -> Engine:
    return cast(Engine, import_module(f"{__name__}.{name}"))
