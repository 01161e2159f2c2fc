"""The device tests that only the forest engine has."""

import pytest

from tests.support.judging import assert_judged_by, assert_judges_as, records_for
from yett_models.errors import ModelError

pytestmark = pytest.mark.parametrize("engine", ["forest"])


def test_each_request_chooses_its_forest(device, capacity, make_model):
    device.borrow(model := make_model(1, forests=capacity.forests))
    records = records_for(model, 70)
    for forest in (capacity.forests - 1, 0, capacity.forests // 2):
        assert_judged_by(device.detect(records, forest=forest), model.choose(forest), records)
    with pytest.raises(ModelError, match=f"there is no forest {capacity.forests}"):
        device.detect(records, forest=capacity.forests)
    assert_judges_as(device, model)


def test_a_hundred_trees_of_16384_nodes_and_every_class_are_exact(device, capacity, make_model):
    nodes = min(16_500, capacity.nodes * 8 // 9)
    model = make_model(1, trees=100, splits=nodes // 200, classes=capacity.classes, votes=True)
    device.borrow(model)
    assert_judges_as(device, model, 40)


@pytest.mark.hardware
def test_a_forest_over_capacity_leaves_the_old_model_running(device, capacity, make_model):
    device.borrow(model := make_model(1))
    large = make_model(2, trees=100, splits=capacity.nodes // 200 + 1, votes=True)
    with pytest.raises(ModelError, match=f"nodes and this device holds {capacity.nodes:,}"):
        device.borrow(large)
    assert_judges_as(device, model)
