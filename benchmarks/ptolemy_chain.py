"""The neural core and the classifier, joined by the SoC's own parts, for the cores' bench."""

from migen import C, Cat, If

from yett_gateware.core import Core
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.image import WORD_BITS
from yett_gateware.neural.capacity import NeuralCapacity
from yett_models.model import Model
from yett_soc.protocol import BEAT_BYTES
from yett_soc.verdict_words import Relay, VerdictWords

NET_BANK, FOREST_BANK = 0, 1


class Chain(Core):
    """For verdicts as long as the model's, which leave once their last word has. A load to
    `FOREST_BANK` goes to the forest. With no forest, the net's words go straight out."""

    latency = 0

    def __init__(self, net: NeuralCapacity, forest: ForestCapacity | None, model: Model) -> None:
        super().__init__(8 * BEAT_BYTES, words=model.verdict_words)
        stages = model.stages
        self.net = front = net.build(beat_bits=8 * BEAT_BYTES)
        self.net_words = VerdictWords(front, C(stages[0].verdict_words - 1))
        words = self.net_words.source
        self.comb += self.sink.connect(front.sink)
        self.comb += If(self.load.bank == NET_BANK, self.load.connect(front.load))
        if forest:
            self.forest = back = forest.build(beat_bits=8 * BEAT_BYTES)
            self.forest_words = VerdictWords(back, C(stages[1].verdict_words - 1))
            self.relay = relay = Relay(front.FIRST_OUTPUT_WORD, C(1))
            self.comb += [
                If(self.load.bank == FOREST_BANK, self.load.connect(back.load)),
                words.connect(relay.sink),
                relay.source.connect(back.sink),
                back.sink.bank.eq(FOREST_BANK),
                self.forest_words.source.connect(relay.judged),
            ]
            words = relay.verdicts
        source = self.source
        self.comb += words.ready.eq(~source.valid)
        self.sync += [
            If(source.ready, source.valid.eq(0)),
            If(
                words.valid & words.ready,
                source.data.eq(Cat(source.data[WORD_BITS:], words.data)),
                source.valid.eq(words.last),
            ),
        ]
