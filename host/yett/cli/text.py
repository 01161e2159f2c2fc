"""Plain output. Results go to standard output, and messages to standard error."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

Result = dict[str, Any]


class Report:
    """Prints a command's result: as lines for people, or as the one JSON object of `--json`."""

    def __init__(self) -> None:
        self.as_json = False
        self._printed = False

    def __call__(self, result: Result, lines: Callable[[Result], Iterable[str]]) -> None:
        if self.as_json:
            self.json(result)
        else:
            text = "".join(printable(line) + "\n" for line in lines(result))
            encoding = sys.stdout.encoding or "utf-8"
            print(text.encode(encoding, "backslashreplace").decode(encoding), end="", flush=True)

    def json(self, result: Result) -> None:
        if not self._printed:
            self._printed = True
            print(json.dumps(result, indent=2, default=str) + "\n", end="", flush=True)


def printable(text: str) -> str:
    """Spell out control characters, so that a user's text cannot steer the terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def print_message(message: str) -> None:
    # A failed tool's output may follow the first line. Indented, it cannot pass for a message.
    print("\n  ".join(map(printable, message.splitlines())), file=sys.stderr, flush=True)


def table(rows: Iterable[Sequence[object]], align: str = "") -> list[str]:
    """Lines with aligned columns. `align` has `>` for each right-aligned one, and `<` otherwise."""
    cells = [[printable(cell(value)) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    sides = align.ljust(len(widths), "<")
    formats = [f"{side}{width}" for side, width in zip(sides, widths, strict=False)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in cells]


def fields(values: Result, indent: str = "") -> list[str]:
    """A JSON object as aligned names and values, each inner object under its own name."""

    def rows(entries: Result, indent: str) -> Iterable[tuple[str, object]]:
        for key, value in entries.items():
            name = indent + key.replace("_", " ")
            if isinstance(value, dict) and value:
                yield name, ""
                yield from rows(value, indent + "  ")
            else:
                yield name, value

    return table(rows(values, indent))


def cell(value: object) -> str:
    match value:
        case None | [] | {} if not value:
            return "-"
        case bool():
            return "yes" if value else "no"
        case int():
            return f"{value:,}"
        case float():
            return f"{value:.6g}"
        case list() | tuple():
            return ", ".join(map(cell, value))
        case _:
            return str(value)


def percent(share: float | None) -> str:
    """Rounded so that only all is 100%, and only none is 0%."""
    if share is None:
        return "-"
    return f"{share if share in (0, 1) else min(max(share, 1e-5), 1 - 1e-5):.3%}"
