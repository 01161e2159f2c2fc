"""The kinds of model that `yett train` makes. A new one adds an entry.

Their parts are named, and imported on demand, so that one never pays for another's libraries.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from yett_models.dataset import Dataset
    from yett_models.model import Model


@dataclass(frozen=True)
class Trainer:
    """Its models run on `engine`. `options` names a dataclass with a `seed`, and `trainer` a
    function of a dataset and that.

    One that `names_classes` is scored on those, and any other on telling attacks from benign
    rows. A sweep has `grid` as its default, and holds the `fixed` options still. `short_cut` may
    name a function that does `trainer_for` with work shared among settings.
    """

    summary: str
    engine: str
    options: str
    trainer: str
    names_classes: bool
    grid: Mapping[str, Any]
    fixed: Mapping[str, Any] = field(default_factory=dict)
    short_cut: str | None = None

    @property
    def options_type(self) -> Any:
        return resolve_name(self.options)

    def train(self, dataset: "Dataset", options: Any, **more: Any) -> "Model":
        return resolve_name(self.trainer)(dataset, options, **more)

    def trainer_for(self, dataset: "Dataset") -> Callable[[Any], "Model"]:
        """A function that trains on these rows with the options that it is given."""
        if self.short_cut is not None:
            return resolve_name(self.short_cut)(dataset)
        return partial(self.train, dataset)


TRAINERS = {
    "lattice": Trainer(
        "an ensemble of calibrated lattices",
        engine="lattice",
        options="yett_models.lattice.options:LatticeOptions",
        trainer="yett_models.lattice.training:train_lattice",
        names_classes=False,
        grid={"lattices": [8, 16, 32]},
    ),
    "knn": Trainer(
        "a k-nearest-neighbours classifier",
        engine="knn",
        options="yett_models.knn.options:KnnOptions",
        trainer="yett_models.knn.training:train_knn",
        names_classes=True,
        grid={
            "neighbours": [1, 3, 5, 7, 9, 15],
            "widths": [(4, 8, 8), (6, 12, 12), (8, 16, 16), (16, 32, 32)],
        },
        fixed={"validation": 0},
        short_cut="yett_models.knn.training:trainer_for",
    ),
    "forest": Trainer(
        "a forest of decision trees",
        engine="forest",
        options="yett_models.forest.options:ForestOptions",
        trainer="yett_models.forest.training:train_forest",
        names_classes=True,
        grid={"trees": [8, 16, 32, 64], "nodes": [1024, 4096, 16384]},
        fixed={"validation": 0, "exemplars": 0},
    ),
    "mlp": Trainer(
        "a multi-layer perceptron",
        engine="neural",
        options="yett_models.neural.mlp_options:MlpOptions",
        trainer="yett_models.neural.mlp:train_mlp",
        names_classes=True,
        grid={"layers": [(16,), (64,), (64, 32), (128, 64, 32)]},
        fixed={"validation": 0, "binary": False},
    ),
    "cnn": Trainer(
        "a convolutional net for images",
        engine="neural",
        options="yett_models.neural.cnn_options:CnnOptions",
        trainer="yett_models.neural.cnn:train_cnn",
        names_classes=True,
        grid={"channels": [(8, 16), (16, 32, 64)]},
        fixed={"validation": 0},
    ),
    "hybrid": Trainer(
        "a dense layer that feeds lattices",
        engine="hybrid",
        options="yett_models.hybrid.options:HybridOptions",
        trainer="yett_models.hybrid.training:train_hybrid",
        names_classes=False,
        grid={"units": [8, 16, 32]},
    ),
}
