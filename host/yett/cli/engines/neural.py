"""The neural engine on the command line. `mlp` and `cnn` train its models."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from yett.cli.text import Result, table
from yett_models.model import Model
from yett_models.neural.structure import describe
from yett_models.neural.window import sides

if TYPE_CHECKING:
    from matplotlib.figure import Figure

__all__ = ["describe", "headline", "lines", "plot"]

_INPUTS_SHOWN = 128


def headline(structure: Result) -> str:
    layers, classes = len(structure["layers"]), structure["classes"]
    return (
        f"a net of {_shape(structure['shape'])} inputs, {layers} layer{'s' * (layers > 1)} and "
        f"{structure['weights']:,} weights, {classes} class{'es' * (classes > 1)}"
    )


def lines(structure: Result) -> Iterator[str]:
    header = ("layer", "kind", "input", "output", "weights", "multiplications")
    rows = [
        (
            *(number, _kind(layer), _shape(layer["input"]), _shape(layer["output"])),
            *(layer["weights"], layer["multiplications"]),
        )
        for number, layer in enumerate(structure["layers"])
    ]
    total = ("", "in all", "", "", structure["weights"], structure["multiplications"])
    yield from table([header, *rows, total], "><>>>>")
    yield ""
    yield (
        f"integer model: {structure['activations']:,} activations; "
        f"{structure['unit']:.3g} per step of a score"
    )
    # An image's pixels are all alike.
    if structure["shape"][:2] == [1, 1]:
        yield ""
        yield from _input_lines(structure["inputs"])
    yield ""
    yield "program:"
    yield from (f"{place:6}  {text}" for place, text in enumerate(structure["program"]))


def _input_lines(inputs: list[Result]) -> Iterator[str]:
    rows = [tuple(each.values()) for each in inputs[:_INPUTS_SHOWN]]
    yield from table([("input", "scale", "from", "to"), *rows], "<<>>")
    if len(inputs) > _INPUTS_SHOWN:
        yield f"and {len(inputs) - _INPUTS_SHOWN:,} more, which --json lists"


def _shape(shape: list[int]) -> str:
    return f"{shape[2]:,}" if shape[:2] == [1, 1] else sides(tuple(shape))


def _kind(layer: Result) -> str:
    parts = [layer["kind"]]
    if layer["kind"] != "dense":
        parts = [f"{sides(layer['kernel'])} {layer['kind']}"]
        parts += [f"stride {sides(layer['stride'])}"] * (layer["stride"] != [1, 1])
        parts += ["padded"] * any(map(any, layer["padding"]))
    return ", ".join(parts + ["ReLU"] * layer["relu"])


def plot(model: Model) -> "Figure":
    from yett_models.neural.plots import plot_model

    return plot_model(model)
