import csv

import numpy as np

import yett
from tests.support.random_models import random_forest


def test_detect_judges_with_the_forest_that_was_chosen(tmp_path):
    bank, data = random_forest(0, features=3, forests=2, votes=True), tmp_path / "rows.csv"
    values = np.random.default_rng(0).choice([-1e9, np.nan, 0, 1e9], (50, 3))
    np.savetxt(data, values, delimiter=",", header="f0,f1,f2", comments="")
    expected = [bank.choose(n).judge(bank.schema.encode(values)).score.tolist() for n in (0, 1)]
    assert expected[0] != expected[1]

    def scores(model, **options):
        yett.detect(model, data, device="reference", output=tmp_path / "out.csv", **options)
        with (tmp_path / "out.csv").open() as file:
            return [int(row["integer_score"]) for row in csv.DictReader(file)]

    assert scores(bank) == scores(bank.choose(1), forest=0) == expected[0]
    assert scores(bank.choose(1)) == scores(bank, forest=1) == expected[1]
