"""The device tests of replay. Any set that the device held is lost."""

from dataclasses import replace

import pytest

from tests.support.judging import assert_judged_by, assert_judges_as, counted, records_for
from yett_models.errors import DataError, DeviceError
from yett_models.schema import Feature, Schema

NEEDS_DRAM = True


def test_replayed_verdicts_equal_the_reference_at_any_record_width(device, capacity, make_model):
    for features, count in [(1, 1), (4, 702), (5, 131), (41, 403), (1024, 5)]:
        model = make_model(features, features=min(features, capacity.features))
        device.borrow(model)
        device.upload(records := records_for(model, count))
        assert_judged_by(device.replay().verdicts, model, records)


def test_one_upload_serves_many_passes_and_models_and_raises_no_alert(device, make_model):
    first, second = make_model(1), make_model(2, least=True)
    device.borrow(first)
    records, sent, judged = records_for(first, 201), [], []
    device.upload(records[:1])
    assert device.upload(records, sent.append)
    assert not device.upload(records.copy(), sent.append)
    queued = device.status().alerts_queued

    result, counters = counted(device, lambda: device.replay(3, judged.append))
    assert_judged_by(result.verdicts, first, records)
    assert result.verdicts.attack.any()
    assert (sum(sent), sum(judged), counters["records_replayed"]) == (201, 603, 603)
    assert counters["records"] == counters["attacks"] == counters["alerts_dropped"] == 0
    assert device.status().alerts_queued == queued
    if result.timing:
        assert counters["records_in"] == counters["verdicts_out"] == 603

    version = device.borrow(second)
    assert_judges_as(device, second, 10)
    verdicts = device.replay().verdicts
    assert_judged_by(verdicts, second, records)
    assert set(verdicts.version) == {version}


def test_no_rows_and_another_schema_are_refused_and_the_set_stays(device, make_model):
    device.borrow(model := make_model(1, least=True))
    device.upload(records := records_for(model, 10))
    with pytest.raises(DataError, match="no records"):
        device.upload(records[:0])
    device.borrow(replace(model, schema=Schema((Feature("other"), *model.schema.features[1:]))))
    with pytest.raises(DeviceError, match="another schema"):
        device.replay()
    device.borrow(model)
    assert_judged_by(device.replay().verdicts, model, records)
