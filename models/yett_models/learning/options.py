"""What a user can choose when a forest learns from a stream."""

from dataclasses import dataclass
from numbers import Real

from yett_models.checks import MAX_SEED, make_numbers_plain, require_share, require_whole
from yett_models.data.spelling import name_list, quote
from yett_models.errors import ModelError
from yett_models.forest.options import ForestOptions
from yett_models.mirroring import Rule
from yett_models.verdicts import CLASS_BITS, MAX_VERDICT_CLASSES

LEAST_BUDGET = 1e-6
MAX_BUFFER = 1 << 16
RULE_SETS = {"default": (Rule.MARGIN, Rule.NOVELTY, Rule.RANDOM), "poster": (Rule.SHARE,)}


@dataclass(frozen=True)
class LearnOptions:
    """At most `advance + budget * records` records are mirrored, and `buffer` labelled ones are
    remembered. A retrained forest has `trees` trees, in at most `nodes` nodes.

    `rules` is `default`, `poster`, or names of `Rule` between commas. `share` and `margin` are
    thresholds as parts of the vote, and `entropy` is one in bits. `benign` names harmless classes,
    beside those that the model has.
    """

    budget: float = 0.01
    seed: int = 0
    buffer: int = 8192
    trees: int = 32
    nodes: int = 16384
    rules: str = "default"
    share: float = 0.9
    margin: float = 0.8
    entropy: float = 0.5
    benign: tuple[str, ...] = ()
    advance: int = 0

    def __post_init__(self) -> None:
        if not (isinstance(self.budget, Real) and LEAST_BUDGET <= self.budget <= 1):
            raise ModelError(f"budget must be from {LEAST_BUDGET:f} to 1, not {self.budget!r}")
        require_whole("seed", self.seed, 0, MAX_SEED)
        require_whole("buffer", self.buffer, MAX_VERDICT_CLASSES, MAX_BUFFER)
        require_whole("advance", self.advance, 0, MAX_BUFFER)
        ForestOptions(self.trees, self.nodes)  # it checks both
        active = self.active_rules
        for rule, most in (Rule.SHARE, 1), (Rule.MARGIN, 1), (Rule.ENTROPY, CLASS_BITS):
            name = rule.name.lower()
            require_share(name, getattr(self, name), most)
            if rule not in active and getattr(self, name) != getattr(LearnOptions, name):
                raise ModelError(f"a threshold is given for {name}, so name it among the rules")
        object.__setattr__(self, "benign", tuple(name_list(self.benign)))
        make_numbers_plain(self)

    @property
    def active_rules(self) -> tuple[Rule, ...]:
        names = [name.strip().lower() for name in str(self.rules).split(",")]
        known = RULE_SETS | {rule.name.lower(): (rule,) for rule in Rule}
        for name in names:
            if name not in known:
                raise ModelError(f"there is no rule {quote(name)}; choose from {', '.join(known)}")
        return tuple(sorted({rule for name in names for rule in known[name]}))
