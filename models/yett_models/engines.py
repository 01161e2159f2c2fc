"""The parameters of each engine's models, imported on demand. A new engine adds an entry."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING

from yett_models.errors import ModelError

if TYPE_CHECKING:
    from yett_models.model import Parameters

ENGINES = {
    "lattice": "yett_models.lattice.parameters:LatticeParameters",
    "knn": "yett_models.knn.parameters:KnnParameters",
    "forest": "yett_models.forest.parameters:ForestParameters",
    "neural": "yett_models.neural.parameters:NeuralParameters",
    "hybrid": "yett_models.hybrid.parameters:HybridParameters",
    "ptolemy": "yett_models.ptolemy.parameters:PtolemyParameters",
}


def parameters_type(engine: str) -> type["Parameters"]:
    if engine not in ENGINES:
        raise ModelError(f"it needs the {engine!r} engine, which this version of Yett lacks")
    return resolve_name(ENGINES[engine])
