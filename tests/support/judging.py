"""Comparing a device with the integer reference."""

import numpy as np

from tests.support.random_models import random_records


def assert_judged_by(verdicts, model, records):
    expected = model.judge(records)
    np.testing.assert_array_equal(verdicts.score, expected.score)
    np.testing.assert_array_equal(verdicts.attack, expected.attack)


def assert_judges_as(device, model, count=100):
    records = records_for(model, count)
    assert_judged_by(device.detect(records), model, records)


def records_for(model, count):
    return random_records(count, count, len(model.schema))


def counted(device, job):
    before = device.status().counters
    result = job()
    return result, {name: now - before[name] for name, now in device.status().counters.items()}
