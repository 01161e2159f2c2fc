"""What path extraction costs on the convolutional net, and that the hardware gets it right."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.cores import route_core, simulate_core
from benchmarks.engines_hardware import AIM_MHZ, CORES
from benchmarks.links import link_figures
from benchmarks.ptolemy_cases import Case, flows, images
from benchmarks.ptolemy_chain import FOREST_BANK, NET_BANK, Chain
from tests.support.core_bench import CoreBench, Judge, Load, Outcome
from tests.support.judging import mismatches
from tests.support.random_paths import reference_path, with_own_path
from yett_gateware.forest.capacity import ForestCapacity
from yett_gateware.image import pack_image
from yett_gateware.neural.capacity import NeuralCapacity
from yett_gateware.neural.layout import Layout
from yett_models.codes import Codes
from yett_models.model import Model
from yett_models.neural.paths.memory import BLOCK_SUMS, PathMemory
from yett_models.neural.paths.simulator import simulate
from yett_models.neural.structure import describe
from yett_models.ptolemy.detector import PRESETS, Detector
from yett_models.ptolemy.parameters import bare_net, ptolemy_parameters
from yett_models.verdicts import Verdicts
from yett_soc.profiles import PROFILES
from yett_soc.protocol import BEAT_BYTES

Figures = dict[str, float]

# The default core, with the least that holds the convolutional net's paths.
CORE = NeuralCapacity(classes=40, path_words=512)
INPUTS = 200

# With all eight columns and their thresholds, the router does not finish.
_ROUTED = replace(CORE, columns=4)
_SEED = 2
_STORING = replace(CORE, partial_sums=1 << 22)
_PATIENCE = 10_000_000
_AREA = ("mhz", "lut", "ff", "bram", "dsp")
# Each optimisation, the presets that it can help, and how many inputs measure it.
_SWITCHES = {
    "layer_pipelining": (("FwAb",), 1),
    "neuron_pipelining": (("BwCu", "Hybrid"), 10),
    "recompute": (("BwCu",), 2),
}


def figures(data: Path) -> Figures:
    case = images()
    records = _inputs(case)
    bare = CoreBench(Chain(NeuralCapacity(), None, case.model))
    alone = bare.run(
        Load(NET_BANK, CORES["neural"].image(case.model)), Judge(NET_BANK, records[:3])
    )
    plain, in_stream = int(alone.left[0] - alone.entered[0]), int(np.diff(alone.left)[-1])
    result: Figures = {"plain_cycles": plain, "plain_stream_cycles": in_stream}
    result["plain_array_use"] = (
        describe(case.model)["multiplications"] / plain / CORE.rows / CORE.columns
    )
    models = {preset: case.guarded(Detector.preset(preset)) for preset in PRESETS}
    for preset, model in models.items():
        own = _preset(model, records)
        own |= {"slowdown": own["cycles"] / plain, "overhead": own["cycles"] / plain - 1}
        result |= {f"{preset.lower()}_{key}": value for key, value in own.items()}
    result["fwab_stream_overhead"] = (
        np.diff(_run(models["FwAb"], records[:3]).left)[-1] / in_stream - 1
    )
    for name, (presets, count) in _SWITCHES.items():
        for preset in presets:
            own = _switched_off(models[preset], name, records[:count])
            result |= {f"{preset.lower()}_without_{name}_{key}": n for key, n in own.items()}
    result |= _system(flows(data)) | _routed(models["FwAb"], records[:3])
    return result | {
        "mismatches": sum(n for key, n in result.items() if key.endswith("mismatches"))
    }


def _inputs(case: Case) -> Codes:
    """Half are clean, and the rest from every attack."""
    random = np.random.default_rng(0)
    crafted = np.vstack([case.crafted(name) for name in case.pairs])
    halves = [random.permutation(each)[: INPUTS // 2] for each in (case.sources, crafted)]
    return random.permutation(np.vstack(halves))


def _classifier() -> ForestCapacity:
    return next(n for n in PROFILES["ptolemy"].engines if isinstance(n, ForestCapacity))


@cache
def _bench(capacity: NeuralCapacity) -> CoreBench:
    """Every preset's verdicts have the same length."""
    model = images().guarded(Detector.preset("FwAb"))
    return CoreBench(Chain(capacity, _classifier(), model), quick=True)


def _loads(model: Model, capacity: NeuralCapacity) -> list[Load]:
    net, forest = model.stages
    if misfit := capacity.misfit(net) or _classifier().misfit(forest):
        raise RuntimeError(misfit)
    return [Load(FOREST_BANK, _classifier().image(forest)), Load(NET_BANK, capacity.image(net))]


def _run(model: Model, records: Codes) -> Outcome:
    return _bench(CORE).run(*_loads(model, CORE), Judge(NET_BANK, records), patience=_PATIENCE)


def _one_by_one(model: Model, records: Codes, capacity: NeuralCapacity = CORE) -> Figures:
    """Cycles run from a record's last beat to its verdict's last word. A load between two records
    keeps them apart."""
    net = ptolemy_parameters(model).net
    settings = next(Layout(capacity).segments(net.integer, net.attacks))
    pause = Load(NET_BANK, pack_image([settings]))
    steps = [step for row in records for step in (Judge(NET_BANK, row[np.newaxis]), pause)]
    outcome = _bench(capacity).run(*_loads(model, capacity), *steps, patience=_PATIENCE)
    cycles = outcome.left - outcome.entered
    wrong = mismatches(outcome.verdicts, model.judge(records))
    return {"cycles": cycles.mean(), "most_cycles": int(cycles.max()), "mismatches": wrong}


def _preset(model: Model, records: Codes) -> Figures:
    net = ptolemy_parameters(model).net
    runs = [simulate(net.integer, net.attacks, record) for record in records]
    paths = np.hstack(reference_path(net.integer, records))
    return _one_by_one(model, records) | {
        "simulator_mismatches": mismatches(
            Verdicts.join([n.verdict for n in runs]), net.judge(records)
        )
        + int((np.array([np.hstack(n.path) for n in runs]) != paths).any(axis=1).sum()),
        "path_mismatches": _path_mismatches(model, records),
        "path_bits": paths.sum(axis=1).mean(),
        "instructions": float(np.mean([n.trace.executed for n in runs])),
    }


def _path_mismatches(model: Model, records: Codes) -> int:
    """Each record runs against its own path, which shows every bit of the core's."""
    guard, paths = ptolemy_parameters(model), Layout(CORE).paths
    assert paths
    steps: list[Load | Judge] = [*_loads(model, CORE)]
    expected = []
    for record in records[:, np.newaxis]:
        own = replace(guard, net=with_own_path(guard.net, record[0]))
        steps += Load(NET_BANK, pack_image(paths.segments(own.tracing))), Judge(NET_BANK, record)
        expected.append(own.judge(record))
    outcome = _bench(CORE).run(*steps, patience=_PATIENCE)
    return mismatches(outcome.verdicts, Verdicts.join(expected))


def _switched_off(model: Model, name: str, records: Codes) -> Figures:
    guard = ptolemy_parameters(model)
    switches = replace(guard.tracing.optimisations, **{name: False})
    net = guard.net.with_tracing(replace(guard.tracing, optimisations=switches))
    slower = replace(model, parameters=replace(guard, net=net))
    off = _one_by_one(slower, records, CORE if switches.recompute else _STORING)
    sums = [BLOCK_SUMS * PathMemory(each.integer).all_blocks for each in (net, guard.net)]
    return {
        "cycles_ratio": off["cycles"] / _one_by_one(model, records)["cycles"],
        "partial_sums": sums[0],
        "more_partial_sums": sums[0] - sums[1],
        "mismatches": off["mismatches"],
    }


def _system(case: Case) -> Figures:
    """The flows' net in the simulated SoC, over each link."""
    result: Figures = {}
    records = _inputs(case)
    for preset in PRESETS:
        own = link_figures(case.guarded(Detector.preset(preset)), records, records[:50])
        result |= {f"flow_{preset.lower()}_{key}": value for key, value in own.items()}
    return result


def _routed(model: Model, records: Codes) -> Figures:
    """With paths and without. Each runs the net that it can."""
    net = model.stages[0]
    result: Figures = {}
    plain = replace(_ROUTED, classes=NeuralCapacity.classes, path_words=0)
    for name, capacity, own in (
        ("core", _ROUTED, net),
        ("plain_core", plain, replace(net, parameters=bare_net(model))),
    ):
        bench = CoreBench(capacity.build(beat_bits=8 * BEAT_BYTES))
        cycles = simulate_core(bench, capacity.image(own), records, own.judge(records))
        routed = route_core(bench, cycles, mhz=AIM_MHZ, seed=_SEED)
        result |= {f"{name}_{key}": routed[key] for key in (*_AREA, "records_per_s")}
    return result
