"""Every figure of the lattice engine."""

from pathlib import Path

from benchmarks import lattice_accuracy, lattice_speed


def figures(data: Path) -> dict[str, float]:
    return lattice_speed.figures(data) | lattice_accuracy.figures(data)
