"""Where a traced net's marks, partial sums and path lie. Programs and cores both follow this."""

from itertools import accumulate

from yett_models.errors import ModelError
from yett_models.neural.instructions import REGISTER_BITS
from yett_models.neural.integer import IntegerNet
from yett_models.neural.paths.tracing import PATH_WORD_BITS, path_words

# Partial sums are addressed in blocks, and each neuron's start one.
BLOCK_SUMS = 64
# As an address of partial sums, it asks for them to be thresholded, and their inputs marked.
MARKS = (1 << REGISTER_BITS) - 1
SORTED_LISTS = 2


class PathMemory:
    """Each list has an entry for each layer.

    `marks` is where the marks of its inputs start, and goes on with those of the net's outputs, and
    their end. `blocks` is what one of its neurons' partial sums take. `stored` has the first block
    of each layer whose sums are all stored, and `words` that layer's first word of the path.
    """

    def __init__(self, net: IntegerNet) -> None:
        assert net.tracing
        tracing, layers = net.tracing, net.layers
        sizes = [path_words(n) for n in (*(layer.window.inputs for layer in layers), net.outputs)]
        self.marks = [PATH_WORD_BITS * words for words in (0, *accumulate(sizes))]
        self.blocks = [-(-layer.window.fan_in // BLOCK_SUMS) for layer in layers]
        traced = [rule.layer for rule in tracing.rules]
        self.words = dict(
            zip(traced, accumulate((sizes[n] for n in traced), initial=0), strict=False)
        )

        recompute = tracing.optimisations.recompute
        self.sorted = [
            rule.layer
            for rule in tracing.rules
            if not rule.absolute or not (recompute or tracing.forward)
        ]
        whole = {n: layers[n].outputs * self.blocks[n] for n in self.sorted if not recompute}
        self.stored = dict(zip(whole, accumulate(whole.values(), initial=0), strict=False))
        self.longest = max((self.blocks[n] for n in self.sorted), default=0)
        self.all_blocks = max(sum(whole.values()), SORTED_LISTS * self.longest)
        if self.all_blocks >= MARKS:
            raise ModelError(
                f"its partial sums take {self.all_blocks * BLOCK_SUMS:,} places, and a program can "
                f"name {MARKS * BLOCK_SUMS:,}; let them be recomputed"
            )
