"""`yett references`."""

from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli.engines import engine
from yett.cli.parser import Parser, UsageError, add_labels, names, runs, whole_number
from yett.cli.text import Report, Result, cell, table
from yett.cli.train import benign_text, wrote
from yett.outputs import check_output
from yett_models.knn.integer import MAX_REFERENCES
from yett_models.knn.parameters import knn_parameters
from yett_models.knn.structure import list_references


def configure(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a kNN model")
    parser.add_argument("data", metavar="DATA", nargs="*", help="labelled rows to add")
    parser.add_argument(
        "-o", "--output", metavar="MODEL", help="the new version; without it, list the references"
    )
    parser.add_argument(
        "--remove",
        metavar="I,J,...",
        type=_indices,
        action="extend",
        default=[],
        help="take out the references with these indices",
    )
    parser.add_argument(
        "--clear", action="store_true", help="take out every reference, so that DATA replaces them"
    )
    parser.add_argument(
        "--references",
        metavar="N",
        type=whole_number(1, MAX_REFERENCES),
        help="most rows to hold (default: the model's own limit)",
    )
    add_labels(parser)
    runs(parser, run, "yett references kdd.yett new-attack.csv -o kdd-2.yett")


def _indices(text: str) -> list[int]:
    return list(map(whole_number(0, MAX_REFERENCES - 1), names(text)))


def run(arguments: Namespace, report: Report) -> None:
    changes = ("data", "remove", "clear", "references", "benign")
    if any(getattr(arguments, name) for name in changes) != bool(arguments.output):
        raise UsageError("a new version needs both -o and a change, such as DATA or --remove")
    model = yett.load_model(arguments.model)
    knn_parameters(model)  # fails on another engine's model, before any data is read
    if not arguments.output:
        report({"references": list_references(model)}, _listed)
        return
    check_output(arguments.output, [arguments.model, *arguments.data])
    dataset = None
    if arguments.data:
        label = arguments.label or model.label
        dataset = yett.read_dataset(arguments.data, label=label, schema=model.schema)
    updated = yett.update_references(
        model,
        dataset,
        remove=arguments.remove,
        clear=arguments.clear,
        benign=arguments.benign,
        references=arguments.references,
    )
    yett.save_model(updated, arguments.output)
    result = {
        "output": arguments.output,
        "engine": updated.engine,
        "new_classes": updated.classes[len(model.classes) :],
        "benign": updated.benign,
        "structure": engine(updated.engine).describe(updated),
    }
    report(result | updated.provenance["update"], _changed)


def _listed(result: Result) -> Iterator[str]:
    rows = [(str(each["reference"]), each["class"], each["row"]) for each in result["references"]]
    yield from table([("reference", "class", "training row"), *rows], "><>")


def _changed(result: Result) -> Iterator[str]:
    yield wrote(result)
    yield f"added {result['added']:,} of {result['rows']:,} rows, and removed {result['removed']:,}"
    if result["new_classes"]:
        yield f"new classes: {cell(result['new_classes'])}"
    yield f"benign: {benign_text(result['benign'])}"
