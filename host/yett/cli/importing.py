"""`yett import`."""

import math
from argparse import ArgumentTypeError, Namespace
from collections.abc import Iterator

import yett
from yett.cli.engines import engine
from yett.cli.parser import Parser, add_labels, names, runs
from yett.cli.text import Report, Result, percent
from yett.cli.train import quantisation_lines
from yett.outputs import check_output


def configure(parser: Parser) -> None:
    parser.add_argument("file", metavar="FILE", help="a .keras or .h5 file, or a SavedModel folder")
    parser.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the .yett file to write"
    )
    parser.add_argument(
        "--data",
        metavar="DATA",
        action="append",
        default=[],
        help="typical rows, to fit the tables and measure agreement; may be repeated",
    )
    parser.add_argument(
        "--threshold",
        metavar="OUTPUT",
        type=_finite,
        help="the least output that is an attack (default: 0 for logits, 0.5 for probabilities)",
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
        help="the categories behind indices 0, 1, ... of an input; may be repeated",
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
    model = yett.import_lattice(
        arguments.file,
        data=arguments.data,
        threshold=arguments.threshold,
        features=arguments.features,
        vocabularies=dict(arguments.vocabulary),
        label=arguments.label,
        benign=arguments.benign,
    )
    yett.save_model(model, arguments.output)
    result = {
        "output": arguments.output,
        "engine": model.engine,
        "structure": engine(model.engine).describe(model),
    }
    report(result | model.provenance, lines)


def lines(result: Result) -> Iterator[str]:
    original = result["original"]
    yield f"wrote {result['output']}: {engine(result['engine']).headline(result['structure'])}"
    yield (
        f"an output of {result['output_threshold']:g} or more is an attack "
        f"({result['threshold_reason']})"
    )
    yield (
        f"{percent(original['agreement'])} of verdicts equal the original's, "
        f"on {original['rows']:,} rows of {original['compared_on']}"
    )
    yield from quantisation_lines(result["quantisation"])
