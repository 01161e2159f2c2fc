"""The size of a neural core, and whether a model fits in one."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, Self

from yett_gateware.image import WORD_BITS, Words, pack_image
from yett_gateware.limits import check_powers_of_two, check_ranges, first_exceeded
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.schedule import Schedule
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import YettError
from yett_models.model import Model
from yett_models.neural import integer as formats
from yett_models.neural.instructions import MAX_INSTRUCTIONS, REGISTER_BITS
from yett_models.neural.parameters import neural_parameters
from yett_models.neural.paths.memory import BLOCK_SUMS, SORTED_LISTS, PathMemory
from yett_models.verdicts import MAX_VERDICT_CLASSES

if TYPE_CHECKING:
    from yett_gateware.core import Core

_MAX_ROWS = 64
_MAX_WEIGHTS = 1 << 22
_MAX_PATH_WORDS = 1 << 18
_MAX_SORTER = 64
# For each capacity that a model can exceed: what it counts, and what to train with instead.
_LIMITS = {
    "weights": ("weights, with those that fill out its steps and tiles,", "smaller layers"),
    "neurons": ("neurons or filters, with those that fill out its tiles,", "smaller layers"),
    "activations": ("activations", "fewer filters, or a stride"),
    "inputs": ("inputs", "fewer --inputs"),
    "layers": ("layers", "fewer layers"),
    "instructions": ("instructions", "fewer layers"),
    "classes": ("outputs", "fewer classes"),
    "features": ("features", "fewer columns"),
}
_PATH_LIMITS = {
    "classes": ("outputs and features of a path", "a detector on fewer --layers"),
    "path_words": ("words of class paths", "a detector on fewer --layers"),
    "partial_sums": ("partial sums to keep", "recomputed partial sums, or an absolute rule"),
}


@dataclass(frozen=True)
class NeuralCapacity:
    """The array has `rows` by `columns` multipliers."""

    rows: int = field(default=16, metadata={"help": "inputs that a neuron takes in each cycle"})
    columns: int = field(default=8, metadata={"help": "neurons that are summed at once"})
    weights: int = field(default=65536, metadata={"help": "most weights in a bank"})
    neurons: int = field(default=1024, metadata={"help": "most neurons and filters in a bank"})
    activations: int = field(default=32768, metadata={"help": "most values in all layers"})
    inputs: int = field(default=1024, metadata={"help": "most inputs of the first layer"})
    layers: int = field(default=16, metadata={"help": "most layers, pools included"})
    instructions: int = field(default=256, metadata={"help": "the longest program"})
    classes: int = field(default=32, metadata={"help": "most outputs, and features of a path"})
    features: int = field(default=1024, metadata={"help": "most codes in a record"})
    scalers: int = field(default=4, metadata={"help": "inputs that are scaled in each cycle"})
    slots: int = field(default=16, metadata={"help": "records in the core; half run together"})
    path_words: int = field(
        default=0, metadata={"help": "most words of class paths; 0 leaves out path extraction"}
    )
    partial_sums: int = field(default=2048, metadata={"help": "most products kept for sorting"})
    sorter: int = field(default=8, metadata={"help": "products that one pass of the sorter finds"})

    engine: ClassVar[str] = "neural"
    forests: ClassVar[int] = 1

    def __post_init__(self) -> None:
        check_ranges(
            self,
            ("rows", 2, _MAX_ROWS),
            ("columns", 1, self.rows),
            ("weights", self.rows * self.columns, _MAX_WEIGHTS),
            ("neurons", 1, _MAX_WEIGHTS),
            ("activations", 2 * self.rows, formats.MAX_ACTIVATIONS),
            ("inputs", 1, formats.MAX_INPUTS),
            ("layers", 1, formats.MAX_LAYERS),
            ("instructions", 1, MAX_INSTRUCTIONS),
            ("classes", 1, MAX_VERDICT_CLASSES),
            ("features", 1, MAX_RECORD_CODES),
            ("scalers", 1, self.rows),
            ("slots", 4, 32),
            ("path_words", 0, _MAX_PATH_WORDS),
            ("partial_sums", SORTED_LISTS * BLOCK_SUMS, BLOCK_SUMS << REGISTER_BITS),
            ("sorter", 1, _MAX_SORTER),
        )
        check_powers_of_two(self, "rows", "scalers", "slots")

    @property
    def places(self) -> int:
        """The steps that the weights have room for."""
        return self.weights // (self.rows * self.columns)

    @property
    def verdict_words(self) -> int:
        return 1 + formats.detail_words(self.classes)

    @classmethod
    def holding(cls, model: Model, **chosen: int) -> Self:
        rows = max(chosen.get("rows", cls.rows), 1)
        columns = max(chosen.get("columns", min(cls.columns, rows)), 1)
        needs = _needs(model, rows, columns)
        needs["activations"] = max(needs["activations"], 2 * rows)
        # Records of a dense net share a run only if each has room for its activations.
        together = needs["activations"] * (chosen.get("slots", cls.slots) // 2)
        needs["activations"] = max(min(together, cls.activations), needs["activations"])
        array = {"rows": rows, "columns": columns, "scalers": min(cls.scalers, rows)}
        return cls(**array | needs | chosen)

    def build(self, *, beat_bits: int = WORD_BITS) -> "Core":
        from yett_gateware.neural.core import NeuralCore

        return NeuralCore(self, beat_bits)

    def build_wide(self, lanes: int = 1) -> "Core":
        raise YettError("a neural core has one lane, and takes records in beats")

    def wide_columns(self, model: Model) -> None:
        """A net may read any code of a record."""

    def cycles(self, model: Model) -> int:
        return Layout(self).cycles(neural_parameters(model).integer, group=1)

    def misfit(self, model: Model) -> str | None:
        needs = _needs(model, self.rows, self.columns)
        if "path_words" in needs and not self.path_words:
            return (
                "the model has a detector, and this device extracts no paths; build one with "
                f"--path-words {needs['path_words']} or more"
            )
        limits = _LIMITS | _PATH_LIMITS if "path_words" in needs else _LIMITS
        return first_exceeded(
            *((what, needs[n], getattr(self, n), remedy) for n, (what, remedy) in limits.items())
        )

    def image(self, model: Model) -> Words:
        net = neural_parameters(model)
        return pack_image(Layout(self).segments(net.integer, net.attacks))


def _needs(model: Model, rows: int, columns: int) -> dict[str, int]:
    net = neural_parameters(model).integer
    schedules = [Schedule(layer, rows, columns) for layer in net.layers]
    needs = {
        "weights": rows * columns * sum(each.places for each in schedules),
        "neurons": columns * sum(each.tiles for each in schedules),
        "activations": max(net.activations, *(-(-each.padded_inputs // 2) for each in schedules)),
        "inputs": net.inputs,
        "layers": len(net.layers),
        "instructions": len(net.program),
        "classes": net.reported,
        "features": len(model.schema),
    }
    if net.tracing:
        memory = PathMemory(net)
        needs["activations"] = max(needs["activations"], memory.marks[-1])
        needs["path_words"] = net.outputs * net.tracing.words
        needs["partial_sums"] = BLOCK_SUMS * max(memory.all_blocks, SORTED_LISTS)
    return needs
