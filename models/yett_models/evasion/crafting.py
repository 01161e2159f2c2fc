"""Making pairs: a row that the integer net gets right, and a change that fools it."""

import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.errors import ModelError
from yett_models.evasion.attacks import ATTACKS, Bout
from yett_models.evasion.domain import Domain
from yett_models.evasion.gradients import Differentiable
from yett_models.evasion.options import AttackOptions
from yett_models.neural.parameters import NeuralParameters
from yett_models.schema import Schema

# An attack is given up after this many rows for each pair that is wanted.
MOST_TRIES = 10

_ROUND_VALUES, _LEAST_ROUND = 1 << 21, 64
_GUIDES = 512

Progress = Callable[[float], None]


class Pairs(NamedTuple):
    """`rows` are the places of the originals that `crafted` came from, among those `tried`."""

    rows: NDArray[np.intp]
    crafted: Floats
    tried: NDArray[np.intp]


class Attacker:
    """Attacks the float net, and keeps what still fools the integer one once it is made valid.

    `typical` rows show which changes are valid.
    """

    def __init__(self, net: NeuralParameters, schema: Schema, typical: Floats) -> None:
        from yett_models.evasion.toolbox import Target

        if net.integer.outputs < 2:
            raise ModelError("an attack needs a net with at least two classes")
        self._net, self._schema = net, schema
        self.domain = Domain(net.floating, schema, typical)
        self._target = Target(Differentiable(net.floating), self.domain)

    def classes(self, values: Floats) -> NDArray[np.uint8]:
        return self._net.judge(self._schema.encode(values)).class_index

    def attack(
        self, values: Floats, options: AttackOptions, progress: Progress | None = None
    ) -> dict[str, Pairs]:
        """Each attack tries rows that the net gets right, in an order of its own."""
        found: dict[str, Pairs] = {}
        for done, name in enumerate(options.attacks):

            def advance(pairs: int, done: int = done) -> None:
                if progress:
                    progress((done + pairs / options.pairs) / len(options.attacks))

            found[name] = self._pairs(name, values, options, advance)
        return found

    def _pairs(
        self, name: str, values: Floats, options: AttackOptions, advance: Callable[[int], None]
    ) -> Pairs:
        random = np.random.default_rng([options.seed, zlib.crc32(name.encode())])
        order = random.permutation(len(values))[: MOST_TRIES * options.pairs]
        guides = self.domain.points(values[random.permutation(len(values))[:_GUIDES]])
        length = max(_ROUND_VALUES // self._net.integer.activations, _LEAST_ROUND)
        found, crafted, tried = order[:0], [values[:0]], 0
        while (wanted := options.pairs - len(found)) and tried < len(order):
            rows = order[tried : tried + min(length, max(wanted, _LEAST_ROUND))]
            originals = values[rows]
            points, classes = self.domain.points(originals), self.classes(originals)
            bout = Bout(self._target, points, classes, guides, options.strength, random)
            changed = self.domain.valid(ATTACKS[name](bout), originals)
            fools = np.flatnonzero(self.classes(changed) != classes)[:wanted]
            tried += len(rows) if len(fools) < wanted else int(fools[-1]) + 1
            found = np.append(found, rows[fools])
            crafted.append(changed[fools])
            advance(len(found))
        return Pairs(found, np.vstack(crafted), order[:tried])
