"""Queries as an analyst reads them."""

from collections.abc import Sequence

import numpy as np

from yett.learning.queries import Query
from yett.verdict_file import as_text
from yett_models import codes
from yett_models.codes import Codes
from yett_models.data.spelling import name_key, spell_number
from yett_models.mirroring import Rule
from yett_models.schema import Feature, Schema

COLUMNS = ("row", "verdict", "reason", "answer", "query")

_REASONS = {
    Rule.SHARE: "split vote",
    Rule.MARGIN: "close call",
    Rule.ENTROPY: "scattered vote",
    Rule.NOVELTY: "novel",
    Rule.RANDOM: "random",
}
_DECIMALS = range(-12, 15)
_LARGE = 1 << 16


def header(schema: Schema) -> list[str]:
    names = (f"feature {name}" if name_key(name) in COLUMNS else name for name in schema.names)
    return [*COLUMNS, *map(as_text, names)]


def query_cells(queries: Sequence[Query], records: Codes, schema: Schema) -> list[list[str]]:
    """A row for each, in the order of `header`."""
    columns = map(_values, schema.features, records.T)
    return [
        [str(query.row), as_text(query.verdict), _reason(query.reasons), "", query.name, *values]
        for query, *values in zip(queries, *columns, strict=True)
    ]


def _reason(reasons: int) -> str:
    return " + ".join(text for rule, text in _REASONS.items() if reasons >> rule & 1)


def _values(feature: Feature, column: Codes) -> list[str]:
    distinct, index = np.unique(column, return_inverse=True)
    if feature.categories is None:
        cells = _numbers(feature, distinct)
    else:
        names = dict(enumerate(feature.categories, codes.FIRST_CATEGORY)) | {codes.MISSING: ""}
        cells = [names.get(code, "(unseen)") for code in distinct.tolist()]
    return np.array(list(map(as_text, cells)), object)[index].tolist()


def _numbers(feature: Feature, column: Codes) -> list[str]:
    """Each with the fewest digits that give the same code. Ports and sizes keep their units."""
    exact = feature.value(column)
    with np.errstate(over="ignore", invalid="ignore"):
        tried = np.array([*(exact.round(decimals) for decimals in _DECIMALS), exact])
    fits = feature.encode(tried) == column
    fits[: _DECIMALS.index(0)] &= np.abs(exact) > _LARGE
    shortest = tried[fits.argmax(axis=0), np.arange(len(column))]
    special = [codes.MISSING, codes.NEGATIVE_INFINITY, codes.POSITIVE_INFINITY]
    numbers = np.select([column == code for code in special], [np.nan, -np.inf, np.inf], shortest)
    return list(map(spell_number, numbers.tolist()))
