"""Where a model's scaling lies in a core. `scaler` has the logic that reads it."""

from collections.abc import Iterator

from yett_gateware.blocks import Block, bits_to_count, filled
from yett_gateware.image import Segment
from yett_models.codes import CODE_BITS
from yett_models.scaling.integer import BIAS_BITS, GAIN_BITS, SCALE_SHIFT_BITS, Scale, Scaling


def dimension_fields(features: int, coordinate_bits: int) -> dict[str, int]:
    return {
        "column": bits_to_count(features),
        "scale": bits_to_count(len(Scale)),
        "category": CODE_BITS,
        "gain": GAIN_BITS,
        "shift": SCALE_SHIFT_BITS,
        "bias": BIAS_BITS,
        "missing": coordinate_bits,
    }


def dimension_segments(block: Block, scaling: Scaling, multiple: int) -> Iterator[Segment]:
    """Dimension `n` goes through unit `n % units`. Spare ones, up to a `multiple`, give zero."""
    fields = vars(scaling).items()
    return block.segments({n: filled(v, multiple).reshape(-1, block.units) for n, v in fields})
