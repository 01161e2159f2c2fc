"""Reading typical rows, whose labels are not needed."""

import logging

import numpy as np

from yett_models.codes import Floats
from yett_models.data.matching import Converter, match_columns
from yett_models.data.pixels import align_pixels
from yett_models.data.sources import Paths, open_tables
from yett_models.data.spelling import positional_name
from yett_models.schema import Schema

MAX_ROWS = 1_000_000
MAX_CELLS = 1 << 27

log = logging.getLogger(__name__)


def read_values(paths: Paths, schema: Schema, label: str | None = None) -> Floats:
    """The schema's values of the first `MAX_ROWS` rows or so, or fewer if they are wide."""
    converter = Converter(schema)
    blocks: list[Floats] = []
    for table, _ in open_tables(paths):
        align_pixels(table, schema, "the model", label)
        positions = match_columns(table, schema.names, "the model")
        for batch in table.read(positions):
            if sum(len(block) for block in blocks) >= min(MAX_ROWS, MAX_CELLS // len(schema)):
                break
            blocks.append(converter.checked_values(batch, positions))
    return np.concatenate(blocks)


def unnamed_inputs(width: int) -> list[str]:
    """The columns that an imported model reads, where nothing names its inputs."""
    log.warning(
        "the model's inputs have no names, so it will read the first %d columns of a table with no "
        "header; for tables with a header, give --features or --data",
        width,
    )
    return list(map(positional_name, range(width)))
