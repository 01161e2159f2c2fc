"""`yett import`."""

import math
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator
from itertools import compress

import yett
from yett.cli.engines import engine
from yett.cli.engines.forest import exemplar_lines
from yett.cli.engines.knn import widths
from yett.cli.parser import Parser, add_labels, names, runs
from yett.cli.text import Report, Result, cell, percent
from yett.cli.train import benign_text, quantisation_lines, wrote
from yett.outputs import check_output
from yett_models.forest.options import ForestOptions
from yett_models.knn.options import KnnOptions


def configure(parser: Parser) -> None:
    parser.add_argument(
        "file", metavar="FILE", help="a .skops, .keras or .h5 file, or a SavedModel folder"
    )
    parser.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the .yett file to write"
    )
    parser.add_argument(
        "--data",
        metavar="DATA",
        action="append",
        default=[],
        help="typical rows or images, to measure agreement and fit the integers; may be repeated",
    )
    parser.add_argument(
        "--threshold",
        metavar="OUTPUT",
        type=_finite,
        help="lattice: the least output that is an attack "
        "(default: 0 for logits, 0.5 for probabilities)",
    )
    parser.add_argument(
        "--features",
        metavar="A,B,...",
        type=names,
        default=[],
        help="the column of each input, in order (default: the inputs' own names)",
    )
    parser.add_argument(
        "--vocabulary",
        metavar="FEATURE=A,B,...",
        type=_vocabulary,
        action="append",
        default=[],
        help="lattice: the categories behind indices 0, 1, ... of an input; may be repeated",
    )
    parser.add_argument(
        "--bits",
        metavar="C,Q,S",
        type=widths,
        help="kNN: bits of a coordinate, a square and the sum (default: the fewest that agree)",
    )
    parser.add_argument(
        "--references",
        metavar="N",
        type=int,
        help=f"kNN: most rows to hold (default: {KnnOptions.references})",
    )
    parser.add_argument(
        "--exemplars",
        metavar="N",
        type=int,
        help="trees: most labelled rows of --data that the file keeps for `yett learn`; "
        f"0 for none (default: {ForestOptions.exemplars})",
    )
    parser.add_argument(
        "--classes",
        metavar="A,B,...",
        type=names,
        help="Keras net: the class of each output, in order (default: benign,attack or 0,1,2,...)",
    )
    parser.add_argument(
        "--divide-by",
        metavar="NUMBER",
        type=_finite,
        help="Keras net: what its training data was divided by, such as 255 for pixels",
    )
    add_labels(parser)
    runs(parser, run, "yett import ensemble.keras -o mine.yett --data flows.csv")


def _finite(text: str) -> float:
    try:
        if math.isfinite(float(text)):
            return float(text)
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a finite number")


def _vocabulary(text: str) -> tuple[str, list[str]]:
    feature, _, categories = text.partition("=")
    if not names(categories):
        raise ArgumentTypeError(f"{text!r} is not of the form FEATURE=A,B,...")
    return feature.strip(), names(categories)


def run(arguments: Namespace, report: Report) -> None:
    check_output(arguments.output, [arguments.file, *arguments.data])
    options = {
        "data": arguments.data,
        "features": arguments.features,
        "label": arguments.label,
        "benign": arguments.benign,
        "threshold": arguments.threshold,
        "vocabularies": dict(arguments.vocabulary) or None,
        "widths": arguments.bits,
        "references": arguments.references,
        "exemplars": arguments.exemplars,
        "classes": arguments.classes,
        "divide_by": arguments.divide_by,
    }
    given = {name: value for name, value in options.items() if value is not None}
    model = yett.import_model(arguments.file, **given)
    yett.save_model(model, arguments.output)
    attacks = model.parameters.attacks
    result = {
        "output": arguments.output,
        "engine": model.engine,
        "classes": model.classes,
        "benign": list(compress(model.classes, ~attacks & attacks.any())),
        "structure": engine(model.engine).describe(model),
    }
    report(result | model.provenance, lines)


def lines(result: Result) -> Iterator[str]:
    original = result["original"]
    yield wrote(result)
    yield from exemplar_lines(result["structure"])
    yield f"classes, in order: {cell(result['classes'])}; benign: {benign_text(result['benign'])}"
    if "output_threshold" in result:
        yield (
            f"an output of {result['output_threshold']:g} or more is an attack "
            f"({result['threshold_reason']})"
        )
    yield (
        f"{percent(original['agreement'])} of verdicts equal the original's, "
        f"on {original['rows']:,} rows of {original['compared_on']}"
    )
    if original.get("tied_rows"):
        yield (
            f"  {percent(original['agreement_without_ties'])} without the "
            f"{original['tied_rows']:,} that have a tie, which the original settles in its own way"
        )
    yield from quantisation_lines(result["quantisation"])
