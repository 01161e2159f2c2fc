"""A net in its model file."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_models import random_records
from tests.support.random_nets import random_net, random_shaped_net
from yett_models.archive import write_archive
from yett_models.errors import ModelError
from yett_models.model_file import FORMAT_VERSION, load_model, pack_model, save_model
from yett_models.neural.structure import describe


@settings(max_examples=20)
@given(st.integers(0, 10_000))
def test_file_gives_back_the_same_net(tmp_path_factory, seed):
    model, path = random_shaped_net(seed), tmp_path_factory.mktemp("net") / "n.yett"
    save_model(model, path)
    loaded, records = load_model(path), random_records(seed, 20, len(model.schema))
    values = np.random.default_rng(seed).normal(size=records.shape)
    assert (loaded.fingerprint, describe(loaded)) == (model.fingerprint, describe(model))
    assert np.array_equal(loaded.judge(records).details, model.judge(records).details)
    assert np.array_equal(loaded.float_classes(values), model.float_classes(values))


def narrower(settings, tensors):
    for name in ("1.float.weights", "1.float.bias"):
        tensors[name] = tensors[name][..., 1:]


def changed(name, change):
    return lambda _, tensors: tensors.update({name: change(tensors[name])})


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (changed("0.float.weights", lambda w: w * np.nan), "not finite"),
        (changed("0.integer.weights", lambda w: np.full_like(w, -128)), "between -127 and 127"),
        (changed("0.integer.weights", lambda w: w / 2), "must be integers"),
        (changed("0.integer.weights", lambda w: w[1:]), "cannot have weights of shape"),
        (changed("1.integer.bias", lambda b: b + (1 << 40)), "biases must lie"),
        (changed("1.integer.shift", lambda s: s + 32), "shifts must lie"),
        (changed("program", lambda p: p[:-1]), "no verdict"),
        (changed("attacks", lambda a: a[1:]), "attack flag"),
        (changed("space.gain", lambda g: g[1:]), "do not match"),
        (narrower, "do not match"),
        (lambda _, tensors: tensors.pop("1.integer.shift"), "corrupt"),
        (lambda settings, _: settings.update(unit=0), "unit"),
        (lambda settings, _: settings.update(limit=-1), "limit"),
        (lambda settings, _: settings.update(limit="far"), "corrupt"),
        (lambda settings, _: settings.update(layers=[]), "layers, not 0"),
        (lambda settings, _: settings["layers"].reverse(), "cannot have weights"),
        (lambda settings, _: settings["layers"][0]["window"].update(stride=[0, 1]), "stride"),
    ],
)
def test_wrong_file_with_a_right_checksum_is_refused(tmp_path, spoil, message):
    description, tensors = pack_model(random_net(0))
    spoil(description["settings"], tensors)
    write_archive(tmp_path / "n.yett", {"format": FORMAT_VERSION} | description, tensors)
    with pytest.raises(ModelError, match=message):
        load_model(tmp_path / "n.yett")
