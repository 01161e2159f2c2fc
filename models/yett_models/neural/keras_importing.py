"""Converting a user's own Keras net."""

import logging
import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np

from yett_models.codes import Floats
from yett_models.data.labels import attack_flags, benign_classes
from yett_models.data.pixels import pixel_schema
from yett_models.data.scales import fit_feature
from yett_models.data.sources import Paths, open_tables
from yett_models.data.spelling import category_key, name_list
from yett_models.data.unlabelled import read_values
from yett_models.errors import DataError, ModelError
from yett_models.image import Image, Shape, image_shape, pixel_names
from yett_models.imported import name_classes, name_inputs
from yett_models.model import Model
from yett_models.neural.fitting import quantisation_cost, quantised
from yett_models.neural.keras_net import KerasNet
from yett_models.schema import Feature, Schema

log = logging.getLogger(__name__)

_COMPARED_ROWS = 4096
_GOOD_AGREEMENT = 0.98
# Values that reach this are raw, such as levels of grey, and few nets are trained on those.
_LEVELS = 128


def import_keras(
    source: Any,
    *,
    data: Paths = (),
    features: Sequence[str] = (),
    label: str | None = None,
    benign: Sequence[str] = (),
    classes: Sequence[str] = (),
    divide_by: float | None = None,
) -> Model:
    """Convert and quantise a Keras model, or its file.

    The rows of `data` calibrate the integers and measure the agreement; generated probes do if
    there are none. The net was trained on such rows once they were divided by `divide_by`.
    `features` names its input columns in order, and `classes` its outputs.
    """
    if not (divide_by is None or (isinstance(divide_by, Real) and 0 < divide_by < math.inf)):
        raise ModelError(f"--divide-by must be a positive number, not {divide_by!r}")
    original = KerasNet.open(source) if isinstance(source, Path) else KerasNet.of(source)
    divisor = divide_by or 1.0
    names, harmless, attacks = _classes(original.layers[-1].outputs, name_list(classes), benign)
    schema, values, label = _inputs(original, divisor, data, features, label)
    parameters = quantised(original.float_net(values, divisor), schema, values, attacks)

    whole = np.flatnonzero(np.isfinite(values).all(axis=1))
    if not len(whole):
        raise DataError("every row of the data has a gap, and the original takes none")
    asked = values[np.random.default_rng(0).permutation(whole)[:_COMPARED_ROWS]]
    called = parameters.judge(schema.encode(asked)).class_index
    agreement = float(np.mean(called == original.classes(asked / divisor)))
    provenance = {
        "method": "imported",
        "original": {
            "rows": len(asked),
            "compared_on": "data" if data else "probes",
            "agreement": agreement,
        },
        "quantisation": quantisation_cost(parameters, schema, asked),
    }
    if data:
        _warn_of_scale(asked, original, divisor, bool(schema.image))
    elif divide_by is None and (original.gain == 1).all():
        log.warning("with no --data, its integers suit inputs near 1, and larger ones are clamped")
    if agreement < _GOOD_AGREEMENT:
        log.warning("only %.1f%% of verdicts equal the original's", 100 * agreement)
    return Model(schema, parameters, names, label, harmless, provenance)


def _classes(
    outputs: int, given: list[str], benign: Sequence[str]
) -> tuple[tuple[str, ...], tuple[str, ...], Any]:
    """Their names, the harmless labels, and a flag for each attack."""
    if outputs == 2 and not given and not benign_classes(["1"], name_list(benign)):
        return ("benign", "attack"), tuple(name_list(benign)), np.array([False, True])
    if given and not len(given) == len(set(map(category_key, given))) == outputs:
        raise ModelError(f"it has {outputs} classes, and --classes must name each one once")
    names, harmless = name_classes(given or range(outputs), benign)
    return names, harmless, attack_flags(names, harmless)


def _inputs(
    original: KerasNet, divisor: float, data: Paths, features: Sequence[str], label: str | None
) -> tuple[Schema, Floats, str | None]:
    """The schema, typical rows of it, and the label's column."""
    shape = None if features else _image(original, data)
    if shape:
        names = pixel_names(shape)
    else:
        names, label = name_inputs(original.gain.size, features, data, label)
    if data:
        values = read_values(data, Schema(tuple(map(Feature, names))), label)
    else:
        places = np.random.default_rng(0).normal(size=(_COMPARED_ROWS, len(names)))
        values = (places - original.offset) / original.gain * divisor
    if not shape:
        return Schema(tuple(map(fit_feature, names, values.T))), values, label
    schema = pixel_schema(shape, values[:_COMPARED_ROWS])
    return (
        schema if data else replace(schema, image=_guess(original, shape, divisor)),
        values,
        label,
    )


def _guess(original: KerasNet, shape: Shape, divisor: float) -> Image:
    """With no data, the brightest pixel is the one that the net scales to 1."""
    return Image(shape, float(np.median((1 - original.offset) / original.gain)) * divisor)


def _image(original: KerasNet, data: Paths) -> Shape | None:
    """A net with a flat input may read images too."""
    if (shape := image_shape(original.sizes)) or not data:
        return shape
    table, _ = next(open_tables(data))
    if table.image_shape and table.array_width != original.gain.size:
        raise DataError(
            f"{table.source} has images of {Image(table.image_shape)}, and the net takes "
            f"{original.gain.size:,} values"
        )
    return table.image_shape


def _warn_of_scale(rows: Floats, original: KerasNet, divisor: float, pixels: bool) -> None:
    """The agreement cannot show a wrong scale, since the original is given the same rows."""
    reach = np.abs(rows).max()
    scaled = np.abs(rows / divisor * original.gain).max()
    if reach >= _LEVELS and divisor == 1 and (original.gain == 1).all():
        advice = "if it was trained on 0 to 1, give --divide-by 255"
        if not pixels:
            advice = "if it was trained on scaled rows, give --divide-by, or put that scaling in "
            advice += "the net as a Normalization layer"
        log.warning("the data reaches %g, and the net does not rescale it; %s", reach, advice)
    elif 0 < scaled * _LEVELS / 2 <= reach <= 1:
        log.warning("the data reaches only %g, and is scaled down again, to %.2g", reach, scaled)
