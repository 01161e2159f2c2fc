"""`yett train ENGINE`."""

from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli.engines import engine, trainer_command
from yett.cli.engines.forest import exemplar_lines
from yett.cli.parser import Parser, add_command, add_labels, runs
from yett.cli.text import Report, Result, cell, percent, table
from yett.cli.training import add_training, read_training, train, training_options
from yett.outputs import check_output
from yett_models.trainers import TRAINERS

_FIGURES = {
    "accuracy": "accuracy",
    "recall": "recall",
    "false_positive_rate": "false-positive rate",
    "class_accuracy": "right class",
    "balanced_accuracy": "right class, mean over classes",
}
_PARTS_SHOWN = 8


def configure(parser: Parser) -> None:
    engines = parser.add_subparsers(title="engines", metavar="ENGINE", dest="engine", required=True)
    parser.epilog = "example:\n  " + trainer_command(next(iter(TRAINERS))).TRAIN_EXAMPLE
    for name, entry in TRAINERS.items():
        command = add_command(engines, name, f"train {entry.summary}")
        command.add_argument("data", metavar="DATA", nargs="+", help="labelled tables or images")
        command.add_argument(
            "-o", "--output", metavar="MODEL", required=True, help="the .yett file to write"
        )
        add_labels(command)
        add_training(command, name)
        runs(command, run, trainer_command(name).TRAIN_EXAMPLE)


def run(arguments: Namespace, report: Report) -> None:
    options = training_options(arguments.engine, arguments)
    check_output(arguments.output, arguments.data)
    model = train(arguments.engine, read_training(arguments.data, arguments), options)
    yett.save_model(model, arguments.output)
    result = {
        "output": arguments.output,
        "engine": model.engine,
        "label": model.label,
        "benign": model.benign,
        "structure": engine(model.engine).describe(model),
    }
    report(result | model.provenance, lines)


def lines(result: Result) -> Iterator[str]:
    """An engine's provenance has whichever of these parts apply to it."""
    data, features = result["data"], result["features"]
    yield wrote(result)
    yield from exemplar_lines(result["structure"])
    benign = benign_text(result["benign"])
    yield f"labels from {result['label']}: {len(data['classes'])} classes; benign: {benign}"
    for name, reason in data["left_out"].items():
        yield f"left out {name}, which {reason}"
    if features["left_out"]:
        yield f"features selected: {cell(features['selected'])}"
        yield f"features not selected: {cell(features['left_out'])}"
    if parts := features.get("dimensions_left_out"):
        rest = f", and {len(parts) - _PARTS_SHOWN:,} more" * (len(parts) > _PARTS_SHOWN)
        yield f"dimensions not selected: {cell(parts[:_PARTS_SHOWN])}{rest}"
    if "validation" in result:
        yield ""
        yield from _validation_lines(result["validation"], result.get("all_rows"))
    if "quantisation" in result:
        yield from quantisation_lines(result["quantisation"])


def benign_text(classes: list[str]) -> str:
    return cell(classes) if classes else "none, so nothing is an attack"


def wrote(result: Result) -> str:
    return f"wrote {result['output']}: {engine(result['engine']).headline(result['structure'])}"


def _validation_lines(validation: Result, all_rows: Result | None) -> Iterator[str]:
    yield f"on {validation['rows']:,} validation rows:"
    columns = [validation, all_rows] if all_rows else [validation]
    rows = [
        (f"  {name}", *(percent(column[key]) for column in columns))
        for key, name in _FIGURES.items()
        if key in validation
    ]
    yield from table([("", "prototypes", "all rows"), *rows] if all_rows else rows, "<>>")


def quantisation_lines(cost: Result) -> Iterator[str]:
    line = f"quantisation: {percent(cost['agreement'])} of verdicts equal the float model's"
    if "mean_score_error" in cost:
        line += f"; scores differ by {cost['mean_score_error']:.2g} on average"
    yield line
    if "float_accuracy" in cost:
        yield (
            f"  accuracy {percent(cost['float_accuracy'])} in floats, "
            f"{percent(cost['integer_accuracy'])} in integers"
        )
