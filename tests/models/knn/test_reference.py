"""The integer reference, against its own docstring in plain Python, and against scikit-learn."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from tests.support.random_models import random_knn, random_records
from yett_models.codes import MISSING, ZERO, expand
from yett_models.knn.neighbours import Neighbours
from yett_models.knn.reference import nearest, vote
from yett_models.scaling.integer import Scale
from yett_models.scaling.reference import coordinates

WIDTHS = st.tuples(st.integers(1, 16), st.integers(1, 32), st.integers(1, 32))


def stated(knn, point):
    def distance(reference):
        gaps = (a - b for a, b in zip(reference, point, strict=True))
        squares = (min(gap**2 >> knn.shift, 2**knn.widths.square - 1) for gap in gaps)
        return min(sum(squares), 2**knn.widths.sum - 1)

    ranked = sorted((distance(row), index) for index, row in enumerate(knn.references.tolist()))
    distances, indices = zip(*ranked[: knn.neighbours], strict=True)
    classes = [int(knn.classes[index]) for index in indices]
    winner = max(classes, key=classes.count)  # of equals, `max` keeps the first
    return winner, classes.count(winner), list(indices), list(distances)


@given(st.integers(0, 999), WIDTHS, st.integers(1, 15), st.sampled_from([15, 40, 256, 300]))
def test_verdicts_are_as_the_docstring_states(seed, widths, neighbours, references):
    model = random_knn(seed, references, neighbours=neighbours, widths=widths)
    knn, records = model.parameters.integer, random_records(seed + 1, 6)
    verdicts = model.judge(records)
    found = Neighbours.of(verdicts)
    for row, point in enumerate(coordinates(knn.scaling, widths[0], records).tolist()):
        winner, votes, indices, distances = stated(knn, point)
        assert (verdicts.class_index[row], found.votes[row]) == (winner, votes)
        assert found.reference[row].tolist() == indices
        assert found.distance[row].tolist() == distances
        assert verdicts.attack[row] == knn.attacks[winner]
        assert verdicts.score[row] == min(distances[0], 2**23 - 1)


@given(st.integers(0, 999), st.integers(2, 16))
def test_coordinates_lie_within_a_step_of_the_stated_line(seed, bits):
    scaling = random_knn(seed, widths=(bits, 32, 32)).parameters.integer.scaling
    records = random_records(seed + 1, 10)
    for (row, place), actual in np.ndenumerate(coordinates(scaling, bits, records)):
        column, scale, category, gain, shift, bias, missing = (
            int(field[place]) for field in vars(scaling).values()
        )
        code = int(records[row, column])
        x = {
            Scale.LINEAR: int(expand(code) * 1024),
            Scale.LOGARITHMIC: code - ZERO,
            Scale.MATCH: int(code == category),
        }[scale]
        line = (x * gain * Fraction(2) ** (5 - shift) + bias) / 16
        expected = missing if code == MISSING else min(max(line, 0), 2**bits - 1)
        assert abs(int(actual) - expected) <= Fraction(17, 16)


def test_unsaturated_neighbours_and_votes_are_scikit_learns():
    random = np.random.default_rng(0)
    references, points = (random.integers(0, 4096, (n, 6)).astype(np.uint16) for n in (700, 300))
    knn = random_knn(0, 700, neighbours=7, classes=2, widths=(12, 32, 32)).parameters.integer
    knn = replace(knn, references=references, shift=0)
    peer = KNeighborsClassifier(7).fit(references.astype(float), knn.classes)
    expected_distance, expected_index = peer.kneighbors(points.astype(float))
    index, distance = nearest(knn, points)
    assert (index == expected_index).all()
    assert np.allclose(np.sqrt(distance), expected_distance)
    assert (vote(knn.classes[index].astype(np.uint32))[0] == peer.predict(points)).all()
