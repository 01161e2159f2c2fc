"""Where a kNN model lies in a core. The image and the gateware both derive from this."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from yett_gateware.blocks import Block, bits_to_count, filled
from yett_gateware.dimensions import dimension_fields, dimension_segments
from yett_gateware.image import Segment
from yett_models.knn.integer import IntegerKnn

if TYPE_CHECKING:
    from yett_gateware.knn.capacity import KnnCapacity


class Layout:
    """Reference `n` lies in unit `n % units`, in tile `n // units`. Its steps take consecutive
    places, and the next tile's follow. Dimension `n` goes through scaler `n % scalers`."""

    def __init__(self, capacity: "KnnCapacity") -> None:
        self.capacity = capacity
        folds = capacity.steps * capacity.span // capacity.scalers
        settings = {
            "last_fold": bits_to_count(folds),
            "last_step": bits_to_count(capacity.steps),
            "last_tile": bits_to_count(capacity.tiles),
            "last_unit": bits_to_count(capacity.units),  # that has a reference in the last tile
            "last_neighbour": bits_to_count(capacity.neighbours),
            "shift": bits_to_count(capacity.shift + 1),
            "most_coordinate": capacity.coordinate_bits,
            "most_square": capacity.square_bits,
            "most_sum": capacity.sum_bits,
        }
        dimension = dimension_fields(capacity.features, capacity.coordinate_bits)
        step = {f"lane_{lane}": capacity.coordinate_bits for lane in range(capacity.span)}
        label = {"class_index": bits_to_count(capacity.classes), "attack": 1}
        self.settings = Block(0, 1, 1, settings)
        self.dimensions = Block(1, capacity.scalers, folds, dimension)
        self.references = Block(2, capacity.units, capacity.tiles * capacity.steps, step)
        self.labels = Block(3, 1, capacity.references, label)
        self.blocks = (self.settings, self.dimensions, self.references, self.labels)

    def segments(self, knn: IntegerKnn) -> Iterator[Segment]:
        units, span, scalers = self.capacity.units, self.capacity.span, self.capacity.scalers
        # A spare dimension is zero in every point.
        points = filled(knn.references, units, span)
        tiles, steps = len(points) // units, points.shape[1] // span
        yield from self.settings.segments(
            {
                "last_fold": steps * span // scalers - 1,
                "last_step": steps - 1,
                "last_tile": tiles - 1,
                "last_unit": (len(knn.references) - 1) % units,
                "last_neighbour": knn.neighbours - 1,
                "shift": knn.shift,
                **{f"most_{name}": (1 << bits) - 1 for name, bits in knn.widths._asdict().items()},
            }
        )
        yield from dimension_segments(self.dimensions, knn.scaling, span)
        lanes = points.reshape(tiles, units, steps, span).transpose(3, 0, 2, 1)
        yield from self.references.segments(
            dict(zip(self.references.fields, lanes.reshape(span, -1, units), strict=True))
        )
        classes = knn.classes[:, np.newaxis]
        yield from self.labels.segments({"class_index": classes, "attack": knn.attacks[classes]})
