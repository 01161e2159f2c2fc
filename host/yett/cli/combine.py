"""`yett combine`."""

from argparse import Namespace
from collections.abc import Iterator

import yett
from yett.cli.engines import engine
from yett.cli.parser import Parser, runs
from yett.cli.text import Report, Result, table
from yett.cli.train import wrote
from yett.outputs import check_output
from yett_models.errors import ModelError


def configure(parser: Parser) -> None:
    parser.add_argument("models", metavar="MODEL", nargs="+", help="forest models, in order")
    parser.add_argument(
        "-o", "--output", metavar="BANK", required=True, help="the .yett file to write"
    )
    runs(parser, run, "yett combine web.yett ddos.yett -o bank.yett")


def run(arguments: Namespace, report: Report) -> None:
    check_output(arguments.output, arguments.models)
    models, sources = [], []
    for path in arguments.models:
        models.append(model := yett.load_model(path))
        if model.engine != "forest":
            raise ModelError(f"{path} is a {model.engine} model, and only forests combine")
        sources += [path] * model.parameters.choices
    bank = yett.combine_forests(models)
    yett.save_model(bank, arguments.output)
    result = {
        "output": arguments.output,
        "engine": bank.engine,
        "structure": engine(bank.engine).describe(bank),
        "sources": sources,
        "codes": len(bank.schema),
        "columns": len(set(bank.schema.names)),
    }
    report(result, lines)


def lines(result: Result) -> Iterator[str]:
    yield wrote(result)
    twice = ", since the models code some differently" * (result["codes"] > result["columns"])
    yield f"a record has {result['codes']} codes of {result['columns']} columns{twice}"
    yield ""
    forests = zip(result["sources"], result["structure"]["forests"], strict=True)
    rows = [(n, source, each["trees"], each["nodes"]) for n, (source, each) in enumerate(forests)]
    yield from table([("forest", "from", "trees", "nodes"), *rows], "><>>")
