"""Derives the reference in docs/cli.md from the parser: `python -m yett.cli.manual docs/cli.md`."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from yett.cli.parser import build_parser
from yett_models.files import atomic_write

MARKER = "<!-- `make docs` writes the rest of this page from the parser. -->\n"


def refreshed(page: str) -> str:
    return page.partition(MARKER)[0] + MARKER + "\n".join(_sections(build_parser())) + "\n"


def _sections(parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                yield from _sections(command)
    if parser.get_default("run") is None:
        return
    example = str(parser.epilog).splitlines()[-1].strip()
    yield from ["", f"### {parser.prog}", "", str(parser.description), "", f"    {example}"]
    if actions := [action for action in parser._actions if action.dest not in ("help", "json")]:
        yield from ["", "| Argument | Meaning |", "| --- | --- |"]
    for action in actions:
        yield f"| `{_spelling(action)}` | {str(action.help) % vars(action)} |"


def _spelling(action: argparse.Action) -> str:
    value = action.metavar or action.dest.upper()
    if action.choices:
        value = "{" + ",".join(map(str, action.choices)) + "}"
    words = [", ".join(action.option_strings), "" if action.nargs == 0 else str(value)]
    return " ".join(words).strip() + "..." * (action.nargs == "+")


if __name__ == "__main__":
    path = Path(sys.argv[1])
    text = refreshed(path.read_text())
    with atomic_write(path) as file:
        file.write(text.encode())
