"""What a user can choose when a net is attacked."""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

from yett_models.checks import MAX_SEED, make_numbers_plain, require_whole
from yett_models.data.spelling import name_list
from yett_models.errors import ModelError
from yett_models.evasion.attacks import ATTACKS

MAX_PAIRS = 100_000


@dataclass(frozen=True)
class AttackOptions:
    """Each attack goes on until it has fooled the net `pairs` times. `strength` is the share of a
    number's range that FGSM, BIM and the adaptive attack may move it by, and the share of the
    inputs that JSMA may change. The others look for the least change.

    None changes a `fixed` column.
    """

    attacks: Sequence[str] = tuple(ATTACKS)
    pairs: int = 500
    strength: float = 0.1
    fixed: Sequence[str] = ()
    seed: int = 0

    def __post_init__(self) -> None:
        given = self.attacks.split(",") if isinstance(self.attacks, str) else self.attacks
        names = tuple(dict.fromkeys(str(name).strip().lower() for name in given))
        object.__setattr__(self, "attacks", names)
        object.__setattr__(self, "fixed", tuple(name_list(self.fixed)))
        for name in names or ("",):
            if name not in ATTACKS:
                raise ModelError(f"there is no attack {name!r}; choose from {', '.join(ATTACKS)}")
        if not (isinstance(self.strength, Real) and 0 < self.strength <= 1):
            raise ModelError(f"the strength must be above 0 and at most 1, not {self.strength!r}")
        require_whole("pairs", self.pairs, 1, MAX_PAIRS)
        require_whole("seed", self.seed, 0, MAX_SEED)
        make_numbers_plain(self)
