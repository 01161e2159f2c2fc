"""How a net's paths are extracted, the class paths that they are compared with, and the formats."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from yett_models.checks import require_whole
from yett_models.errors import ModelError
from yett_models.model import digest
from yett_models.neural.layers import Layer, Weighted
from yett_models.scaling.integer import Scaling

# A path has a bit for each input of a layer, and each layer's bits start a word.
PATH_WORD_BITS = 128
THETA_BITS = 10
PHI_BITS = 22
SIMILARITY_BITS = 10
WHOLE = 1 << THETA_BITS
MAX_PHI = (1 << PHI_BITS) - 1

# A class has two paths: what it is known to use, and what it uses more than the others do.
KINDS = ("usual", "telling")
# What a verdict has for each layer, after half of the winner's lead.
LAYER_FEATURES = ("size", *(f"{kind} {rank}" for rank in ("first", "second") for kind in KINDS))

Bytes = NDArray[np.uint8]


class Rule(NamedTuple):
    """`threshold` is φ, as an integer product, if it is `absolute`. Otherwise it is θ, in parts
    of `WHOLE`."""

    layer: int
    absolute: bool
    threshold: int


@dataclass(frozen=True)
class Optimisations:
    """They change a program's cycles and memory, and never its result."""

    layer_pipelining: bool = True
    neuron_pipelining: bool = True
    recompute: bool = True


@dataclass(frozen=True, eq=False)
class Tracing:
    """`rules` are in the order of their layers. `class_paths` is indexed by class and kind, and has
    eight bits to a byte, the first in the lowest. They come from the `net` of that `net_digest`."""

    rules: tuple[Rule, ...]
    forward: bool
    class_paths: Bytes
    net: str
    optimisations: Optimisations = Optimisations()

    @property
    def features(self) -> int:
        return 1 + len(LAYER_FEATURES) * len(self.rules)

    @property
    def words(self) -> int:
        """Of one path."""
        return 8 * self.class_paths.shape[-1] // PATH_WORD_BITS

    def check(self, scaling: Scaling, layers: Sequence[Layer]) -> None:
        if self.net != net_digest(scaling, layers):
            raise ModelError("the class paths are from another net; profile this one anew")
        check_rules(self.rules, self.forward, layers)
        words = sum(path_words(layers[rule.layer].window.inputs) for rule in self.rules)
        shape = layers[-1].outputs, len(KINDS), words * PATH_WORD_BITS // 8
        if self.class_paths.shape != shape or self.class_paths.dtype != np.uint8:
            raise ModelError("the class paths do not match the layers")

    def to_json(self) -> dict[str, Any]:
        """All but the class paths."""
        plain = {"rules": self.rules, "forward": self.forward, "net": self.net}
        return plain | {"optimisations": asdict(self.optimisations)}

    @classmethod
    def from_json(cls, stored: dict[str, Any], class_paths: Bytes) -> Self:
        rules = tuple(Rule(*rule) for rule in stored["rules"])
        optimisations = Optimisations(**stored["optimisations"])
        return cls(rules, stored["forward"], class_paths, stored["net"], optimisations)


def path_words(bits: int) -> int:
    return -(-bits // PATH_WORD_BITS)


def weighted_layers(layers: Sequence[Layer]) -> list[int]:
    return [number for number, layer in enumerate(layers) if isinstance(layer, Weighted)]


def check_rules(rules: Sequence[Rule], forward: bool, layers: Sequence[Layer]) -> None:
    weighted, chosen = weighted_layers(layers), [rule.layer for rule in rules]
    if layers[-1].outputs < 2:
        raise ModelError("a path is compared with those of two classes, and this net has one")
    if not chosen or chosen != [number for number in weighted if number in chosen]:
        raise ModelError("paths are extracted from one or more layers that have weights, in order")
    if not forward and chosen != weighted[-len(chosen) :]:
        skipped = max(n for n, number in enumerate(weighted) if number not in chosen)
        raise ModelError(
            f"backward extraction starts at the last layer and skips none, so it needs layer "
            f"{skipped} too"
        )
    for _, absolute, threshold in rules:
        require_whole("a threshold", threshold, *((0, MAX_PHI) if absolute else (1, WHOLE)))


def net_digest(scaling: Scaling, layers: Sequence[Layer]) -> str:
    """Equal where paths mean the same."""
    tensors = {name: np.asarray(each, np.int64) for name, each in vars(scaling).items()}
    for number, layer in enumerate(layers):
        own = {name: each for name, each in vars(layer).items() if name != "window"}
        tensors |= {f"{number}.{name}": np.asarray(each, np.int64) for name, each in own.items()}
    windows = [np.hstack(list(map(np.ravel, asdict(n.window).values()))).tolist() for n in layers]
    return digest(windows, tensors)[:8].hex()
