"""The options of `yett train ENGINE`, made to take several values each."""

import re
from argparse import Action, ArgumentTypeError, Namespace
from collections.abc import Callable
from typing import Any

from yett.cli.engines import trainer_command
from yett.cli.parser import Parser
from yett.sweeps.grid import spelt, variables
from yett_models.trainers import TRAINERS

MAX_RANGE = 1000

_SWITCH = {"yes": True, "no": False, "true": True, "false": False}
_RANGE = re.compile(r"(\d{1,9})(?:-|\.\.)(\d{1,9})")


def add_grid(parser: Parser, name: str) -> None:
    trainer, training = TRAINERS[name], Parser(add_help=False)
    trainer_command(name).add_options(training)
    defaults = trainer.options_type()
    group = parser.add_argument_group(
        "the grid", "Each option takes a list, such as 1,3,5 or 1-15, and may be repeated."
    )
    for action in training._actions:
        if action.dest not in variables(trainer):
            continue
        default = getattr(defaults, action.dest)
        text = re.sub(r" \(default: .*\)$", "", str(action.help))
        if isinstance(default, dict):  # its entries make up one value, which every setting gets
            kind: Any = action.type
            settings = {"action": "append", "metavar": action.metavar, "help": text}
        else:
            kind = _values(action, default)
            values = " ".join(map(spelt, trainer.grid.get(action.dest, [default])))
            settings = {
                "action": "extend",
                "metavar": _metavar(action, default),
                "help": f"{text} (default: {values})",
            }
        group.add_argument(*action.option_strings, dest=action.dest, type=kind, **settings)  # type: ignore[arg-type]


def given_grid(arguments: Namespace) -> dict[str, Any]:
    trainer = TRAINERS[arguments.engine]
    defaults = trainer.options_type()
    return {
        name: [dict(values)] if isinstance(getattr(defaults, name), dict) else values
        for name in variables(trainer)
        if (values := getattr(arguments, name, None)) is not None
    }


def _metavar(action: Action, default: object) -> str:
    if action.nargs == 0 or action.choices:
        return ",".join(map(str, action.choices or ("yes", "no")))
    return f"{action.metavar}" if isinstance(default, tuple) else f"{action.metavar},..."


def _values(action: Action, default: object) -> Callable[[str], list[Any]]:
    """A value with commas of its own, such as 8,16,16, is parted from the next by a space."""
    parting = r"[;/]|(?<![,\s])\s+(?![,\s])" if isinstance(default, tuple) else r"[,;\s]"

    def convert(text: str) -> list[Any]:
        words = [word.strip() for word in re.split(parting, text) if word.strip()]
        if not words:
            raise ArgumentTypeError("it needs at least one value")
        return [value for word in words for value in _read(word, action, default)]

    return convert


def _read(word: str, action: Action, default: object) -> list[Any]:
    if default is None and word.lower() == spelt(None):
        return [None]
    if action.type is int and (ends := _RANGE.fullmatch(word)):
        values = range(int(ends[1]), int(ends[2]) + 1)
        if not 0 < len(values) <= MAX_RANGE:
            raise ArgumentTypeError(f"{word!r} is not a rising range of up to {MAX_RANGE:,} values")
        return list(values)
    if action.nargs == 0:
        if word.lower() not in _SWITCH:
            raise ArgumentTypeError(f"{word!r} is neither yes nor no")
        return [_SWITCH[word.lower()]]
    try:
        return [action.type(word) if callable(action.type) else word]
    except ValueError as error:
        kind = "whole number" if action.type is int else "number"
        raise ArgumentTypeError(f"{word!r} is not a {kind}") from error
