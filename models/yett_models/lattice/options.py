"""What a user can choose when training a lattice ensemble."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real

from yett_models.checks import MAX_SEED, make_numbers_plain, require_whole
from yett_models.errors import ModelError
from yett_models.lattice.integer import (
    INTERPOLATIONS,
    MAX_LATTICES,
    MAX_RANK,
    MAX_STEPS,
    MIN_RANK,
    Interpolation,
)
from yett_models.lattice.wiring import MAX_REACH
from yett_models.thresholds import check_goal

MIN_STEPS = 16
MAX_KEYPOINTS = 256
MAX_TORSION = 1000
MAX_EPOCHS = 100_000


@dataclass(frozen=True)
class LatticeOptions:
    """`monotonic` maps a feature's name to +1 if the score may only rise with it, or to -1.

    `recall` or `false_positive_rate` sets the threshold's goal on the `validation` share of rows.
    `epochs` counts passes over the distinct rows; `None` suits it to the size of the table.
    `steps` limits each calibrator's table. `reach` is how many ports of the unrolled core an
    input chooses among, and `any_wiring` gives up that core.
    """

    lattices: int = 32
    rank: int = 4
    interpolation: Interpolation = "simplex"
    keypoints: int = 64
    torsion: float = 1e-6
    monotonic: Mapping[str, int] = field(default_factory=dict)
    recall: float | None = None
    false_positive_rate: float | None = None
    validation: float = 0.1
    epochs: int | None = None
    steps: int = MAX_STEPS
    seed: int = 0
    reach: int = MAX_REACH
    any_wiring: bool = False

    def __post_init__(self) -> None:
        require_whole("lattices", self.lattices, 1, MAX_LATTICES)
        require_whole("rank", self.rank, MIN_RANK, MAX_RANK)
        require_whole("keypoints", self.keypoints, 2, MAX_KEYPOINTS)
        require_whole("steps", self.steps, MIN_STEPS, MAX_STEPS)
        require_whole("reach", self.reach, 1, MAX_REACH)
        require_whole("seed", self.seed, 0, MAX_SEED)
        if self.epochs is not None:
            require_whole("epochs", self.epochs, 1, MAX_EPOCHS)
        if self.interpolation not in INTERPOLATIONS:
            choices = " or ".join(INTERPOLATIONS)
            raise ModelError(f"interpolation must be {choices}, not {self.interpolation!r}")
        if not (isinstance(self.torsion, Real) and 0 <= self.torsion <= MAX_TORSION):
            raise ModelError(f"torsion must be from 0 to {MAX_TORSION}, not {self.torsion!r}")
        if not (isinstance(self.validation, Real) and 0 < self.validation <= 0.5):
            raise ModelError(f"validation must be above 0 and at most 0.5, not {self.validation!r}")
        if not isinstance(self.monotonic, Mapping):
            raise ModelError("monotonic must map each feature's name to 1 or -1")
        for name, direction in self.monotonic.items():
            if direction not in (1, -1):
                raise ModelError(
                    f"monotonic feature {name!r} must be 1 (increasing) or -1 (decreasing), "
                    f"not {direction!r}"
                )
        check_goal(self.recall, self.false_positive_rate)
        make_numbers_plain(self)
        object.__setattr__(self, "monotonic", {str(n): int(d) for n, d in self.monotonic.items()})
