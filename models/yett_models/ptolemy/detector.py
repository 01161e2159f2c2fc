"""Composing a detector: which layers, in which direction, by which rule and threshold."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral, Real
from typing import ClassVar, Self

from yett_models.checks import require_share, require_whole
from yett_models.errors import ModelError
from yett_models.neural.integer import MAX_LAYERS
from yett_models.neural.paths.tracing import MAX_PHI, WHOLE, Optimisations

THETA = 0.5
FIRST_HALF, LAST_HALF = "first half", "last half"

Layers = int | Sequence[int] | slice | str


@dataclass(frozen=True)
class Cumulative:
    """An output takes its greatest products, until they add up to `theta` of their sum."""

    theta: float = THETA

    def __post_init__(self) -> None:
        if not (isinstance(self.theta, Real) and 0 < self.theta <= 1):
            raise ModelError(f"theta must be above 0 and at most 1, not {self.theta!r}")

    @property
    def threshold(self) -> int:
        return max(round(self.theta * WHOLE), 1)


@dataclass(frozen=True)
class Absolute:
    """An output takes the products above `phi`, an integer as the net's are.

    With no `phi`, each layer gets its own from a cumulative run with `theta`: `share` of the
    median of the least products that outputs took.
    """

    phi: int | None = None
    share: float = 0.5
    theta: float = THETA

    def __post_init__(self) -> None:
        Cumulative(self.theta)
        require_share("the share that sets phi", self.share, 16)
        if self.phi is not None:
            require_whole("phi", self.phi, 0, MAX_PHI)


@dataclass(frozen=True)
class Backward:
    """From the predicted class toward the inputs, through the outputs that proved important.

    `layers` counts those that have weights, from 0 or from the end. It is a number, several, a
    slice, `FIRST_HALF` or `LAST_HALF`, and by default all.
    """

    rule: Cumulative | Absolute = field(default_factory=Cumulative)
    layers: Layers = field(default_factory=lambda: slice(None))

    forward: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not isinstance(self.rule, Cumulative | Absolute):
            raise ModelError(f"a rule is Cumulative(...) or Absolute(...), not {self.rule!r}")

    def chosen(self, count: int) -> list[int]:
        every, given = list(range(count)), self.layers
        if isinstance(given, str) and given in (FIRST_HALF, LAST_HALF):
            return every[: count // 2] if given == FIRST_HALF else every[count // 2 :]
        if isinstance(given, slice):
            ends = [end for end in (given.start, given.stop) if end is not None]
            if not every[given] or max(map(abs, ends), default=0) > count:
                raise ModelError(f"{given} goes beyond the layers with weights, 0 to {count - 1}")
            return every[given]
        numbers = (
            list(given) if hasattr(given, "__iter__") and not isinstance(given, str) else [given]
        )
        for number in numbers:
            if not (isinstance(number, Integral) and -count <= int(number) < count):
                raise ModelError(
                    f"there is no layer {number!r}; those with weights are 0 to {count - 1}"
                )
        return [every[int(number)] for number in numbers]


@dataclass(frozen=True)
class Forward(Backward):
    """Each layer as soon as it is computed, through all its outputs."""

    forward: ClassVar[bool] = True


@dataclass(frozen=True)
class Detector:
    """Of the layers in its `parts`, only the `last` so many are used, if that is given.

    What at most a share `rare` of a class's rows use is left out of its usual path. With `margin`,
    the classifier also sees the winner's lead.
    """

    parts: Sequence[Backward]
    last: int | None = None
    rare: float = 0.02
    margin: bool = False
    optimisations: Optimisations = field(default_factory=Optimisations)

    def __post_init__(self) -> None:
        parts = tuple(self.parts) if isinstance(self.parts, Sequence) else (self.parts,)
        object.__setattr__(self, "parts", parts)
        if not parts or not all(isinstance(part, Backward) for part in parts):
            raise ModelError("a detector needs parts, each a Backward(...) or a Forward(...)")
        if len({part.forward for part in parts}) > 1:
            raise ModelError(
                "backward extraction cannot come after forward extraction, nor lead into it: one "
                "starts from the predicted class, and the other before that is known"
            )
        require_share("the share that counts as rare", self.rare, 0.5)
        if not isinstance(self.optimisations, Optimisations):
            raise ModelError(
                f"optimisations must be Optimisations(...), not {self.optimisations!r}"
            )
        if self.last is not None:
            require_whole("the number of layers to extract", self.last, 1, MAX_LAYERS)

    @classmethod
    def preset(cls, name: str, theta: float = THETA, **settings: object) -> Self:
        """One of `PRESETS`, in any letter case."""
        spelt = {known.lower(): parts for known, parts in PRESETS.items()}
        if str(name).lower() not in spelt:
            raise ModelError(f"there is no preset {name!r}; choose from {', '.join(PRESETS)}")
        parts = [replace(p, rule=replace(p.rule, theta=theta)) for p in spelt[name.lower()]]
        return cls(parts, **settings)  # type: ignore[arg-type]

    @property
    def forward(self) -> bool:
        return self.parts[0].forward

    def rules(self, count: int) -> dict[int, Cumulative | Absolute]:
        """By layer, in order, for a net in which `count` have weights."""
        rules: dict[int, Cumulative | Absolute] = {}
        for part in self.parts:
            for number in part.chosen(count):
                if rules.setdefault(number, part.rule) != part.rule:
                    raise ModelError(f"layer {number} is given two rules")
        if self.last is not None:
            require_whole("the number of layers to extract", self.last, 1, len(rules))
        return dict(sorted(rules.items())[-(self.last or 0) :])


# Forward extraction costs the same whatever it keeps, so it can afford a lower threshold.
PRESETS: dict[str, tuple[Backward, ...]] = {
    "BwCu": (Backward(Cumulative()),),
    "BwAb": (Backward(Absolute()),),
    "FwAb": (Forward(Absolute(share=0.15)),),
    "Hybrid": (Backward(Absolute(), FIRST_HALF), Backward(Cumulative(), LAST_HALF)),
}
DEFAULT_PRESET = "FwAb"
