"""Every figure of the neural engine."""

from pathlib import Path

from benchmarks import neural_fashion, neural_hardware, neural_hybrid, neural_kdd


def figures(data: Path) -> dict[str, float]:
    parts = neural_kdd, neural_fashion, neural_hybrid, neural_hardware
    return {key: value for part in parts for key, value in part.figures(data).items()}
