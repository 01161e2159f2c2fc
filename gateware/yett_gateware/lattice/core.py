"""The lattice core."""

from collections.abc import Sequence

from migen import Cat, If, Mux, Signal

from yett_gateware.core import Core
from yett_gateware.image import VALUE_BITS, WORD_BITS
from yett_gateware.lattice.calibrator import Calibrator
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.lattice.front import PortGather, PortSwitch, RecordBuffer
from yett_gateware.lattice.interpolators import VERTEX, HypercubeInterpolator, SimplexInterpolator
from yett_gateware.lattice.layout import Setting
from yett_gateware.lattice.store import Store, Turn
from yett_gateware.pipeline import AdderTree, Pipelined, signed
from yett_models.codes import CODE_BITS
from yett_models.lattice.wiring import PORTS
from yett_models.verdicts import SCORE_BITS

SCORE = signed(SCORE_BITS)


class LatticeUnit(Pipelined):
    """One lattice a cycle: a calibrator per axis, then the interpolation that the model uses."""

    def __init__(self, codes: Sequence[Signal], store: Store, unit: int, stage: int) -> None:
        capacity = store.capacity
        calibrators = [Calibrator(code, store, unit, i, stage) for i, code in enumerate(codes)]
        fractions = [calibrator.fraction for calibrator in calibrators]
        interpolators = [
            kind(fractions, store, unit, stage + calibrators[0].latency)
            for kind, built in (
                (SimplexInterpolator, capacity.simplex),
                (HypercubeInterpolator, capacity.hypercube),
            )
            if built
        ]
        self.submodules += calibrators + interpolators

        slowest = max(interpolator.latency for interpolator in interpolators)
        values = [self.delay(each.value, slowest - each.latency) for each in interpolators]
        self.latency = calibrators[0].latency + slowest
        self.value = values[0]
        if len(values) > 1:
            hypercube = store.setting(Setting.HYPERCUBE, 1, store.bank(stage + self.latency))
            self.value = self.register(Mux(hypercube, values[1], values[0]), VERTEX, "value")
            self.latency += 1


class LatticeCore(Core):
    """Scores records with a calibrated lattice ensemble, and compares with a threshold.

    Codes have 16 bits, fractions 9, vertices 16 and scores 24. The reference is
    `yett_models.lattice.reference`, and `Core` describes the ports.

    Records arrive two codes to a beat, and each takes a cycle per beat or per fold, whichever is
    more. An unrolled core that is `wide` takes the codes of all its ports in one beat instead,
    and judges a record every cycle. `latency` runs from a record's last beat to its verdict,
    for a model of one fold; each further fold adds a cycle.
    """

    def __init__(self, capacity: LatticeCapacity, *, wide: bool = False) -> None:
        if wide and not capacity.unrolled:
            raise ValueError("only an unrolled core takes a whole record in one beat")
        super().__init__(PORTS * CODE_BITS if wide else WORD_BITS)
        self.turn = turn = Turn(capacity)
        self.store = store = Store(capacity, self.load, turn)
        self.comb += self.refused.eq(store.refused)

        records, before_turn = self.admitted, 1
        if capacity.unrolled and not wide:
            self.gather = PortGather(records, store)
            records, before_turn = self.gather.source, before_turn + self.gather.latency
        self.front = (PortSwitch if capacity.unrolled else RecordBuffer)(records, store, turn)
        stage = self.front.latency

        units = [LatticeUnit(codes, store, i, stage) for i, codes in enumerate(self.front.codes)]
        self.submodules += units
        self.tree = AdderTree([unit.value for unit in units])
        stage += units[0].latency + self.tree.latency

        score = Signal(SCORE, reset_less=True)
        self.sync += If(turn.fold[stage] == 0, score.eq(self.tree.total)).Else(
            score.eq(score + self.tree.total)
        )
        stage += 1

        low = store.setting(Setting.THRESHOLD_LOW, VALUE_BITS, turn.bank[stage])
        high = store.setting(Setting.THRESHOLD_HIGH, SCORE_BITS - VALUE_BITS, turn.bank[stage])
        attack = self.register(score >= self.wire(Cat(low, high), SCORE), 1, "attack")
        stage += 1

        self.latency = before_turn + stage + self.QUEUE_LATENCY
        done = turn.valid[stage] & turn.final[stage]
        self.queue_verdicts(done, self.register(score), attack, turn.bank[stage])
