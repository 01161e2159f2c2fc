"""The default convolutional net on Fashion-MNIST, in floats and in integers, beside Keras."""

import inspect
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

import yett_models
from benchmarks.measure import best_seconds, seconds
from yett.provenance import with_data
from yett_models.assessment import held_back
from yett_models.data import read_dataset
from yett_models.dataset import Dataset
from yett_models.errors import ToolError
from yett_models.model import Model
from yett_models.model_file import load_model, save_model
from yett_models.neural import cnn_network
from yett_models.neural.cnn import cnn_model, fit_cnn
from yett_models.neural.cnn_options import EPOCHS, CnnOptions
from yett_models.neural.keras_net import KerasNet
from yett_models.neural.structure import describe
from yett_soc.cache import cached

FOLDER = Path("/usr/share/datasets/fashion-mnist")

_OPTIONS = CnnOptions()
_TIMED_IMAGES = 2048
_PEER_BATCHES = (32, 128, 512)


def figures(data: Path) -> dict[str, float]:
    """The images come from Debian's package, and not from `data`."""
    model, test = trained(), test_set()
    original = KerasNet.open(_fitted() / "net.keras")
    called, by_keras = model.judge(test.records).class_index, original.classes(test.values)
    accuracy, float_accuracy = np.mean(called == test.target), np.mean(by_keras == test.target)
    structure = describe(model)
    return {
        "fashion_accuracy": float(accuracy),
        "fashion_float_accuracy": float(float_accuracy),
        "fashion_quantisation_loss": float(float_accuracy - accuracy),
        "fashion_agreement": float(np.mean(called == by_keras)),
        "fashion_validation_accuracy": model.provenance["validation"]["class_accuracy"],
        "fashion_weights": structure["weights"],
        "fashion_multiplications": structure["multiplications"],
        "fashion_reading_seconds": seconds(training_set),
    } | _rates(model, original, test.take(np.arange(_TIMED_IMAGES)))


@cache
def trained() -> Model:
    """As `yett train cnn` makes it. Only a change to the fitting fits its floats anew."""

    def quantise(folder: Path) -> None:
        dataset = training_set()
        model = cnn_model(KerasNet.open(_fitted() / "net.keras"), dataset, _OPTIONS)
        save_model(with_data(model, dataset), folder / "model.yett")

    sources = Path(yett_models.__file__).parent
    folders = (sources, sources / "data", sources / "scaling", sources / "neural")
    code = [path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py"))]
    return load_model(cached("fashion", [_fitted().name, *code], quantise) / "model.yett")


def training_set() -> Dataset:
    return read_dataset(_images("train"))


def test_set() -> Dataset:
    return read_dataset(_images("t10k"), schema=trained().schema)


def _images(part: str) -> Path:
    if not FOLDER.is_dir():
        raise ToolError("Fashion-MNIST is absent; install Debian's dataset-fashion-mnist")
    return FOLDER / f"{part}-images-idx3-ubyte.gz"


@cache
def _fitted() -> Path:
    def fit(folder: Path) -> None:
        fit_cnn(training_set(), _OPTIONS, lambda _: None).save(folder / "net.keras")

    fitting: list[Any] = [cnn_network, fit_cnn, CnnOptions.blocks, held_back]
    code = map(inspect.getsource, fitting)
    inputs: list[str | bytes] = [repr((_OPTIONS, EPOCHS)), _images("train").read_bytes(), *code]
    return cached("fashion-keras", inputs, fit)


def _rates(model: Model, original: KerasNet, images: Dataset) -> dict[str, float]:
    """Each side gets its inputs ready in memory. Keras gets its best of several batch sizes."""
    peer = original.model()
    inputs = images.values.reshape(-1, *original.sizes).astype(np.float32)
    theirs = min(
        best_seconds(partial(peer.predict, inputs, batch_size=size, verbose=0))
        for size in _PEER_BATCHES
    )
    ours = best_seconds(partial(model.judge, images.records))
    return {
        "fashion_keras_images_per_s": len(images) / theirs,
        "fashion_reference_images_per_s": len(images) / ours,
    }
