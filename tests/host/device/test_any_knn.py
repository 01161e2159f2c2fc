"""The device tests of the kNN engine."""

import numpy as np
import pytest

from tests.support.judging import assert_judged_by, assert_judges_as, changed, records_for
from yett_models.errors import ModelError
from yett_models.knn.neighbours import Neighbours
from yett_models.scaling.reference import coordinates

pytestmark = pytest.mark.parametrize("engine", ["knn"])


def test_a_model_with_every_reference_neighbour_and_class_is_exact(device, capacity, make_model):
    most = {name: getattr(capacity, name) for name in ("references", "neighbours", "classes")}
    device.borrow(model := make_model(1, dimensions=min(capacity.dimensions, 16), **most))
    assert_judges_as(device, model, 20)


def test_a_model_with_every_dimension_is_exact(device, capacity, make_model):
    device.borrow(model := make_model(1, dimensions=capacity.dimensions))
    assert_judges_as(device, model, 20)


def test_a_reference_added_inside_a_chunk_is_found_from_its_version_on(device, make_model):
    before = make_model(1, references=9, neighbours=1)
    knn, records = before.parameters.integer, records_for(before, 1).repeat(900, axis=0)
    after = changed(
        before,
        references=np.vstack(
            [coordinates(knn.scaling, knn.widths[0], records[:1]), knn.references]
        ),
        classes=np.r_[knn.classes[:1], knn.classes],
        neighbours=2,
    )
    versions = [device.borrow(before)]

    def swap_once(_):
        if len(versions) == 1:
            versions.append(device.borrow(after))

    first, second = device.stream([records, records[:5]], swap_once)
    assert first.version[0] == versions[0] and (np.diff(first.version.astype(int)) >= 0).all()
    for model, version in zip((before, after), versions, strict=True):
        if (its := first.version == version).any():
            assert_judged_by(first.take(its), model, records[its])
    assert Neighbours.of(second).reference[:, 0].tolist() == second.score.tolist() == [0] * 5


@pytest.mark.hardware
def test_too_many_neighbours_are_refused_and_the_old_model_runs(device, capacity, make_model):
    device.borrow(model := make_model(1))
    with pytest.raises(ModelError, match=f"train with --neighbours {capacity.neighbours}"):
        device.borrow(make_model(1, neighbours=capacity.neighbours + 1))
    assert_judges_as(device, model)
