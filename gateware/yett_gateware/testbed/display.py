"""The testbed's 34 outputs on four RGB LEDs."""

from litex.gen import LiteXModule
from migen import Array, Cat, If, Mux, Signal

from yett_gateware.pipeline import Value, parts

LEDS = 4
RED, GREEN, BLUE = 1, 2, 4


class Display(LiteXModule):
    """`colours` has each LED's red, green and blue, from the lowest bit up.

    All are white in training, and yellow while the core classifies. Once it is done they show the
    hexadecimal digits of `successes` and then of `samples_done`, highest first, over and over.
    LED n has bit n of the digit: blue for 0, and for 1 green in `successes` and red in
    `samples_done`. A digit lasts 2 ** `digit_bits` cycles, and its first eighth is dark.
    """

    def __init__(
        self,
        samples_done: Value,
        successes: Value,
        training_mode: Value,
        done: Value,
        digit_bits: int,
    ) -> None:
        self.colours = [Signal(3, name="colour") for _ in range(LEDS)]
        counts = Cat(samples_done, successes)
        digits = parts(counts, LEDS)[::-1]
        time, digit, one = Signal(digit_bits + 3), Signal(LEDS), Signal(3)
        self.sync += If(done, time.eq(time + 1))
        self.comb += [
            digit.eq(Array(digits)[time[digit_bits:]]),
            one.eq(Mux(time[-1], RED, GREEN)),
        ]
        for bit, colour in enumerate(self.colours):
            self.sync += (
                If(training_mode, colour.eq(RED | GREEN | BLUE))
                .Elif(~done, colour.eq(RED | GREEN))
                .Elif(time[digit_bits - 3 : digit_bits] == 0, colour.eq(0))
                .Else(colour.eq(Mux(digit[bit], one, BLUE)))
            )
