"""`yett inspect`."""

from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli.engines import engine
from yett.cli.parser import Parser, picture, runs
from yett.cli.text import Report, Result, cell, fields, table
from yett.outputs import check_output
from yett.pictures import write_picture

_CATEGORIES_SHOWN = 6


def configure(parser: Parser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a .yett file")
    parser.add_argument(
        "--plot", metavar="FILE", type=picture, help="draw the model in a .png, .svg or .pdf file"
    )
    runs(parser, run, "yett inspect kdd.yett --plot kdd.pdf")


def run(arguments: Namespace, report: Report) -> None:
    model = yett.load_model(arguments.model)
    if arguments.plot:
        check_output(arguments.plot, [arguments.model])
        write_picture(engine(model.engine).plot(model), arguments.plot)
    result = {
        "model": arguments.model,
        "engine": model.engine,
        "fingerprint": f"{model.fingerprint:016x}",
        "classes": model.classes,
        "label": model.label,
        "benign": model.benign,
        "structure": engine(model.engine).describe(model),
        "schema": model.schema.to_json()["features"],
        "provenance": model.provenance,
        "plot": arguments.plot,
    }
    report(result, lines)


def lines(result: Result) -> Iterator[str]:
    view = engine(result["engine"])
    yield f"{result['model']}: {view.headline(result['structure'])}"
    yield from fields({key: result[key] for key in ("fingerprint", "classes", "label", "benign")})
    yield ""
    yield from view.lines(result["structure"])
    yield ""
    yield from table([("column", "coded as"), *((f["name"], _coding(f)) for f in result["schema"])])
    yield ""
    yield from fields(result["provenance"])
    if result["plot"]:
        yield ""
        yield f"wrote {result['plot']}"


def _coding(feature: Result) -> str:
    categories = feature["categories"]
    if categories is None:
        offset = f", from {feature['offset']:.10g}" if feature["offset"] else ""
        return f"number, in units of 2^{feature['exponent']}{offset}"
    rest = ", ..." * (len(categories) > _CATEGORIES_SHOWN)
    return f"{len(categories)} categories: {cell(categories[:_CATEGORIES_SHOWN])}{rest}"
