import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from yett_models import codes
from yett_models.schema import Feature, Schema


def encode(*values):
    return codes.encode_numbers(np.array(values, float)).tolist()


def test_each_octave_takes_1024_codes():
    distances = [code - 32768 for code in encode(0, -0.0, 0.5, 1, 1.5, 2, 6, -6, 2**30)]
    assert distances == [0, 0, 512, 1024, 1536, 2048, 3584, -3584, 31744]


def test_finite_values_saturate_short_of_the_infinities():
    assert encode(np.nan, -np.inf, -1e308, 1e308, np.inf) == [0, 1, 2, 65534, 65535]


def test_every_code_is_its_own_value_encoded_and_ties_go_to_the_even_one():
    positions = np.arange(2, 65534.1, 0.25)
    assert np.array_equal(codes.encode_numbers(codes.expand(positions)), np.rint(positions))


@given(st.lists(st.floats(allow_nan=False), min_size=1))
def test_codes_sort_as_their_values_do_whatever_their_neighbours(values):
    coded = encode(*sorted(values))
    assert coded == sorted(coded) == [encode(value)[0] for value in sorted(values)]


def test_a_schema_scales_numbers_and_passes_categories_through():
    schema = Schema((Feature("a", exponent=2, offset=100), Feature("b", categories=("x", "y"))))
    values = np.tile([[104, 3], [np.nan, np.nan], [92, 1]], (7000, 1))
    assert schema.encode(values).tolist() == [[33792, 3], [0, 0], [30720, 1]] * 7000
    assert schema.encode(values[:0]).shape == (0, 2)
