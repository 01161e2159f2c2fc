"""What a user can choose when training a forest."""

from dataclasses import dataclass
from typing import Literal, get_args

from yett_models.checks import MAX_SEED, make_numbers_plain, require_share, require_whole
from yett_models.codes import MAX_RECORD_CODES
from yett_models.errors import ModelError
from yett_models.forest.integer import MAX_NODES

MAX_TREES = 4096
# The nodes of a tree that splits once.
SMALLEST_TREE = 3
MAX_EXEMPLARS = 1 << 20

Splitting = Literal["best", "random"]
SPLITTINGS: tuple[Splitting, ...] = get_args(Splitting)


@dataclass(frozen=True)
class ForestOptions:
    """`nodes` is the most that all trees may take, as a device counts them.

    `best` splitting gives a random forest, and `random` extra trees. Each split chooses among
    `candidates` columns, by default the root of their number. In training, a row weighs its
    class's size to the power of `-balance`: 0 makes rows equal, and 1 classes.

    `validation` is the share of rows that a trial fit is assessed on, and 0 skips that. It never
    changes the model, which learns from every row and keeps up to `exemplars` of them.
    """

    trees: int = 32
    nodes: int = 16384
    splitting: Splitting = "best"
    candidates: int | None = None
    balance: float = 0.25
    exemplars: int = 8192
    validation: float = 0.1
    seed: int = 0

    def __post_init__(self) -> None:
        require_whole("trees", self.trees, 1, MAX_TREES)
        require_whole("nodes", self.nodes, 1, MAX_NODES)
        require_whole("exemplars", self.exemplars, 0, MAX_EXEMPLARS)
        require_whole("seed", self.seed, 0, MAX_SEED)
        require_share("balance", self.balance, 1)
        require_share("validation", self.validation, 0.5)
        if self.candidates is not None:
            require_whole("candidates", self.candidates, 1, MAX_RECORD_CODES)
        if self.nodes < (least := SMALLEST_TREE * self.trees):
            raise ModelError(
                f"{self.trees:,} trees need {least:,} nodes to split once each, and "
                f"there are {self.nodes:,}; give fewer trees, or more nodes"
            )
        if self.splitting not in SPLITTINGS:
            raise ModelError(f"splitting must be {' or '.join(SPLITTINGS)}, not {self.splitting!r}")
        make_numbers_plain(self)
