from dataclasses import replace

import numpy as np
import pytest

from tests.support.random_models import random_records
from tests.support.random_nets import random_hybrid
from yett_models.errors import ModelError
from yett_models.hybrid.parameters import HybridParameters
from yett_models.model_file import load_model, save_model

RECORDS = random_records(0, 300)


def test_the_stages_in_turn_give_the_verdicts_of_the_whole():
    model = random_hybrid(1, units=7)
    net, lattice = model.stages
    outputs = net.parameters.outputs(net.judge(RECORDS))
    scores = lattice.judge((outputs.astype(int) + 32768).astype(np.uint16)).score
    assert (net.engine, lattice.engine, len(lattice.schema)) == ("neural", "lattice", 7)
    assert len(set(scores)) > 100
    assert (model.judge(RECORDS).score == scores).all()


def test_the_file_holds_both_halves(tmp_path):
    model = random_hybrid(2, units=5)
    save_model(model, tmp_path / "m.yett")
    loaded = load_model(tmp_path / "m.yett")
    assert [s.fingerprint for s in loaded.stages] == [s.fingerprint for s in model.stages]
    assert (loaded.judge(RECORDS).score == model.judge(RECORDS).score).all()


def test_halves_that_do_not_belong_together_are_refused():
    narrow, wide = (random_hybrid(3, units).parameters for units in (2, 9))
    with pytest.raises(ModelError, match="reads a column"):
        HybridParameters(narrow.net, wide.lattice)
    with pytest.raises(ModelError, match="are not attacks"):
        replace(wide, net=replace(wide.net, attacks=np.ones(9, bool)))
    cut_short = replace(wide.net.integer, program=wide.net.integer.program[:-1])
    with pytest.raises(ModelError, match="no verdict"):
        replace(wide, net=replace(wide.net, integer=cut_short))
