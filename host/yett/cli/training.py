"""What the commands that train share: their options, and the way from tables to a model."""

from argparse import ArgumentTypeError, Namespace
from typing import Any

import yett
from yett.cli.engines import trainer_command
from yett.cli.parser import Parser, UsageError
from yett.cli.terminal import progress
from yett.cli.text import print_message
from yett.provenance import with_data
from yett_models.dataset import Dataset
from yett_models.errors import DataError, ModelError
from yett_models.image import Shape, parse_shape
from yett_models.model import Model
from yett_models.trainers import TRAINERS


def add_columns(parser: Parser) -> None:
    for option, text in (
        ("--drop", "leave this column out"),
        ("--keep", "use a column that is left out by default"),
    ):
        parser.add_argument(
            option, metavar="COLUMN", action="append", default=[], help=f"{text}; may be repeated"
        )
    parser.add_argument(
        "--shape",
        metavar="HxW[xC]",
        type=_shape,
        help="each row holds the pixels of an image of this height, width and channels",
    )


def _shape(text: str) -> Shape:
    try:
        return parse_shape(text)
    except DataError as error:
        raise ArgumentTypeError(str(error)) from error


def add_training(parser: Parser, name: str) -> None:
    add_columns(parser)
    parser.add_argument(
        "--seed",
        metavar="N",
        type=int,
        default=0,
        help="the same seed gives the same model (default: %(default)s)",
    )
    trainer_command(name).add_options(parser)


def training_options(name: str, arguments: Namespace) -> Any:
    try:
        return trainer_command(name).options(arguments)
    except ModelError as error:
        raise UsageError(str(error)) from error


def read_training(paths: list[str], arguments: Namespace) -> Dataset:
    chosen = {name: getattr(arguments, name) for name in ("label", "benign", "drop", "keep")}
    dataset = yett.read_dataset(paths, shape=arguments.shape, **chosen)
    image = dataset.schema.image
    found = f"images of {image}" if image else f"rows of {len(dataset.schema)} features"
    print_message(f"read {len(dataset):,} {found}")
    return dataset


def train(name: str, dataset: Dataset, options: Any) -> Model:
    with progress("training") as advance:
        model = TRAINERS[name].train(dataset, options, progress=lambda share: advance(share, ""))
    return with_data(model, dataset)
