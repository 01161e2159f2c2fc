"""The neural core on the paper's four nets and on a convolutional one, all on one route."""

from math import prod
from pathlib import Path

from benchmarks import neural_fashion, neural_hybrid, neural_kdd
from benchmarks.engines_hardware import CORES, bench, core_figures
from benchmarks.links import link_figures
from tests.support.core_bench import Judge, Load
from tests.support.judging import mismatches
from tests.support.random_models import random_records
from tests.support.random_nets import random_shaped_net
from yett_gateware.neural.capacity import NeuralCapacity
from yett_models.codes import Codes
from yett_models.model import Model
from yett_models.neural.layers import Weighted
from yett_models.neural.parameters import neural_parameters

Figures = dict[str, float]

# The rate column of the paper's table, which its speed-ups follow.
PAPER_RATES = {"narrow": 617_238, "wide": 114_667, "three_layers": 234_714, "ten_layers": 38_389}
RANDOM_NETS = 500

_OF_THE_CORE = ("mhz", "lut", "ff", "bram", "dsp")
_IMAGES = 200


def figures(data: Path) -> Figures:
    nets, records = neural_kdd.trained(data), neural_kdd.tested_rows(data).records
    images = neural_fashion.test_set().records[:_IMAGES]
    parts = {name: _core(model, records) for name, model in nets.items()}
    for name, rate in PAPER_RATES.items():
        parts[name]["speedup"] = parts[name]["records_per_s"] / rate
    parts["fashion"] = _core(neural_fashion.trained(), images)
    result = {f"core_{key}": parts["fashion"][key] for key in _OF_THE_CORE}

    for name in ("narrow", "ten_layers"):
        parts[name] |= link_figures(nets[name], records[:2000], records[:500])
    parts["fashion"] |= link_figures(neural_fashion.trained(), images[:20], images[:10])
    parts["hybrid"] = link_figures(neural_hybrid.trained(data), records[:2000], records[:500])
    for name, part in parts.items():
        result |= {f"{name}_{key}": each for key, each in part.items() if key not in _OF_THE_CORE}
    result["random_mismatches"] = sum(map(_random_mismatches, range(RANDOM_NETS)))
    return result | {
        "worst_speedup": min(parts[name]["speedup"] for name in PAPER_RATES),
        "mismatches": sum(each for key, each in result.items() if key.endswith("_mismatches")),
    }


def _core(model: Model, records: Codes) -> Figures:
    """`array_use` is the share of the multipliers' cycles that the net's own products take."""
    routed = core_figures(model, records)
    layers = [n for n in neural_parameters(model).integer.layers if isinstance(n, Weighted)]
    products = sum(prod(layer.window.places) * layer.weights.size for layer in layers)
    alone = bench("neural").run(Load(0, CORES["neural"].image(model)), Judge(0, records[:1]))
    multipliers = NeuralCapacity.rows * NeuralCapacity.columns
    return routed | {
        "array_use": products * routed["records_per_cycle"] / multipliers,
        "idle_latency_ns": int(alone.left[0] - alone.entered[0]) / routed["mhz"] * 1e3,
    }


def _random_mismatches(seed: int) -> int:
    model, records = random_shaped_net(seed), random_records(seed, 20)
    outcome = bench("neural").run(Load(0, CORES["neural"].image(model)), Judge(0, records))
    return mismatches(outcome.verdicts, model.judge(records))
