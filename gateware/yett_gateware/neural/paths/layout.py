"""What path extraction adds to a net's image and to a job, and how long it can take."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from yett_gateware.blocks import Block, bits_to_count, filled
from yett_gateware.image import VALUE_BITS, Segment
from yett_gateware.neural.schedule import Schedule
from yett_models.neural.instructions import OPERANDS, REGISTER_BITS
from yett_models.neural.integer import (
    FAN_IN_BITS,
    MAX_FAN_IN,
    PRODUCT_BITS,
    IntegerNet,
)
from yett_models.neural.paths.memory import BLOCK_SUMS, MARKS, SORTED_LISTS, PathMemory
from yett_models.neural.paths.tracing import KINDS, PATH_WORD_BITS, PHI_BITS, Tracing, path_words

if TYPE_CHECKING:
    from yett_gateware.neural.capacity import NeuralCapacity

TOTAL_BITS = PRODUCT_BITS + FAN_IN_BITS
# The instructions that only a core with paths has.
ORDERS = [opcode for opcode, operands in OPERANDS.items() if not operands.plain]

_SETTINGS = ("path_words", "all_blocks", "class_mark", "forward")
# More than the instructions for one neuron take, and than a sorted entry takes to be marked.
_NEURON_CYCLES, _ENTRY_CYCLES = 400, 32


class PathLayout:
    """The fields that it adds to the `settings`, to each `layer`, to the `classes` and to a `job`.

    Marks are placed in words of a path. Class paths follow one another, with the even words in
    one unit and the odd ones in the other.
    """

    def __init__(self, capacity: "NeuralCapacity") -> None:
        self.mark_bits = bits_to_count(max(capacity.activations, 2 * PATH_WORD_BITS))
        # There are at least two classes, and a layer's inputs have their marks.
        self.words = max(min(capacity.path_words // 2, path_words(1 << self.mark_bits)), 1)
        self.longest_list = min(capacity.partial_sums // SORTED_LISTS, MAX_FAN_IN)
        self.sum = [("value", (PRODUCT_BITS, True)), ("input", self.mark_bits)]
        self.stored_sum = [*self.sum, ("blank", 1), ("negative", 1)]

        region_bits = self.mark_bits - bits_to_count(PATH_WORD_BITS)
        widths = self.words.bit_length(), REGISTER_BITS, region_bits, 1
        self.settings = dict(zip(_SETTINGS, widths, strict=True))
        self.layer = {
            **dict.fromkeys(("first_mark", "output_mark"), region_bits),
            **dict.fromkeys(("home", "all_blocks"), REGISTER_BITS),
            "blocks": (MAX_FAN_IN // BLOCK_SUMS).bit_length(),
            "last_tap": FAN_IN_BITS,
            "tile_places": bits_to_count(capacity.places),
            "phi": PHI_BITS,
            "absolute": 1,
        }
        self.classes = {"path": bits_to_count(capacity.path_words)}
        self.job = {
            **dict.fromkeys("abc", REGISTER_BITS),
            **dict.fromkeys(("first_block", "end_block"), REGISTER_BITS + 1),
            **dict.fromkeys(("column", "last_column"), bits_to_count(capacity.columns)),
            **dict.fromkeys(("serial", "spreads", "quiet", "stores", "marks"), 1),
            **{opcode.name.lower(): 1 for opcode in ORDERS},
            "layer": capacity.layers.bit_length(),
        }
        parts = range(len(KINDS) * PATH_WORD_BITS // VALUE_BITS)
        fields = {f"part_{n}": VALUE_BITS for n in parts}
        self.class_paths = Block(7, 2, -(-capacity.path_words // 2), fields)

    def segments(self, tracing: Tracing) -> Iterator[Segment]:
        block = self.class_paths
        words = tracing.class_paths.reshape(*tracing.class_paths.shape[:2], tracing.words, -1)
        rows = np.ascontiguousarray(words.swapaxes(1, 2)).view("<u2").reshape(-1, len(block.fields))
        parts = filled(rows, 2, 1).reshape(-1, 2, len(block.fields)).transpose(2, 0, 1)
        yield from block.segments(dict(zip(block.fields, parts, strict=True)))


def path_settings(net: IntegerNet) -> dict[str, int]:
    if not net.tracing:
        return dict.fromkeys(_SETTINGS, 0)
    memory = PathMemory(net)
    class_mark = memory.marks[-2] // PATH_WORD_BITS
    values = net.tracing.words, memory.all_blocks, class_mark, net.tracing.forward
    return dict(zip(_SETTINGS, values, strict=True))


def path_layers(net: IntegerNet, schedules: Sequence[Schedule]) -> dict[str, ArrayLike]:
    """Each field has an entry for each layer."""
    numbers, windows = range(len(net.layers)), [layer.window for layer in net.layers]
    marks, blocks = np.zeros(len(numbers) + 2, int), np.zeros(len(numbers), int)
    phi = {}
    if net.tracing:
        memory = PathMemory(net)
        marks, blocks = np.array(memory.marks) // PATH_WORD_BITS, np.array(memory.blocks)
        phi = {rule.layer: rule.threshold for rule in net.tracing.rules if rule.absolute}
    return {
        "first_mark": marks[:-2],
        "output_mark": marks[1:-1],
        "home": net.addresses[:-1],
        "all_blocks": (blocks * [layer.outputs for layer in net.layers]).clip(max=MARKS),
        "blocks": blocks,
        "last_tap": [window.kernel[1] * window.shape[2] - 1 for window in windows],
        "tile_places": [0 if each.pools else each.places // each.tiles for each in schedules],
        "phi": [phi.get(number, 0) for number in numbers],
        "absolute": [number in phi for number in numbers],
    }


def most_path_cycles(net: IntegerNet, capacity: "NeuralCapacity") -> int:
    """If every neuron is important, and takes all its inputs."""
    assert net.tracing
    memory, tracing = PathMemory(net), net.tracing
    cycles = 2 * capacity.activations + memory.marks[-1]
    for number, layer in enumerate(net.layers):
        fan_in = layer.window.fan_in
        if number in memory.sorted:
            sorting = -(-fan_in // capacity.sorter) * (fan_in + _ENTRY_CYCLES)
            fetching = capacity.columns * fan_in
            cycles += layer.outputs * (_NEURON_CYCLES + fetching + sorting + _ENTRY_CYCLES * fan_in)
        elif not tracing.forward and number >= tracing.rules[0].layer:
            cycles += layer.outputs * (_NEURON_CYCLES + 2 * fan_in)
    return cycles
