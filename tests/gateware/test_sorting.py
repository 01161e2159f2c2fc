from itertools import product

import pytest

from yett_gateware.sorting import merge_exchange


@pytest.mark.parametrize("size", range(1, 11))
def test_the_network_sorts_every_pattern_of_zeros_and_ones(size):
    layers = list(merge_exchange(size))
    for layer in layers:
        touched = [index for pair in layer for index in pair]
        assert len(touched) == len(set(touched))
    for pattern in product((0, 1), repeat=size):
        items = list(pattern)
        for i, j in (pair for layer in layers for pair in layer):
            items[i], items[j] = max(items[i], items[j]), min(items[i], items[j])
        assert items == sorted(pattern, reverse=True)
