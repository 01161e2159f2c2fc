"""Which column of a table is the label, and which are named as things no model should read."""

import re

from yett_models.data.labels import LABEL_NAMES, USUAL_BENIGN
from yett_models.data.spelling import category_key, is_text, name_key, parse_number, quote
from yett_models.data.table import Table
from yett_models.errors import DataError

IDENTIFIER = "identifies a row or a flow"
ADDRESS = "identifies a host"
SOURCE_PORT = "is a source port"
TIMESTAMP = "is a timestamp"
GIVE_AWAY = "gives the answer away"

_SOURCE = r"(s|src|source|orig|client)"
_END = rf"({_SOURCE}|d|dst|dest|destination|resp|server|local|remote)"
# Each pattern matches a whole name, in lower case, with its letters and digits alone.
_NAMED = {
    IDENTIFIER: r"id|uid|uuid|guid|no|idx|index|row|unnamed0\d?|indexlevel\d|pkseqid"
    r"|(row|record|flow|session|conn|connection|event|sample|packet|frame|community)(id|no|number)",
    ADDRESS: rf"(ipv?[46]?|eth)?{_END}?(ip|mac|ipaddr|ipaddress|macaddress|addr|address|hostname)"
    r"|(ipv?[46]?|eth)(src|dst)(host)?|id(orig|resp)h|(host|device|user)id|simillarhttp",
    SOURCE_PORT: rf"(l4|tcp|udp)?{_SOURCE}(port|pt)|idorigp",
    TIMESTAMP: r"ts|when|time|date|datetime|.*timestamp|[sl]time|(start|end|last)(time|date)"
    r"|(date)?(first|last)seen|frametime(epoch)?|flow(start|end)(milliseconds)?",
    GIVE_AWAY: r"(detailed|binary|multi|sub|attack|class|true)?labels?|class"
    r"|difficulty(level|score)?"
    r"|(is)?(attack|malicious)|attack(cat|category|subcategory|type|name|class|id|description)",
}


def reason_by_name(table: Table, column: int) -> str | None:
    """Why a column that is not the label should be left out, judging by its name."""
    if column in (table.kdd_label, table.kdd_difficulty):
        return GIVE_AWAY
    if column == 0 and column in table.unnamed:
        return IDENTIFIER
    name = re.sub(r"\W", "", name_key(table.names[column]))
    return next((why for why, names in _NAMED.items() if re.fullmatch(names, name)), None)


def expected_label(table: Table, name: str | None) -> int | None:
    """The column that holds the labels which another table had under `name`, if there is one."""
    if name is None:
        return None
    column = table.find(name) if table.own_label is None else table.own_label
    return table.kdd_label if column is None else column


def find_label(table: Table, excluded: set[int]) -> int:
    """The label column of a table, where one column clearly is that."""
    column = guess_label(table, excluded)
    if column is None and table.array_width:
        raise unlabelled_array(table)
    if column is None:
        raise DataError(
            f"{table.source} has no column that is clearly the label; name it with --label "
            f"(the last column is {quote(table.names[-1])})"
        )
    return column


def unlabelled_array(table: Table) -> DataError:
    return DataError(
        f"{table.source} has no labels; give their file too, or save both in an .npz as x and y"
    )


def guess_label(table: Table, excluded: set[int]) -> int | None:
    """As `find_label`, for a table that may have none."""
    if table.own_label is not None or table.image_shape:
        return table.own_label
    if not table.sample[0]:
        next(table.read([0]))  # fails with the reason that there are no rows to judge by
    columns = [column for column in range(len(table.names)) if column not in excluded]
    texts = [column for column in columns if any(map(is_text, table.sample[column]))]
    last = len(table.names) - 1
    ends_with_classes = last in columns and (
        (last in texts or _whole(table.sample[last])) if table.positional else texts == [last]
    )
    guesses = [
        [n for n in columns if name_key(table.names[n]) in LABEL_NAMES[0]],
        [n for n in columns if n == table.kdd_label],
        [n for n in columns if name_key(table.names[n]) in LABEL_NAMES[1]],
        [n for n in texts if USUAL_BENIGN.intersection(map(category_key, table.sample[n]))],
        [last] if ends_with_classes else [],
    ]
    for guess in guesses:
        if len(guess) > 1:
            choices = " or ".join(quote(table.names[column]) for column in guess)
            raise DataError(f"the label of {table.source} could be {choices}; name it with --label")
        if guess:
            return guess[0]
    return None


def _whole(cells: list[str]) -> bool:
    return all(parse_number(cell) is None or "." not in category_key(cell) for cell in cells)
