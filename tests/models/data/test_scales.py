import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from yett_models import codes
from yett_models.data.scales import fit_feature


def test_counts_start_their_first_octave_at_one():
    feature = fit_feature("bytes", np.array([0, 40, 1500, 1e6, np.nan, np.inf]))
    assert (feature.exponent, feature.offset) == (0, 0)


def test_small_measurements_are_scaled_by_the_typical_least_and_not_an_outlier():
    values = np.concatenate([[0, 1e-30], np.geomspace(2**-10, 1, 500)])
    assert fit_feature("seconds", values).exponent == -10


def test_a_narrow_spread_far_from_zero_keeps_its_values_apart():
    values = 5e9 + np.arange(200.0)
    assert len(set(fit_feature("clock", values).encode(values))) == 200


def test_one_wild_value_does_not_flatten_the_rest():
    values = np.array([*range(1, 100), 1e300])
    assert len(set(fit_feature("count", values).encode(values))) == 100


@pytest.mark.parametrize("values", [[], [0, 0], [np.nan], [np.inf], [7, 7]])
def test_a_column_with_no_spread_is_left_as_it_is(values):
    feature = fit_feature("flat", np.array(values, float))
    assert (feature.exponent, feature.offset) == (0, 0)


@given(st.lists(st.floats(1, 2**30), min_size=1), st.integers(-200, 200), st.sampled_from([-1, 1]))
def test_twice_the_largest_value_does_not_saturate(magnitudes, octaves, sign):
    values = sign * np.ldexp([0, *magnitudes], octaves)
    coded = fit_feature("x", values).encode(2 * values)
    assert codes.NEGATIVE_INFINITY + 1 < coded.min() <= coded.max() < codes.POSITIVE_INFINITY - 1
