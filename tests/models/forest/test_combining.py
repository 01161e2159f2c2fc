from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.random_models import random_forest, random_records
from yett_models.data import dataset_from_frame, values_from_frame
from yett_models.errors import ModelError
from yett_models.forest.combining import combine_forests
from yett_models.forest.options import ForestOptions
from yett_models.forest.training import train_forest
from yett_models.schema import Feature, Schema


def named(model, verdicts):
    return np.char.lower(np.array(model.classes)[verdicts.class_index]).tolist()


def assert_same(bank, number, records, model, own_records):
    found, alone = bank.choose(number).judge(records), model.judge(own_records)
    assert named(bank, found) == named(model, alone)
    assert (found.score == alone.score).all()
    assert (found.attack == alone.attack).all()


@given(st.lists(st.sets(st.integers(0, 5), min_size=1), min_size=1, max_size=4), st.integers(0, 99))
def test_each_forest_judges_as_it_did_alone_even_in_ties(class_sets, seed):
    random, models = np.random.default_rng(seed), []
    for number, classes in enumerate(map(sorted, class_sets)):
        model = random_forest(seed + number, trees=2, classes=len(classes), features=3, votes=True)
        schema = Schema(tuple(Feature(f"f{n}") for n in random.choice(6, 3, replace=False)))
        parameters = replace(model.parameters, attacks=np.array(classes) > 0)
        names = tuple(f"c{n}" for n in classes)
        models.append(replace(model, schema=schema, parameters=parameters, classes=names))
    bank = combine_forests(models)
    assert sorted(bank.schema.names) == sorted({n for model in models for n in model.schema.names})
    records = random_records(seed, 50, len(bank.schema))
    for number, model in enumerate(models):
        own = [bank.schema.names.index(name) for name in model.schema.names]
        assert_same(bank, number, records, model, records[:, own])


def test_column_in_two_codings_is_held_in_both():
    random, models = np.random.default_rng(0), []
    for words, scale, benign in ("aab", 1e-3, "Normal"), ("cbb", 1e6, "NORMAL"):
        X = pd.DataFrame({"kind": random.choice(list(words), 200), "x": random.random(200) * scale})
        y = np.where((X["kind"] == "b") ^ (X["x"] > scale / 2), benign, words)
        models.append(train_forest(dataset_from_frame(X, y), ForestOptions(4)))
    bank = combine_forests(models)
    assert (bank.schema.names, len(bank.classes), bank.benign) == (
        ["kind", "x"] * 2,
        3,
        ("Normal",),
    )
    X = pd.DataFrame({"kind": list("abcd") * 50, "x": np.geomspace(1e-5, 1e6, 200)})
    records, *own = (m.schema.encode(values_from_frame(X, m.schema)) for m in (bank, *models))
    for number, model in enumerate(models):
        assert_same(bank, number, records, model, own[number])


def test_models_that_cannot_share_a_bank_are_refused():
    model = random_forest(0)
    flipped = replace(model.parameters, attacks=~model.parameters.attacks)
    narrow, wide = (replace(model, schema=replace(model.schema, table_columns=n)) for n in (50, 60))
    for models, message in (
        ([], "no models"),
        ([model] * 17, "1 to 16 forests"),
        ([model, replace(model, parameters=flipped)], "'class 0' is an attack in one"),
        ([narrow, wide], "no header"),
    ):
        with pytest.raises(ModelError, match=message):
            combine_forests(models)
