"""CRC-32, a word per cycle."""

import zlib

from litex.gen import LiteXModule
from migen import If, Mux, Signal

from yett_gateware.pipeline import Value


class Checksum(LiteXModule):
    """`value` is `zlib.crc32` of the little-endian words so far. `restart` sets it to `seed`."""

    def __init__(self, word: Value, enable: Value, restart: Value, seed: Value = 0) -> None:
        self.value = value = Signal(32)
        mixed = Signal(32)
        self.comb += mixed.eq(value ^ word)
        # The update is affine, so it is a constant plus one column for each set bit.
        constant = zlib.crc32(bytes(4))
        columns = [zlib.crc32((1 << bit).to_bytes(4, "little")) ^ constant for bit in range(32)]
        terms = [Mux(mixed[bit], column, 0) for bit, column in enumerate(columns)]
        # A balanced tree, because synthesis may leave a chain as deep as it finds it.
        while len(terms) > 1:
            terms = [left ^ right for left, right in zip(terms[::2], terms[1::2], strict=True)]
        self.sync += If(restart, value.eq(seed)).Elif(enable, value.eq(terms[0] ^ constant))
