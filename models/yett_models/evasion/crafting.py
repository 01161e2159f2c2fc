"""Making pairs: a row that the integer net gets right, and a change that fools it."""

import logging
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from yett_models.codes import Floats
from yett_models.errors import DataError, ModelError
from yett_models.evasion.attacks import ATTACKS, BOUNDED, Bout
from yett_models.evasion.domain import Domain
from yett_models.evasion.gradients import Differentiable, Singles
from yett_models.evasion.options import AttackOptions
from yett_models.model import Model
from yett_models.ptolemy.parameters import bare_net
from yett_models.rows import ranks_within
from yett_models.threads import one_blas_thread

# An attack is given up after this many rows for each pair that is wanted.
MOST_TRIES = 10

_ROUND_VALUES, _LEAST_ROUND = 1 << 21, 64
_GUIDES, _GUIDE_CANDIDATES = 512, 4096

log = logging.getLogger(__name__)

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

    def __init__(self, model: Model, typical: Floats, options: AttackOptions) -> None:
        from yett_models.evasion.toolbox import Target

        net, schema = bare_net(model), model.schema
        if net.integer.outputs < 2:
            raise ModelError("an attack needs a net with at least two classes")
        self._net, self._schema, self._options = net, schema, options
        self.domain = Domain(model, typical, options.fixed)
        self._target = Target(Differentiable(net.floating), self.domain)

    def classes(self, values: Floats) -> NDArray[np.uint8]:
        return self._net.judge(self._schema.encode(values)).class_index

    def attack(self, values: Floats, progress: Progress | None = None) -> dict[str, Pairs]:
        """Each attack tries rows that the net gets right, in an order of its own."""
        options, found = self._options, {}
        random = np.random.default_rng(options.seed)
        some = values[random.permutation(len(values))[:_GUIDE_CANDIDATES]]
        classes = self.classes(some)
        guides = self.domain.points(
            some[np.argsort(ranks_within(classes), kind="stable")[:_GUIDES]]
        )
        for done, name in enumerate(options.attacks):
            if name == "adaptive" and len(set(classes)) < 2:
                log.warning("the adaptive attack needs rows of two classes, so it is left out")
                continue

            def advance(pairs: int, done: int = done) -> None:
                if progress:
                    progress((done + pairs / options.pairs) / len(options.attacks))

            with one_blas_thread():
                found[name] = self._pairs(name, values, guides, advance)
        if not found:
            raise DataError("the net gets rows of only one class right; give others too")
        return found

    def _pairs(
        self, name: str, values: Floats, guides: Singles, advance: Callable[[int], None]
    ) -> Pairs:
        options = self._options
        bound = options.strength if name in BOUNDED else 1
        random = np.random.default_rng([options.seed, zlib.crc32(name.encode())])
        order = random.permutation(len(values))[: MOST_TRIES * options.pairs]
        length = max(_ROUND_VALUES // self._net.integer.activations, _LEAST_ROUND)
        found, crafted, tried = order[:0], [values[:0]], 0
        while (wanted := options.pairs - len(found)) and tried < len(order):
            rows = order[tried : tried + min(length, max(wanted, _LEAST_ROUND))]
            originals = values[rows]
            points, classes = self.domain.points(originals), self.classes(originals)
            bout = Bout(self._target, points, classes, guides, options.strength, random)
            changed = self.domain.valid(ATTACKS[name](bout), originals, bound)
            fools = np.flatnonzero(self.classes(changed) != classes)[:wanted]
            tried += len(rows) if len(fools) < wanted else int(fools[-1]) + 1
            found = np.append(found, rows[fools])
            crafted.append(changed[fools])
            advance(len(found))
        return Pairs(found, np.vstack(crafted), order[:tried])
