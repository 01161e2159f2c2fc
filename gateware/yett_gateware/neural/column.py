"""One column of the array: a neuron's products, their sum, and its activation."""

from collections.abc import Sequence

from migen import C, Cat, Mux, Signal

from yett_gateware.decision import Peak
from yett_gateware.neural.layout import Layout
from yett_gateware.neural.walker import Walker
from yett_gateware.pipeline import AdderTree, DelayLine, Pipelined, Value, signed
from yett_gateware.store import Store
from yett_models.neural.integer import (
    ACTIVATION_BITS,
    BIAS_BITS,
    LEAST_ACTIVATION,
    MOST_ACTIVATION,
    PRODUCT_BITS,
    SHIFT_BITS,
    SUM_BITS,
    WEIGHT_BITS,
)

_ACTIVATION = signed(ACTIVATION_BITS)
_SHIFT_DIGITS = range(0, SHIFT_BITS, 2)[::-1]
_NARROWING = len(_SHIFT_DIGITS) + 2


class Column(Pipelined):
    """Multiplies the `run` of activations at `stage` by its weights, and adds up a tile's steps.
    At the last one's stage `done`, it has the `activation`, and whether that was `clamped`.

    `products` has each of the step's partial sums by itself, at `products_stage`, and `tree` their
    total at `summed`.
    """

    def __init__(
        self,
        layout: Layout,
        store: Store,
        number: int,
        steps: Walker,
        run: Sequence[Value],
        stage: int,
    ) -> None:
        bank, pool = steps.of_job("bank"), steps.of_job("pool")
        address = self._near(bank, stage - 2), self._near(steps.place, stage - 2)
        weights = store.row(layout.weights, number, *address).flatten()
        self.products = [self._multiply(*pair) for pair in zip(run, weights, strict=True)]
        self.products_stage = stage + 3
        self.tree = tree = AdderTree(self.products)
        self.summed = summed = self.products_stage + tree.latency

        address = self._near(bank, summed - 3), self._near(steps.tile, summed - 3)
        neuron = store.row(layout.neurons, number, *address)
        bias = self.register(neuron.bias, signed(BIAS_BITS), "bias")
        afresh = self.register(self._near(steps.first, summed - 1) | self._near(pool, summed - 1))
        total = Signal(signed(SUM_BITS), reset_less=True)
        self.sync += total.eq(self.wire(Mux(afresh, bias, total), signed(SUM_BITS)) + tree.total)

        narrowed = summed + 1 + _NARROWING
        relu = self._near(steps.of_job("relu"), narrowed - 1)
        value, clamped = self._narrow(total, self.delay(neuron.shift, 2), relu)
        first, pooling = (self._near(line, narrowed) for line in (steps.first, pool))
        self.peak = Peak(value, first | ~pooling, C(1))
        self.activation, self.clamped = self.peak.greatest, self.delay(clamped, Peak.latency)
        self.done = narrowed + Peak.latency

    def above(self, phi: Value) -> Value:
        """The enhanced MAC: for each product, a cycle later, whether it exceeds a steady `phi`."""
        phi = self.wire(self.copy(phi), signed(len(phi) + 1), "phi")
        return Cat(self.register(self.exceeds(each, phi), 1, "above") for each in self.products)

    def _near(self, line: DelayLine, stage: int) -> Signal:
        """With two cycles to cross the chip to this column."""
        return self.register(self.copy(line[stage - 2]))

    def _multiply(self, activation: Value, weight: Value) -> Signal:
        """The registers next to a multiplier go inside it, so its product has another."""
        activation = self.register(activation, _ACTIVATION, "activation")
        weight = self.register(weight, signed(WEIGHT_BITS), "weight")
        shape = signed(PRODUCT_BITS)
        return self.register(self.register(activation * weight, shape), name="product")

    def _narrow(self, total: Value, shift: Value, relu: Value) -> tuple[Signal, Signal]:
        """`_NARROWING` cycles later. `relu` is wanted one before that."""
        shifted = total
        for stage, low in enumerate(_SHIFT_DIGITS):
            digit = self.delay(shift[low : low + 2], stage)
            amount = self.wire(Cat(*[0] * low, digit), name="amount")
            shifted = self.register(shifted >> amount, signed(SUM_BITS), "shifted")
        high = shifted[ACTIVATION_BITS - 1 :]
        outside = self.register((high != 0) & (high != (1 << len(high)) - 1), 1, "outside")
        negative, low = self.register(shifted[-1]), self.register(shifted, _ACTIVATION)
        cut = self.wire(negative & relu, 1, "cut")
        end = self.wire(Mux(negative, LEAST_ACTIVATION, MOST_ACTIVATION), _ACTIVATION)
        value = self.register(Mux(cut, 0, Mux(outside, end, low)), _ACTIVATION, "value")
        return value, self.register(outside & ~cut, 1, "clamped")
