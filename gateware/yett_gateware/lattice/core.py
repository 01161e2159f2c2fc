"""The lattice core."""

from collections.abc import Sequence

from migen import Cat, Mux, Signal

from yett_gateware.core import Core, first_word
from yett_gateware.lattice.calibrator import Calibrator
from yett_gateware.lattice.capacity import LatticeCapacity
from yett_gateware.lattice.front import AnyWiring, PortGather, PortSwitch
from yett_gateware.lattice.interpolators import SLOPE, HypercubeInterpolator, SimplexInterpolator
from yett_gateware.lattice.layout import Setting
from yett_gateware.lattice.store import Store
from yett_gateware.pipeline import AdderTree, Pipelined, signed
from yett_gateware.records import Turn
from yett_models.codes import CODE_BITS
from yett_models.lattice.wiring import PORTS
from yett_models.verdicts import SCORE_BITS


class LatticeUnit(Pipelined):
    """One lattice a cycle: a calibrator per axis, then the interpolation that the model uses."""

    def __init__(self, codes: Sequence[Signal], store: Store, unit: int, stage: int) -> None:
        capacity, own = store.capacity, store.units[unit]
        calibrators = [Calibrator(code, own, axis, stage) for axis, code in enumerate(codes)]
        fractions = [calibrator.fraction for calibrator in calibrators]
        interpolators = [
            kind(fractions, own, stage + calibrators[0].latency)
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
            hypercube = store.setting(Setting.HYPERCUBE, 1, own.bank(stage + self.latency))
            self.value = self.register(Mux(hypercube, values[1], values[0]), SLOPE, "value")
            self.latency += 1


class LatticeLane(Pipelined):
    """From the codes at `stage` to a record's `score` and `attack`, after its final turn."""

    def __init__(
        self, codes: Sequence[Sequence[Signal]], store: Store, turn: Turn, stage: int
    ) -> None:
        units = [LatticeUnit(each, store, unit, stage) for unit, each in enumerate(codes)]
        self.submodules += units
        self.tree = AdderTree([unit.value for unit in units])
        summed = stage + units[0].latency + self.tree.latency

        bias = store.score_setting(Setting.BIAS_LOW, turn.bank[summed - 1])
        first = self.register(turn.fold[summed - 1] == 0, 1, "first")
        score = Signal(signed(SCORE_BITS), reset_less=True)
        start = bias if store.capacity.unrolled else self.wire(Mux(first, bias, score))
        self.sync += score.eq(start + self.tree.total)

        threshold = store.score_setting(Setting.THRESHOLD_LOW, turn.bank[summed])
        self.attack = self.register(score >= threshold, 1, "attack")
        self.score = self.register(score, name="score")
        self.latency = summed + 2 - stage


class LatticeCore(Core):
    """Scores records with a calibrated lattice ensemble, and compares with a threshold.

    Codes have 16 bits, fractions 9, vertices 16 and scores 24. The reference is
    `yett_models.lattice.reference`, and `Core` describes the ports.

    Records arrive in beats of `beat_bits`, and each takes a cycle per beat or per fold, whichever
    is more. Without `beat_bits`, an unrolled core is wide: every cycle, it takes the codes of all
    its ports for each of its `lanes`. `latency` runs from a record's last beat to its verdict, for
    a model of one fold; each further fold adds a cycle.
    """

    LATENCY_CASE = "and a cycle later for each further fold"

    def __init__(self, capacity: LatticeCapacity, *, beat_bits: int | None, lanes: int = 1) -> None:
        if not (beat_bits or capacity.unrolled):
            raise ValueError("only an unrolled core takes whole records in one beat")
        super().__init__(beat_bits or lanes * PORTS * CODE_BITS, lanes=lanes)
        self.turn = turn = Turn(capacity.folds)
        self.store = store = Store(capacity, self.load, turn)
        self.comb += self.refused.eq(store.refused)

        records, before_turn = self.admitted, 1
        if not capacity.unrolled:
            before_turn += 1
        elif beat_bits:
            self.gather = PortGather(records, store)
            records, before_turn = self.gather.source, before_turn + self.gather.latency
        self.front = front = (PortSwitch if capacity.unrolled else AnyWiring)(records, store, turn)
        judges = [LatticeLane(codes, store, turn, front.latency) for codes in front.codes]
        self.submodules += judges

        stage = front.latency + judges[0].latency
        self.latency = before_turn + stage + self.QUEUE_LATENCY
        self.queue_verdicts(
            turn.valid[stage] & turn.final[stage],
            turn.bank[stage],
            Cat(first_word(lane.score, lane.attack, lane.attack) for lane in judges),
            write_latency=store.latency,
        )
