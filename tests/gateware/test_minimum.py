import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from migen import Signal, run_simulation

from yett_gateware.minimum import MinimumFinder


@settings(max_examples=25)
@given(data=st.data(), inputs=st.integers(2, 13), count=st.integers(1, 6))
def test_it_sorts_stably_and_takes_new_keys_in_every_cycle(data, inputs, count):
    row = st.lists(st.integers(0, 7), min_size=inputs, max_size=inputs)
    rows, found = data.draw(st.lists(row, min_size=3, max_size=3)), []
    keys = [Signal(3) for _ in range(inputs)]
    finder = MinimumFinder(keys, count)

    def drive():
        for values in rows + [rows[-1]] * finder.latency:
            yield from map(Signal.eq, keys, values)
            yield
            found.append([])
            for each in finder.smallest:
                found[-1].append(((yield each.key), (yield each.index)))

    run_simulation(finder, drive())
    expected = [sorted(zip(values, range(inputs), strict=True))[:count] for values in rows]
    assert found[finder.latency :] == expected


@pytest.mark.parametrize(("inputs", "doublings"), [(1, 0), (2, 1), (75, 7), (128, 7), (129, 8)])
def test_its_depth_is_logarithmic(inputs, doublings):
    assert MinimumFinder([Signal(4) for _ in range(inputs)]).latency == 2 * doublings
