"""Comparing a device with the integer reference."""

from dataclasses import replace

import numpy as np

from tests.support.random_models import random_records
from yett_models.verdicts import pack_verdicts


def assert_judged_by(verdicts, model, records):
    """A core, or a stream with a swap in it, fills its longer verdicts with zeros."""
    given, expected = pack_verdicts(verdicts), pack_verdicts(model.judge(records))
    np.testing.assert_array_equal(given[:, : model.verdict_words], expected)
    assert not given[:, model.verdict_words :].any()


def mismatches(verdicts, expected):
    given, wanted = pack_verdicts(verdicts), pack_verdicts(expected)
    return int((given[:, : wanted.shape[1]] != wanted).any(axis=1).sum())


def assert_judges_as(device, model, count=100):
    records = records_for(model, count)
    assert_judged_by(device.detect(records), model, records)


def records_for(model, count):
    return random_records(count, count, len(model.schema))


def counted(device, job):
    before = device.status().counters
    result = job()
    return result, {name: now - before[name] for name, now in device.status().counters.items()}


def assert_judged_in_turn(verdicts, turns):
    """`turns` has each model with its records."""
    ends = np.cumsum([len(records) for _, records in turns])
    assert ends[-1] == len(verdicts.score)
    for (model, records), end in zip(turns, ends, strict=True):
        assert_judged_by(verdicts.take(slice(end - len(records), end)), model, records)


def changed(model, **fields):
    """With other integer parameters."""
    integer = replace(model.parameters.integer, **fields)
    return replace(model, parameters=replace(model.parameters, integer=integer))
