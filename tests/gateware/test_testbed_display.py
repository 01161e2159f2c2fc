from itertools import groupby

from hypothesis import given, settings
from hypothesis import strategies as st
from migen import Signal, run_simulation

from yett_gateware.testbed.display import Display

LETTERS = {0b000: ".", 0b001: "r", 0b010: "g", 0b100: "b", 0b011: "y", 0b111: "w"}


@settings(max_examples=10)
@given(st.integers(0, 0xFFFF), st.integers(0, 0xFFFF))
def test_leds_show_the_mode_and_then_both_counts_digit_by_digit(samples, successes):
    training, done = Signal(reset=1), Signal()
    counts = Signal(16, reset=samples), Signal(16, reset=successes)
    display, shown = Display(*counts, training, done, digit_bits=3), []

    def watch():
        for cycle in range(9 * 8 + 6):
            yield training.eq(cycle < 3)
            yield done.eq(cycle >= 6)
            yield
            colours = yield display.colours[::-1]
            shown.append("".join(LETTERS[colour] for colour in colours))

    run_simulation(display, watch())
    bits = f"{successes:016b}".replace("1", "g") + f"{samples:016b}".replace("1", "r")
    digits = [bits[first : first + 4].replace("0", "b") for first in (*range(0, 32, 4), 0)]
    frames = [frame for frame, _ in groupby(shown)]
    assert frames == ["wwww", "yyyy", *(frame for digit in digits for frame in ("....", digit))]
