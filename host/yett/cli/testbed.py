"""`yett testbed`."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING

import yett
from yett.cli.engines import engine
from yett.cli.parser import Parser, UsageError, add_labels, runs, whole_number
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, cell, percent, table
from yett.cli.training import add_training, read_training, train, training_options
from yett_gateware.engines import CAPACITIES, option
from yett_models.model import Model
from yett_soc.testbed.bitstream import TESTBED_BOARDS

if TYPE_CHECKING:
    from yett.testbed_samples import Samples

# The engine that a table trains. Any other comes as a model file.
_TRAINER = "knn"
# The model settles every other capacity.
_PARALLELISM = [
    (kind, field)
    for kind in CAPACITIES
    for name, field in kind.__dataclass_fields__.items()
    if name in ("parallelism", "units", "span", "rows", "columns")
]


def configure(parser: Parser) -> None:
    parser.add_argument(
        "train", metavar="TRAIN", help="a labelled table to train kNN on, or any .yett model"
    )
    parser.add_argument("test", metavar="TEST", nargs="+", help="labelled tables to test on")
    parser.add_argument(
        "-o", "--output", metavar="DIR", default="testbed", help="folder to fill (default: testbed)"
    )
    add_labels(parser)
    add_training(parser, _TRAINER)
    for kind, field in _PARALLELISM:
        text = f"in a {kind.engine} core, {field.metadata['help']}"
        parser.add_argument(option(kind, field.name), type=int, metavar="N", help=text)
    parser.add_argument(
        "--board",
        type=str.lower,
        choices=TESTBED_BOARDS,
        help="also build DIR/BOARD.bit, with strict timing",
    )
    parser.add_argument(
        "--seeds",
        type=whole_number(1, 100),
        default=5,
        metavar="N",
        help="placements to try until one meets timing (default: %(default)s)",
    )
    runs(parser, run, "yett testbed iris-train.csv iris-test.csv -o iris --board ecpix5")


def run(arguments: Namespace, report: Report) -> None:
    from yett.testbed import BadCapacity

    samples: list[str] | Samples = arguments.test
    if Path(arguments.train).suffix.lower() == ".yett":
        model = _loaded(arguments)
    else:
        model, samples = _trained(arguments)
    try:
        with progress("simulating") as advance:
            summary = yett.build_testbed(
                model,
                samples,
                arguments.output,
                label=arguments.label,
                benign=arguments.benign,
                board=arguments.board,
                seeds=arguments.seeds,
                progress=lambda done, share: advance(share, f"{done:,} samples"),
                **_capacities(arguments, model),
            )
    except BadCapacity as error:
        raise UsageError(str(error)) from error
    report(summary.to_json() | {"structure": engine(model.engine).describe(model)}, lines)


def _capacities(arguments: Namespace, model: Model) -> dict[str, int]:
    chosen = {}
    for kind, field in _PARALLELISM:
        name = option(kind, field.name)
        if (value := getattr(arguments, name[2:].replace("-", "_"))) is not None:
            if kind.engine != model.engine:
                raise UsageError(f"{name} sizes a {kind.engine} core, not a {model.engine} one")
            chosen[field.name] = value
    return chosen


def _loaded(arguments: Namespace) -> Model:
    training = Parser()
    add_training(training, _TRAINER)
    defaults = training.parse_args([])
    for action in training._actions:
        if getattr(arguments, action.dest, None) != getattr(defaults, action.dest, None):
            raise UsageError(
                f"{action.option_strings[0]} is for training, and {arguments.train} is a model"
            )
    return yett.load_model(arguments.train)


def _trained(arguments: Namespace) -> tuple[Model, "Samples"]:
    """Whatever can be refused without the model is refused before training."""
    from yett.testbed import check_setting
    from yett.testbed_samples import read_samples

    options = training_options(_TRAINER, arguments)
    board = check_setting(arguments.output, arguments.board)
    dataset = read_training([arguments.train], arguments)
    samples = read_samples(
        arguments.test, dataset.schema, arguments.label, dataset.label, dataset.classes
    )
    if board:
        samples.check_room(board)
    return train(_TRAINER, dataset, options), samples


def lines(result: Result) -> Iterator[str]:
    yield f"wrote {result['output']}: {cell(result['files'])}"
    yield f"model: {engine(result['engine']).headline(result['structure'])}"
    yield "core: " + ", ".join(f"{name} {cell(v)}" for name, v in result["capacity"].items())
    yield ""
    yield (
        f"simulated: {result['successes']:,} successes in {result['samples_done']:,} samples "
        f"({percent(result['accuracy'])}); the reference has {result['reference_successes']:,}"
    )
    yield f"{result['training_cycles']:,} cycles to train, and {result['test_cycles']:,} to test"
    if not result["bitstream"]:
        return
    yield ""
    yield f"wrote {result['bitstream']}, with seed {result['seed']}"
    yield ", ".join(f"{result[name]:,} {name.upper()}" for name in ("lut", "bram", "dsp"))
    clocks = [(n, *(f"{mhz:.1f}" for mhz in c.values())) for n, c in result["clocks"].items()]
    yield from table([("clock", "MHz reached", "needed"), *clocks], "<>>")
    yield f"next: yett flash {quote(result['bitstream'])} --board {result['board']}"
