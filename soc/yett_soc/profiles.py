"""Named sets of capacities."""

from contextlib import suppress
from dataclasses import dataclass, replace

from yett_gateware.engines import Capacity
from yett_gateware.knn.capacity import KnnCapacity
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_models.errors import ModelError, YettError
from yett_models.knn.integer import MAX_SHIFT
from yett_models.lattice.integer import MAX_LATTICES, MAX_RANK
from yett_models.model import Model


@dataclass(frozen=True)
class Profile:
    """The engines of a SoC, and its mailbox: `slots` requests of `slot_words`, powers of two.

    `dram` asks for DRAM, and with it replay.
    """

    engines: tuple[Capacity, ...]
    slots: int = 4
    slot_words: int = 2048
    dram: bool = False
    mirror_words: int = 16384

    def capacity_for(self, model: Model) -> Capacity:
        """The engine that holds the model, or `ModelError` with the limit that it exceeds."""
        for capacity in self.engines:
            if capacity.engine == model.engine:
                if misfit := capacity.misfit(model):
                    raise ModelError(misfit)
                return capacity
        raise ModelError(f"the model needs the {model.engine} engine, which this device lacks")


# Fewer cycles make up for a wider core's slower ones, unless it is idle beside another engine.
_KNN = KnnCapacity(references=4096, units=16, span=32)
_WIDEST_KNN = replace(_KNN, coordinate_bits=16, square_bits=32, sum_bits=32, shift=MAX_SHIFT)
_ROOMY = (
    LatticeCapacity(lattices=MAX_LATTICES, rank=MAX_RANK, parallelism=2),
    replace(_WIDEST_KNN, units=4, span=16),
)
PROFILES = {
    "small": Profile((LatticeCapacity(lattices=32, rank=4),)),
    "knn": Profile((_KNN,)),
    "sim": Profile(_ROOMY),
    "unrolled": Profile((LatticeCapacity(lattices=32, rank=4, parallelism=32, hypercube=False),)),
    # Four lattices a cycle keep up with the DRAM.
    "ecpix5": Profile((LatticeCapacity(lattices=32, rank=4, parallelism=4),), dram=True),
    "sim-dram": Profile(_ROOMY, dram=True),
}


def find_profile(name: str) -> Profile:
    if name not in PROFILES:
        raise YettError(f"there is no profile {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]


def quickest_profile(model: Model | None, *, dram: bool = False) -> str:
    """The simulator to use for a model. Idle logic costs time, so it is the smallest that fits."""
    *lean, roomy = ("ecpix5", "sim-dram") if dram else ("small", "knn", "sim")
    if model is None:
        return roomy
    for name in lean:
        with suppress(ModelError):
            PROFILES[name].capacity_for(model)
            return name
    # Refuse now, and not after minutes of building a simulator.
    PROFILES[roomy].capacity_for(model)
    return roomy
