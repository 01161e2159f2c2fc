"""What a cell or a name means, however it is spelt."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Any

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null"})
# Among text these are categories in their own right: UNSW-NB15 has a service named "-".
_NO_NUMBER_WORDS = MISSING_WORDS | {"-", "none"}

_FORMATTED_NUMBER = re.compile(
    r"[-+\u2212]?(\d+([.,]\d+)?(e[-+]?\d+)?|\d{1,3}([., ']\d{3})+([.,]\d+)?)"
    r"( ?(%|[kmg]i?b|[mn]s|sec)| [bkmgs])?"
)
_POSITIONAL_NAME = re.compile(r"column_([1-9]\d*)")


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().strip()


def name_key(name: str) -> str:
    """Equal for column names that differ only in letter case, spaces or underscores."""
    return re.sub(r"[\s_\ufeff]", "", _fold(name))


def positional_name(column: int) -> str:
    return f"column_{column + 1}"


def named_position(name: str) -> int | None:
    """Invert `positional_name`."""
    match = _POSITIONAL_NAME.fullmatch(name)
    return int(match[1]) - 1 if match else None


def parse_number(cell: str) -> float | None:
    """The number in a cell, NaN if the cell says there is none, and None for other text."""
    try:
        return None if "_" in cell else float(cell)
    except ValueError:
        return math.nan if _fold(cell) in _NO_NUMBER_WORDS else None


def resembles_number(cell: str) -> bool:
    """True for a number, even one with a unit, a decimal comma or grouped digits."""
    number = parse_number(cell)
    if number is None:
        return _FORMATTED_NUMBER.fullmatch(_fold(cell)) is not None
    return not math.isnan(number)


def is_text(cell: str) -> bool:
    return parse_number(cell) is None and not resembles_number(cell)


def spell_number(number: float) -> str:
    return "" if math.isnan(number) else repr(number + 0.0).removesuffix(".0")


def tidy(cell: str) -> str:
    """A category as it is shown: trimmed, with 6.0 as 6, and empty if it is missing."""
    cell = cell.strip().rstrip(". ")  # KDD'99 ends its labels with a dot
    number = parse_number(cell)
    if number is not None and not math.isnan(number):
        return spell_number(number)
    return "" if _fold(cell) in MISSING_WORDS else unicodedata.normalize("NFC", cell)


def category_key(cell: str) -> str:
    """Equal for cells that name the same category, and empty for a missing one."""
    return _fold(tidy(cell))


def quote(text: str) -> str:
    """Users' text for a message: short, on one line, and free of control characters."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def name_list(names: Any) -> list[str]:
    """A caller may give one name alone, or numbers."""
    lone = isinstance(names, str) or not isinstance(names, Iterable)
    return list(map(str, [names] if lone else names))
