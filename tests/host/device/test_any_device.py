"""The device tests. `pytest --device ADDRESS` runs these and the other `test_any_*` on a board.

They fit their models to the device, assume nothing of its past, and leave the model that it keeps.
"""

from dataclasses import astuple, replace

import numpy as np
import pytest

from tests.support.judging import assert_judged_by, assert_judges_as, counted, records_for
from tests.support.swapping import swap_under_load
from yett_models.errors import DeviceError, ModelError
from yett_models.lattice.integer import INTERPOLATIONS, MAX_LATTICES
from yett_models.schema import Feature, Schema
from yett_soc.protocol import ALERT_CAPACITY

lattice_only = pytest.mark.parametrize("engine", ["lattice"])


def assert_exact_at_any_record_width(device, capacity, make_model, **shape):
    for features, count in [(1, 700), (2, 300), (41, 500), (128, 70), (1024, 9)]:
        model = make_model(features, features=min(features, capacity.features), **shape)
        device.borrow(model)
        assert_judges_as(device, model, count)


def test_verdicts_equal_the_reference_at_any_record_width(device, capacity, make_model):
    assert_exact_at_any_record_width(device, capacity, make_model)


@lattice_only
def test_each_interpolation_is_exact(device, capacity, make_model):
    for interpolation in (name for name in INTERPOLATIONS if getattr(capacity, name)):
        device.borrow(model := make_model(1, interpolation=interpolation))
        assert_judges_as(device, model, 300)
        assert_exact_at_any_record_width(device, capacity, make_model, interpolation=interpolation)


@lattice_only
def test_a_model_with_the_longest_tables_is_exact(device, capacity, make_model):
    model = make_model(1, steps=capacity.steps)
    device.borrow(model)
    assert_judges_as(device, model, 500)


def test_each_chunk_gets_its_own_verdicts_and_progress_adds_up(device, make_model):
    device.borrow(model := make_model(1))
    chunks, steps = np.split(records_for(model, 300), [0, 1, 1, 200, 300]), []
    for verdicts, chunk in zip(device.stream(chunks, steps.append), chunks, strict=True):
        assert_judged_by(verdicts, model, chunk)
    assert sum(steps) == 300


def test_a_swap_inside_a_stream_loses_nothing_and_verdicts_name_their_model(device, make_model):
    pair = [make_model(1), make_model(2, least=True)]
    records, versions = records_for(pair[0], 300), []

    def swapping():
        for model in pair * 2:
            versions.append(device.borrow(model))
            yield records

    chunks = list(device.stream(swapping()))
    assert np.diff(versions).tolist() == [1, 1, 1]
    for chunk, model, version in zip(chunks, pair * 2, versions, strict=True):
        assert set(chunk.version) == {version}
        assert_judged_by(chunk, model, records)


def test_swaps_under_a_full_stream_lose_repeat_and_reorder_nothing(device, make_model):
    models = [make_model(1), make_model(2, least=True), make_model(3, least=True)]
    swapped = swap_under_load(device, device.borrow, models, 3)
    assert (swapped.swaps, swapped.lost) == (3, 0)


def test_a_stream_stops_if_its_codes_would_change_their_meaning(device, make_model):
    model = make_model(1)

    def swapping():
        for names in (("http", "ftp"), ("ftp", "http")):
            features = (Feature("service", categories=names), *model.schema.features[1:])
            device.borrow(replace(model, schema=Schema(features)))
            yield records_for(model, 10)

    with pytest.raises(DeviceError, match="another schema"):
        list(device.stream(swapping()))


def test_a_stream_that_is_abandoned_does_not_disturb_the_next(device, make_model):
    device.borrow(model := make_model(1))
    next(device.stream([records_for(model, 300)] * 50))
    assert_judges_as(device, model)


def test_alerts_come_oldest_first_and_overflow_is_counted(device, make_model):
    version = device.borrow(model := make_model(1))
    pool = records_for(model, 3000)
    attack = model.judge(pool).attack
    records = np.concatenate([pool[~attack][:7], np.resize(pool[attack], (200, pool.shape[1]))])
    device.alerts()
    first = device.status().counters["records"] + 1
    verdicts, counters = counted(device, lambda: device.detect(records))
    assert (counters["records"], counters["attacks"]) == (207, 200)
    assert counters["alerts_dropped"] == 200 - ALERT_CAPACITY
    assert device.status().alerts_queued == ALERT_CAPACITY
    rows = range(7, 7 + ALERT_CAPACITY)
    expected = [
        (first + row, version, verdicts.score[row], verdicts.class_index[row]) for row in rows
    ]
    assert list(map(astuple, device.alerts())) == expected
    assert device.alerts() == []
    device.detect(records[-2:])
    assert [alert.record - first for alert in device.alerts()] == [207, 208]


@pytest.mark.hardware
def test_hardware_counts_every_record_in_and_out(device, make_model):
    device.borrow(model := make_model(1))
    _, counters = counted(device, lambda: device.detect(records_for(model, 300)))
    assert counters["records_in"] == counters["verdicts_out"] == 300
    assert counters["messages_damaged"] == counters["datagrams_dropped"] == 0


@lattice_only
@pytest.mark.hardware
def test_a_model_too_large_is_refused_before_anything_is_written(device, capacity, make_model):
    if capacity.lattices == MAX_LATTICES:
        pytest.skip("no model is too large for this device")
    device.borrow(model := make_model(1))
    commands = device.status().counters["commands"]
    with pytest.raises(ModelError, match=f"lattices and this device holds {capacity.lattices}"):
        device.borrow(make_model(1, lattices=capacity.lattices + 1))
    assert device.status().counters["commands"] == commands
    assert_judges_as(device, model)
