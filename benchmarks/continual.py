"""Every figure of the forest engine and of continual learning."""

from pathlib import Path

from benchmarks import continual_hardware, continual_learning


def figures(data: Path) -> dict[str, float]:
    return continual_hardware.figures(data) | continual_learning.figures(data)
