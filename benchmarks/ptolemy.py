"""Every figure of Ptolemy."""

from pathlib import Path

from benchmarks import ptolemy_accuracy, ptolemy_hardware


def figures(data: Path) -> dict[str, float]:
    return ptolemy_accuracy.figures(data) | ptolemy_hardware.figures(data)
