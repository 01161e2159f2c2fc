"""What a user can choose when training a hybrid."""

from dataclasses import dataclass

from yett_models.checks import require_whole
from yett_models.lattice.options import LatticeOptions
from yett_models.neural.integer import MAX_INPUTS
from yett_models.verdicts import MAX_VERDICT_CLASSES


@dataclass(frozen=True)
class HybridOptions(LatticeOptions):
    """The dense layer has at most `inputs` inputs, and `units` outputs for the lattices to read."""

    keypoints: int = 128
    units: int = 32
    inputs: int = 256

    def __post_init__(self) -> None:
        require_whole("units", self.units, 1, MAX_VERDICT_CLASSES)
        require_whole("inputs", self.inputs, 1, MAX_INPUTS)
        super().__post_init__()
