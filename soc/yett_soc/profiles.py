"""Named sets of capacities."""

from dataclasses import dataclass

from yett_gateware.engines import Capacity
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.errors import ModelError, YettError
from yett_models.lattice.integer import MAX_LATTICES, MAX_RANK
from yett_models.model import Model


@dataclass(frozen=True)
class Profile:
    """The engines of a SoC, and its mailbox: `slots` requests of `slot_words`, powers of two."""

    engines: tuple[Capacity, ...]
    slots: int = 4
    slot_words: int = 2048

    def capacity_for(self, model: Model) -> Capacity:
        """The engine that holds the model, or `ModelError` with the limit that it exceeds."""
        for capacity in self.engines:
            if capacity.engine == model.engine:
                if misfit := capacity.misfit(model):
                    raise ModelError(misfit)
                return capacity
        raise ModelError(f"the model needs the {model.engine} engine, which this device lacks")


PROFILES = {
    "small": Profile((LatticeCapacity(lattices=32, rank=4),)),
    "sim": Profile((LatticeCapacity(lattices=MAX_LATTICES, rank=MAX_RANK, parallelism=2),)),
    "unrolled": Profile((LatticeCapacity(lattices=32, rank=4, parallelism=32, hypercube=False),)),
}


def find_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise YettError(f"there is no profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]


def quickest_profile(model: Model | None) -> str:
    """The simulator to use for a model. Idle logic costs time, so it is the smallest that fits."""
    if model is not None:
        try:
            PROFILES["small"].capacity_for(model)
        except ModelError:
            return "sim"
        return "small"
    return "sim"
