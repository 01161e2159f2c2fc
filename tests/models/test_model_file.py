import os
import stat
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.random_models import random_lattice, random_records
from yett_models import model_file
from yett_models.errors import ModelError, YettError
from yett_models.files import atomic_write
from yett_models.model_file import load_model, save_model
from yett_models.schema import Feature, Schema

SCHEMA = Schema((Feature("größe", -3, 1.5), Feature("kind", categories=("a", "b"))))
MODEL = replace(
    random_lattice(1, 2, 2, features=2, steps=4),
    schema=SCHEMA,
    label="class",
    benign=("fine",),
    provenance={"rows": {1: 2}},
)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "model.yett"
    save_model(MODEL, path)
    return path


def test_a_model_comes_back_whole(saved):
    model, records = load_model(saved), random_records(1, 50, 2)
    assert (model.schema, model.label, model.benign) == (SCHEMA, "class", ("fine",))
    assert model.provenance == {"rows": {"1": 2}}
    assert model.fingerprint == MODEL.fingerprint != random_lattice(2).fingerprint
    np.testing.assert_array_equal(model.judge(records).score, MODEL.judge(records).score)


@settings(max_examples=300)
@given(data=st.data())
def test_a_changed_byte_is_refused_or_changes_nothing(saved, data):
    content = bytearray(saved.read_bytes())
    content[data.draw(st.integers(0, len(content) - 1))] ^= data.draw(st.integers(1, 255))
    damaged = saved.with_name("damaged.yett")
    damaged.write_bytes(content)
    try:
        model = load_model(damaged)
    except ModelError as error:
        assert "damaged.yett" in str(error)
    else:
        assert (model.fingerprint, model.label) == (MODEL.fingerprint, MODEL.label)


@pytest.mark.parametrize("keep", [0, 7, 100, -1])
def test_a_cut_file_is_called_corrupt(saved, tmp_path, keep):
    (tmp_path / "cut.yett").write_bytes(saved.read_bytes()[:keep])
    with pytest.raises(ModelError, match="corrupt"):
        load_model(tmp_path / "cut.yett")


def test_other_files_are_named_for_what_is_wrong(tmp_path):
    safetensors.numpy.save_file({"weights": np.zeros(3)}, tmp_path / "other")
    for name, cause in [("other", "not a Yett model"), ("absent", "No such"), (".", "directory")]:
        with pytest.raises(ModelError, match=cause):
            load_model(tmp_path / name)


def test_a_newer_format_asks_for_an_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        save_model(MODEL, tmp_path / "new.yett")
    with pytest.raises(ModelError, match=r"newer.*upgrade"):
        load_model(tmp_path / "new.yett")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out"
    path.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), atomic_write(path) as file:
        file.write(b"new")
        raise KeyboardInterrupt
    assert [(each.name, each.read_bytes()) for each in tmp_path.iterdir()] == [("out", b"old")]


def test_a_write_keeps_links_permissions_and_pipes(tmp_path):
    target, link, pipe = (tmp_path / name for name in ("target", "link", "pipe"))
    target.touch(0o600)
    link.symlink_to(target)
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    for path in (link, pipe):
        with atomic_write(path) as file:
            file.write(b"new")
    assert target.read_bytes() == os.read(reader, 9) == b"new"
    assert link.is_symlink()
    assert stat.S_IMODE(target.stat().st_mode) == 0o600
    os.close(reader)


def test_a_path_that_cannot_be_written_is_named(tmp_path):
    for path in (tmp_path, tmp_path / "absent" / "model.yett"):
        with pytest.raises(YettError, match="cannot write"):
            save_model(MODEL, path)
