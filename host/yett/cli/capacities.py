"""The options that size an engine's core."""

from argparse import ArgumentTypeError, BooleanOptionalAction, Namespace, _ActionsContainer
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from typing import Any

from yett.cli.parser import Parser, UsageError, names
from yett_gateware.engines import CAPACITIES, Capacity, option


def add_capacity(parser: _ActionsContainer, kind: type[Capacity]) -> None:
    for field in fields(kind):
        value: dict[str, Any] = (
            {"action": BooleanOptionalAction}
            if field.type is bool
            else {"type": int, "metavar": "N"}
        )
        name, text = option(kind, field.name), field.metadata["help"]
        parser.add_argument(name, dest=f"{kind.engine}.{field.name}", help=text, **value)


def chosen_capacity(arguments: Namespace, kind: type[Capacity]) -> dict[str, Any]:
    """The fields that the user gave."""
    given = {f.name: getattr(arguments, f"{kind.engine}.{f.name}") for f in fields(kind)}
    return {name: value for name, value in given.items() if value is not None}


def add_engines(parser: Parser) -> None:
    """`--engines`, and the capacities of every engine."""
    parser.add_argument(
        "--engines",
        type=_engine_names,
        action="extend",
        metavar="NAMES",
        help=f"engines to build, with commas between: {_known_engines()} (default: the board's)",
    )
    for kind in CAPACITIES:
        add_capacity(parser.add_argument_group(f"{kind.engine} capacities"), kind)


def chosen_engines(arguments: Namespace, usual: Sequence[Capacity]) -> tuple[Capacity, ...]:
    """What `add_engines` took, with `usual` for whatever the user did not give."""
    defaults = {capacity.engine: capacity for capacity in usual}
    engines = []
    for kind in CAPACITIES:
        chosen = chosen_capacity(arguments, kind)
        if kind.engine in (arguments.engines or defaults):
            engines.append(_resized(defaults.get(kind.engine) or kind(), chosen))
        elif chosen:
            raise UsageError(
                f"{option(kind, next(iter(chosen)))} sizes the {kind.engine} engine, which this "
                "build lacks; name it in --engines"
            )
    return tuple(engines)


def _resized(usual: Capacity, chosen: dict[str, Any]) -> Capacity:
    try:
        return replace(usual, **chosen)
    except ValueError as error:
        # The rule may be about a capacity that the user did not give.
        values = (asdict(usual) | chosen).items()
        named = [f"{option(type(usual), k)} {v}" for k, v in values if k in str(error).split()]
        raise UsageError(f"{error} ({', '.join(named)})" if named else str(error)) from error


def _engine_names(text: str) -> list[str]:
    chosen = names(text.lower())
    if not chosen:
        raise ArgumentTypeError(f"a build needs an engine; choose from {_known_engines()}")
    for name in chosen:
        if name not in (kind.engine for kind in CAPACITIES):
            raise ArgumentTypeError(f"there is no engine {name!r}; choose from {_known_engines()}")
    return chosen


def _known_engines() -> str:
    return ", ".join(kind.engine for kind in CAPACITIES)
