"""Models of different engines on one device."""

import pytest

from tests.support.judging import assert_judged_by, assert_judges_as, records_for
from tests.support.random_models import random_forest, random_knn, random_lattice
from tests.support.random_nets import random_hybrid, random_net
from tests.support.random_paths import randomly_traced, with_classifier
from yett.device import connect
from yett_models.errors import ModelError
from yett_soc.profiles import quickest_profile


@pytest.mark.parametrize("name", ["sim", "sim+uart"])
def test_engines_take_turns_in_one_stream(name):
    models = [random_lattice(1), random_knn(2, neighbours=15), random_knn(3, widths=(16, 32, 32))]
    models += [random_forest(4, classes=128), random_net(5, [9, 128]), random_hybrid(6, 127)]
    records = records_for(models[0], 70)
    with connect(name) as device:

        def swapping():
            for model in models * 2:
                device.load(model)
                yield records

        for verdicts, model in zip(device.stream(swapping()), models * 2, strict=True):
            assert_judged_by(verdicts, model, records)


def test_a_net_with_a_detector_is_replayed():
    model = with_classifier(randomly_traced(random_net(0, [3, 2], (1, 1, 3)), 0, forward=True))
    records = records_for(model, 9)
    with connect("sim", dram=True) as device:
        device.load(model)
        device.upload(records)
        assert_judged_by(device.replay().verdicts, model, records)


def test_one_set_is_replayed_by_each_engine_and_a_pass_can_be_cut_short():
    lattice, knn = random_lattice(1), random_knn(2, neighbours=15)
    records = records_for(lattice, 1001)

    def leave(_):
        raise KeyboardInterrupt

    with connect("sim", dram=True) as device:
        device.load(knn)
        device.upload(records)
        with pytest.raises(KeyboardInterrupt):
            device.replay(progress=leave)
        device.load(lattice)
        assert device.status().counters["records_replayed"] < len(records)
        for model in (lattice, knn, random_forest(3), random_hybrid(4, 3)):
            device.load(model)
            assert_judges_as(device, model, 5)
            assert_judged_by(device.replay().verdicts, model, records)
        counters = device.status().counters
        assert counters["records_in"] == counters["verdicts_out"]


def test_a_model_for_an_absent_engine_leaves_the_old_one_running():
    with connect("sim", model=(model := random_lattice(1))) as device:
        device.load(model)
        with pytest.raises(ModelError, match="needs the knn engine"):
            device.load(random_knn(1))
        assert_judges_as(device, model)


def test_the_leanest_simulator_that_holds_a_model_is_chosen():
    models = random_lattice(0), random_knn(0), random_knn(0, widths=(9, 18, 18)), None
    assert list(map(quickest_profile, models)) == ["small", "knn", "sim", "sim"]
    forests = random_forest(0), random_forest(0, classes=33)
    assert list(map(quickest_profile, forests)) == ["forest", "sim"]
    assert quickest_profile(random_lattice(0), mirrors=True) == "sim"
    with pytest.raises(ModelError, match="train with --neighbours 15"):
        quickest_profile(random_knn(0, neighbours=16))
