"""`yett guard`."""

from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator

import yett
from yett.cli.attack import add_attacks, attack_options
from yett.cli.engines import add_numbers, engine
from yett.cli.parser import Parser, UsageError, runs
from yett.cli.terminal import progress
from yett.cli.text import Report, Result, percent
from yett.cli.train import wrote
from yett.outputs import check_output
from yett_models.errors import ModelError
from yett_models.neural.paths.tracing import Optimisations
from yett_models.ptolemy.detector import DEFAULT_PRESET, PRESETS, THETA, Detector
from yett_models.ptolemy.options import GuardOptions

_OPTIMISATIONS = {
    "layer_pipelining": "start a layer before extracting the one before it",
    "neuron_pipelining": "sort a neuron's partial sums while the last one's are added up",
    "recompute": "recompute partial sums, in place of storing them all",
}


def configure(parser: Parser) -> None:
    add_attacks(parser, GuardOptions())
    parser.add_argument(
        "-o", "--output", metavar="MODEL", required=True, help="the .yett file to write"
    )
    parser.add_argument(
        "--preset", metavar="NAME", help=f"{', '.join(PRESETS)} (default: {DEFAULT_PRESET})"
    )
    parser.add_argument(
        "--theta",
        type=float,
        metavar="SHARE",
        help=f"of a sum, that its important products reach (default: {THETA})",
    )
    parser.add_argument(
        "--layers", type=int, metavar="N", help="use only the last N layers that have weights"
    )
    parser.add_argument(
        "--paths-from",
        metavar="MODEL",
        help="keep the class paths of this model, which has the same net, and train the rest",
    )
    parser.add_argument(
        "--margin", action="store_true", help="let the classifier see the winner's lead too"
    )
    share = float, "SHARE", "of clean rows that may be flagged"
    add_numbers(parser, {"false_alarms": share}, GuardOptions())
    for name, text in _OPTIMISATIONS.items():
        option = "--" + name.replace("_", "-")
        parser.add_argument(option, action=BooleanOptionalAction, default=True, help=text)
    runs(parser, run, "yett guard net.yett train.csv -o guarded.yett")


def run(arguments: Namespace, report: Report) -> None:
    options, detector = attack_options(arguments, GuardOptions), _detector(arguments)
    check_output(arguments.output, arguments.data)
    with progress("profiling") as advance:
        model = yett.guard(
            *(arguments.model, arguments.data, detector),
            paths_from=arguments.paths_from,
            progress=lambda share: advance(share, ""),
            **options,
        )
    yett.save_model(model, arguments.output)
    result = {"output": arguments.output, "engine": model.engine}
    result["structure"] = engine(model.engine).describe(model)
    report(result | model.provenance["detector"], lines)


def _detector(arguments: Namespace) -> Detector:
    preset, theta, layers = arguments.preset, arguments.theta, arguments.layers
    if arguments.paths_from and (preset, theta, layers) != (None,) * 3:
        raise UsageError("--paths-from settles --preset, --theta and --layers; leave them out")
    switches = Optimisations(**{name: getattr(arguments, name) for name in _OPTIMISATIONS})
    try:
        return Detector.preset(
            *(DEFAULT_PRESET if preset is None else preset, THETA if theta is None else theta),
            last=layers,
            margin=arguments.margin,
            optimisations=switches,
        )
    except ModelError as error:
        raise UsageError(str(error)) from error


def lines(result: Result) -> Iterator[str]:
    yield wrote(result)
    pairs = ", ".join(f"{count:,} of {name}" for name, count in result["pairs"].items())
    yield f"the classifier learnt from crafted rows: {pairs}"
    yield (
        f"it flags at most {percent(result['options']['false_alarms'])} of "
        f"{result['calibrating_rows']:,} other rows that the net gets right"
    )
    yield "`yett attack` measures it, given rows that it has not seen"
