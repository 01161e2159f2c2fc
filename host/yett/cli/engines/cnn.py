"""`yett train cnn`. Its models are the neural engine's."""

from argparse import Namespace
from dataclasses import fields
from importlib.util import find_spec

from yett.cli.engines import add_numbers, add_sizes
from yett.cli.parser import Parser
from yett_models.keras_loading import load_keras
from yett_models.neural.cnn_options import EPOCHS, CnnOptions

TRAIN_EXAMPLE = "yett train cnn train-images-idx3-ubyte.gz train-labels-idx1-ubyte.gz -o f.yett"

_NUMBERS = {
    "kernel": (int, "SIDE", "height and width of each convolution's kernel"),
    "dropout": (float, "SHARE", "share of the first dense layer's inputs that each step drops"),
    "epochs": (int, "N", f"passes over the images (default: {EPOCHS}, or more if they are few)"),
    "batch": (int, "N", "images in each step"),
    "learning_rate": (float, "RATE", "the greatest rate, from which it falls to zero"),
    "validation": (float, "SHARE", "share of images held back to assess the net; 0 for none"),
}


def add_options(parser: Parser) -> None:
    defaults = CnnOptions()
    add_sizes(
        parser, "channels", "the channels of each convolution, which a pool follows", defaults
    )
    add_sizes(parser, "layers", "the size of each hidden dense layer, or none", defaults)
    add_numbers(parser, _NUMBERS, defaults)


def options(arguments: Namespace) -> CnnOptions:
    chosen = CnnOptions(**{f.name: getattr(arguments, f.name) for f in fields(CnnOptions)})
    if find_spec("tensorflow") is None:
        load_keras()  # fails, and says what to install
    return chosen
