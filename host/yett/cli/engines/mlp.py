"""`yett train mlp`. Its models are the neural engine's."""

from argparse import Namespace
from dataclasses import fields

from yett.cli.engines import add_numbers, add_sizes
from yett.cli.parser import Parser
from yett_models.neural.mlp_options import MLP_SCALINGS, MlpOptions

TRAIN_EXAMPLE = "yett train mlp flows.csv -o flows.yett --layers 28,28,28"

_NUMBERS = {
    "inputs": (int, "N", "most inputs; beyond that, the most telling are chosen"),
    "steps": (int, "N", "batches of 256 rows to learn from (default: suited to the table)"),
    "penalty": (float, "WEIGHT", "on the squared weights; more gives a smoother net"),
    "balance": (float, "POWER", "weight of rare classes: 0 leaves them rare, and 1 evens them"),
    "validation": (float, "SHARE", "share of rows held back to assess the net; 0 for none"),
}


def add_options(parser: Parser) -> None:
    defaults = MlpOptions()
    add_sizes(parser, "layers", "the size of each hidden layer, or none", defaults)
    parser.add_argument(
        "--binary",
        action="store_true",
        help="tell attacks from benign rows with one output, and name no classes",
    )
    add_numbers(parser, _NUMBERS, defaults)
    parser.add_argument(
        "--scaling",
        type=str.lower,
        choices=MLP_SCALINGS,
        default=defaults.scaling,
        help="how numbers become inputs (default: %(default)s)",
    )


def options(arguments: Namespace) -> MlpOptions:
    return MlpOptions(**{f.name: getattr(arguments, f.name) for f in fields(MlpOptions)})
