"""The options that choose and size engines, with a second engine in the registry."""

from dataclasses import dataclass, field, fields
from typing import ClassVar

import pytest

from yett.cli import capacities
from yett.cli.parser import Parser, UsageError
from yett_gateware import engines as registry
from yett_gateware.engines import CAPACITIES
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_soc.boards.fit import COSTS, RESOURCES


@dataclass(frozen=True)
class AbacusCapacity:
    parallelism: int = field(default=3, metadata={"help": "rods at once"})
    spare_beads: int = field(default=10, metadata={"help": "beads"})
    engine: ClassVar[str] = "abacus"


@pytest.fixture
def engines(monkeypatch):
    for module in (capacities, registry):
        monkeypatch.setattr(module, "CAPACITIES", (LatticeCapacity, AbacusCapacity))
    parser = Parser()
    capacities.add_engines(parser)
    usual = [LatticeCapacity(steps=384)]
    return lambda line: capacities.chosen_engines(parser.parse_args(line.split()), usual)


def test_the_boards_engines_are_the_default(engines):
    assert engines("--rank 3") == (LatticeCapacity(rank=3, steps=384),)


@pytest.mark.parametrize("names", ["Abacus,lattice,abacus", "abacus --engines LATTICE"])
def test_a_later_engine_takes_no_option_from_an_earlier_one(engines, names):
    chosen = engines(f"--engines {names} --parallelism 2 --abacus-parallelism 5 --spare-beads 7")
    assert chosen == (LatticeCapacity(parallelism=2, steps=384), AbacusCapacity(5, 7))


def test_an_engine_can_be_left_out_but_then_not_sized(engines):
    assert engines("--engines abacus") == (AbacusCapacity(),)
    with pytest.raises(UsageError, match="--parallelism sizes the lattice engine"):
        engines("--engines abacus --parallelism 2")


@pytest.mark.parametrize("kind", CAPACITIES)
def test_every_engine_says_which_of_its_capacities_cost_what(kind):
    assert set(COSTS[kind]) <= set(RESOURCES)
    assert set().union(*COSTS[kind].values()) <= {member.name for member in fields(kind)}
