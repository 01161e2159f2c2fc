"""Matching images to a schema. Pixels match by their places, where no names say otherwise."""

from dataclasses import replace
from math import prod

import numpy as np

from yett_models.codes import Floats
from yett_models.data import roles
from yett_models.data.array_table import ArrayTable
from yett_models.data.scales import fit_feature
from yett_models.data.spelling import quote
from yett_models.data.table import Table
from yett_models.errors import DataError
from yett_models.image import Image, Shape, named_shape, pixel_names
from yett_models.schema import Schema


def pixel_schema(shape: Shape, typical: Floats, *, known_range: bool = True) -> Schema:
    """One scale serves every pixel."""
    scale = fit_feature("", typical)
    features = tuple(replace(scale, name=name) for name in pixel_names(shape))
    return Schema(features, image=Image(shape, _brightest(typical) if known_range else None))


def image_schema(table: Table, shape: Shape | None) -> Schema | None:
    """For an array of images, or of flat rows that have this `shape`."""
    if not isinstance(table, ArrayTable) or not (shape := shape or table.image_shape):
        return None
    _check_array(table, Image(shape), "--shape")
    return pixel_schema(shape, table.head)


def as_image(schema: Schema, values: Floats, shape: Shape) -> Schema:
    """The schema of a table whose features are pixels."""
    if len(schema) != prod(shape):
        raise DataError(
            f"the data has {len(schema):,} features, and images of {Image(shape)} have "
            f"{prod(shape):,}"
        )
    for feature in schema.features:
        if feature.categorical:
            raise DataError(f"column {quote(feature.name)} holds text, and so cannot be a pixel")
    return replace(schema, image=Image(shape, _brightest(values)))


def align_pixels(table: Table, schema: Schema, needed_by: str, label: str | None = None) -> None:
    """Give an array's columns the schema's names, and so too a table's that has none of an image's.

    `label` may name the table's column of classes.
    """
    image = schema.image or (Image(shape) if (shape := named_shape(schema.names)) else None)
    if table.array_width is not None and (image or not table.positional):
        _check_array(table, image or len(schema), needed_by)
    if table.array_width == len(schema):
        table.rename([*schema.names, *table.names[len(schema) :]])
    elif image and any(table.find(name) is None for name in schema.names):
        _rename_pixels(table, schema, f"{needed_by} needs images of {image}", label)
    else:
        return
    table.positional = False


def end_label(table: Table) -> int:
    """The label of pixels with no header: the first or the last column, since corners are blank."""
    ends = [n for n in (0, len(table.names) - 1) if len(set(table.sample[n])) > 1]
    if len(ends) != 1:
        raise DataError(
            f"{table.source} has no header, so its label could be {table.names[0]} or "
            f"{table.names[-1]}; name it with --label"
        )
    return ends[0]


def _rename_pixels(table: Table, schema: Schema, need: str, label: str | None) -> None:
    # A table that has nearly all the names has lost a column, and its order proves nothing.
    found = sum(table.find(name) is not None for name in schema.names)
    spare = len(table.names) - len(schema)
    if not table.positional and 2 * found > len(schema):
        return
    if spare not in (0, 1):
        raise DataError(
            f"{table.source} has {len(table.names):,} columns, and {need}, which is "
            f"{len(schema):,} and perhaps a label"
        )
    column = table.find(label) if label else None
    if column is None and spare:
        column = end_label(table) if table.positional else roles.find_label(table, set())
    if column is not None and not spare:
        raise DataError(f"{table.source} has {len(schema) - 1:,} columns of pixels, and {need}")
    names = list(schema.names)
    if column is not None:
        names.insert(column, table.names[column] if table.names[column] not in names else "label")
    table.rename(names)
    table.own_label = column


def _check_array(table: Table, wanted: Image | int, needed_by: str) -> None:
    shape, image = table.image_shape, isinstance(wanted, Image)
    if isinstance(wanted, Image):
        fits = shape == wanted.shape if shape else table.array_width == prod(wanted.shape)
    else:
        fits = table.array_width == wanted
    if not fits:
        has = f"images of {Image(shape)}" if shape else f"rows of {table.array_width:,} values"
        needs = f"images of {wanted}" if image else f"{wanted:,} features"
        raise DataError(f"{table.source} has {has}, and {needed_by} needs {needs}")


def _brightest(values: Floats) -> float:
    return float(values.max(where=np.isfinite(values), initial=0))
