"""What a user can choose when a detector is trained."""

from collections.abc import Sequence
from dataclasses import dataclass

from yett_models.checks import require_share
from yett_models.evasion.attacks import STANDARD
from yett_models.evasion.options import AttackOptions


@dataclass(frozen=True)
class GuardOptions(AttackOptions):
    """The classifier learns from these attacks. It then flags at most the share `false_alarms` of
    some clean rows that it has not seen."""

    attacks: Sequence[str] = STANDARD
    pairs: int = 1000
    false_alarms: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        require_share("the share of false alarms", self.false_alarms, 0.5)
