"""A dense layer that feeds lattices, as an estimator."""

from collections.abc import Mapping
from typing import Any

from yett.device import Device
from yett.estimators.lattice import LatticeClassifier
from yett_models.hybrid.options import HybridOptions
from yett_models.lattice.integer import Interpolation

_DEFAULT = HybridOptions()


class HybridClassifier(LatticeClassifier):
    """A dense layer and calibrated lattices, trained as one net.

    The options are those of `HybridOptions`. It predicts and scores as `LatticeClassifier` does.
    """

    _engine = "hybrid"

    def __init__(
        self,
        *,
        units: int = _DEFAULT.units,
        inputs: int = _DEFAULT.inputs,
        lattices: int = _DEFAULT.lattices,
        rank: int = _DEFAULT.rank,
        interpolation: Interpolation = _DEFAULT.interpolation,
        keypoints: int = _DEFAULT.keypoints,
        torsion: float = _DEFAULT.torsion,
        monotonic: Mapping[str, int] | None = None,
        recall: float | None = None,
        false_positive_rate: float | None = None,
        validation: float = _DEFAULT.validation,
        epochs: int | None = _DEFAULT.epochs,
        steps: int = _DEFAULT.steps,
        seed: int = _DEFAULT.seed,
        reach: int = _DEFAULT.reach,
        any_wiring: bool = _DEFAULT.any_wiring,
        benign: Any = None,
        device: Device | str = "reference",
    ) -> None:
        super().__init__(
            lattices=lattices,
            rank=rank,
            interpolation=interpolation,
            keypoints=keypoints,
            torsion=torsion,
            monotonic=monotonic,
            recall=recall,
            false_positive_rate=false_positive_rate,
            validation=validation,
            epochs=epochs,
            steps=steps,
            seed=seed,
            reach=reach,
            any_wiring=any_wiring,
            benign=benign,
            device=device,
        )
        self.units = units
        self.inputs = inputs
