"""Where a net lies in a core. The image and the gateware both derive from this."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from yett_gateware.blocks import Block, bits_to_count, upright
from yett_gateware.dimensions import dimension_fields, dimension_segments
from yett_gateware.image import Segment
from yett_gateware.neural.paths.layout import (
    PathLayout,
    most_path_cycles,
    path_layers,
    path_settings,
)
from yett_gateware.neural.schedule import LOOPS, OFFSETS, Schedule
from yett_models.neural.instructions import INSTRUCTION_BITS
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    BIAS_BITS,
    SHIFT_BITS,
    WEIGHT_BITS,
    IntegerNet,
)
from yett_models.neural.program import follow

if TYPE_CHECKING:
    from yett_gateware.neural.capacity import NeuralCapacity

DEADLINE_BITS = 32
# More than an instruction takes, and more than a pass waits for the one before.
_SLACK_CYCLES = 64


class Layout:
    """Output channel `n` belongs to column `n % columns`, which is a unit of the weights and of
    the neurons. Each layer's places follow those of the one before."""

    def __init__(self, capacity: "NeuralCapacity") -> None:
        self.capacity = capacity
        rows, columns, count_bits = (
            capacity.rows,
            capacity.columns,
            capacity.activations.bit_length(),
        )
        folds, tiles = -(-capacity.inputs // capacity.scalers), -(-capacity.neurons // columns)
        # Padding may double an input, and the last step may run past its end.
        self.offset_bits = bits_to_count(2 * capacity.activations + 4 * rows) + 1
        self.input_bits = bits_to_count(max(capacity.inputs, 2 * rows))
        self.slot_bits = bits_to_count(capacity.slots)
        self.class_bits = bits_to_count(capacity.classes)
        settings = {
            "last_fold": bits_to_count(folds),
            "last_class": self.class_bits,
            "last_slot": self.slot_bits - 1,
            "inputs": capacity.inputs.bit_length(),
            "activations": count_bits,
            "layers": capacity.layers.bit_length(),
            "instructions": capacity.instructions.bit_length(),
            "deadline": DEADLINE_BITS,
        }
        layer = {
            **{f"last_{loop}": bits_to_count(2 * capacity.activations) for loop in LOOPS},
            **dict.fromkeys(OFFSETS, self.offset_bits),
            **dict.fromkeys(("inputs", "outputs"), count_bits),
            "first_place": bits_to_count(capacity.places),
            "first_tile": bits_to_count(tiles),
            "tail": columns.bit_length(),  # the channels of the last tile
            "relu": 1,
            "pool": 1,
        }
        self.paths = paths = PathLayout(capacity) if capacity.path_words else None
        classes = {"attack": 1}
        if paths:
            settings, layer, classes = (
                settings | paths.settings,
                layer | paths.layer,
                classes | paths.classes,
            )
        dimension = dimension_fields(capacity.features, ACTIVATION_BITS)
        step = {f"row_{row}": WEIGHT_BITS for row in range(rows)}
        self.blocks = (
            Block(0, 1, 1, settings),
            Block(1, capacity.scalers, folds, dimension),
            Block(2, 1, capacity.instructions, {"word": INSTRUCTION_BITS}),
            Block(3, 1, capacity.layers, layer),
            Block(4, columns, capacity.places, step),
            Block(5, columns, tiles, {"bias": BIAS_BITS, "shift": SHIFT_BITS}),
            Block(6, 1, capacity.classes, classes),
            *([paths.class_paths] if paths else []),
        )
        self.settings, self.dimensions, self.program, self.layers = self.blocks[:4]
        self.weights, self.neurons, self.classes = self.blocks[4:7]

    def segments(self, net: IntegerNet, attacks: NDArray[np.bool_]) -> Iterator[Segment]:
        capacity = self.capacity
        schedules = [Schedule(layer, capacity.rows, capacity.columns) for layer in net.layers]
        group = min(capacity.slots // 2, capacity.activations // net.activations)
        # Each record's path takes its own course through the program.
        group = 1 if net.tracing else group
        yield from self.settings.segments(
            path_settings(net)
            | {
                "last_fold": (net.inputs - 1) // capacity.scalers,
                "last_class": net.outputs - 1,
                "last_slot": group - 1,
                "inputs": net.inputs,
                "activations": net.activations,
                "layers": len(net.layers),
                "instructions": len(net.program),
                "deadline": min(self.cycles(net, group), (1 << DEADLINE_BITS) - 1),
            }
        )
        yield from dimension_segments(self.dimensions, net.scaling, capacity.scalers)
        yield from self.program.segments({"word": upright(net.program)})
        first_words = np.arange(net.outputs) * (net.tracing.words if net.tracing else 0)
        yield from self.classes.segments({"attack": upright(attacks), "path": upright(first_words)})
        if self.paths and net.tracing:
            yield from self.paths.segments(net.tracing)

        described = [schedule.description() for schedule in schedules]
        layers: dict[str, ArrayLike] = {n: [each[n] for each in described] for n in described[0]}
        layers["first_place"] = np.cumsum([0, *(each.places for each in schedules[:-1])])
        layers["first_tile"] = np.cumsum([0, *(each.tiles for each in schedules[:-1])])
        layers |= path_layers(net, schedules)
        yield from self.layers.segments({name: upright(each) for name, each in layers.items()})
        rows = np.moveaxis(np.concatenate([each.weights() for each in schedules]), 2, 0)
        yield from self.weights.segments(dict(zip(self.weights.fields, rows, strict=True)))
        yield from self.neurons.segments(
            {
                n: np.concatenate([each.neurons(n) for each in schedules])
                for n in self.neurons.fields
            }
        )

    def cycles(self, net: IntegerNet, group: int) -> int:
        """More than a sound run takes, even behind the verdicts of the one before."""
        capacity = self.capacity
        schedules = [Schedule(layer, capacity.rows, capacity.columns) for layer in net.layers]
        if net.tracing:
            passes = sum(each.cycles for each in schedules) + most_path_cycles(net, capacity)
            executed = len(net.program)
        else:
            trace = follow(net)
            passes = group * sum(schedules[each.layer].cycles for each in trace.passes)
            executed = trace.executed
        return passes + capacity.slots * capacity.classes + _SLACK_CYCLES * (executed + 1)
